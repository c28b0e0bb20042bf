CREATE TABLE storage_nodes (
  -- Also in the marker file in the node's folder.
  id text COLLATE "C" PRIMARY KEY,
  name text NOT NULL,
  -- An absolute folder, or ssh://HOST/FOLDER.
  location text NOT NULL,
  site text,
  -- A workspace's own store, registered because no node had been added.
  implicit boolean NOT NULL DEFAULT false,
  -- The mount point that held the folder: it tells an emptied disk from one that is not mounted.
  mount text,
  state text NOT NULL DEFAULT 'active' CHECK (state IN ('active', 'retiring', 'retired')),
  added_at timestamptz NOT NULL DEFAULT now(),
  failed_at timestamptz,
  failure text,
  -- The failure took long enough that asking again would hold up other work.
  failed_slowly boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX ON storage_nodes (name) WHERE state <> 'retired';

-- The next three tables take rows by the hundred thousand, and foreign keys would double the cost of that.
-- They agree because whoever adds to them shares the repository's lock, and whoever removes holds it alone.
CREATE TABLE objects (
  sha256 text COLLATE "C" PRIMARY KEY,
  size bigint NOT NULL,
  checked_at timestamptz,
  -- Known to need repair.
  ailing boolean NOT NULL DEFAULT false
);

-- The file is named by the hash and the write, so no write or removal can touch another's file.
CREATE TABLE replicas (
  sha256 text COLLATE "C" NOT NULL,
  node_id text COLLATE "C" NOT NULL,
  write_id text COLLATE "C" NOT NULL,
  state text NOT NULL DEFAULT 'ok' CHECK (state IN ('ok', 'damaged', 'missing')),
  PRIMARY KEY (sha256, node_id)
);

-- An object is kept while it has a reference.
CREATE TABLE object_references (
  sha256 text COLLATE "C" NOT NULL,
  owner_kind text COLLATE "C" NOT NULL,
  owner_id text COLLATE "C" NOT NULL,
  PRIMARY KEY (sha256, owner_kind, owner_id)
);
CREATE INDEX ON object_references (owner_id);

-- Replicas that are being created on one node. A write that is given up goes to deleting, and can then never finish.
CREATE TABLE replica_writes (
  id text COLLATE "C" PRIMARY KEY,
  node_id text COLLATE "C" NOT NULL REFERENCES storage_nodes,
  state text NOT NULL DEFAULT 'creating' CHECK (state IN ('creating', 'deleting')),
  host text NOT NULL,
  pid integer NOT NULL,
  expires_at timestamptz NOT NULL
);

-- Replicas that are being deleted: the row goes once the file has.
CREATE TABLE replica_removals (
  node_id text COLLATE "C" NOT NULL,
  sha256 text COLLATE "C" NOT NULL,
  write_id text COLLATE "C" NOT NULL,
  PRIMARY KEY (sha256, node_id, write_id)
);

CREATE TABLE audits (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  kind text NOT NULL CHECK (kind IN ('audit', 'repair')),
  finished_at timestamptz NOT NULL DEFAULT now(),
  actor text NOT NULL,
  report json NOT NULL
);
