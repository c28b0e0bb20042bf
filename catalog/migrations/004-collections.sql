-- Holds one table for each collection, and nothing else: users' SQL may read whatever is in it.
CREATE SCHEMA collections;

CREATE TABLE collections (
  id text PRIMARY KEY,
  name text NOT NULL UNIQUE,
  table_name text NOT NULL UNIQUE,
  has_files boolean NOT NULL,
  restricted boolean NOT NULL,
  -- The columns came from a schema file, so an import adds none of its own accord.
  declared boolean NOT NULL,
  -- The column whose value is a record's id.
  key_column text,
  subject_column text,
  date_order text CHECK (date_order IN ('dmy', 'mdy', 'ymd')),
  outside_pattern text,
  sequence_pattern text,
  created_at timestamptz NOT NULL DEFAULT now(),
  created_by text NOT NULL
);

CREATE TABLE collection_columns (
  collection_id text NOT NULL REFERENCES collections ON DELETE CASCADE,
  place integer NOT NULL,
  name text NOT NULL,
  type text NOT NULL CHECK (type IN ('text', 'integer', 'number', 'boolean', 'date', 'timestamp', 'timestamptz')),
  required boolean NOT NULL,
  allowed text[],
  -- COLLECTION or COLLECTION.COLUMN. Audit reports values that are not there.
  refers_to text,
  PRIMARY KEY (collection_id, name)
);

-- One numbering for the records of all collections. A number is never used again.
CREATE SEQUENCE record_numbers;

-- A batch is `creating` while its files are stored, and owns their references. Its records appear as it turns `ok`.
CREATE TABLE batches (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  collection text NOT NULL,
  source text NOT NULL,
  state text NOT NULL DEFAULT 'creating' CHECK (state IN ('creating', 'ok', 'deleted')),
  records bigint NOT NULL DEFAULT 0,
  at timestamptz NOT NULL DEFAULT now(),
  actor text NOT NULL,
  login text NOT NULL DEFAULT session_user,
  host text NOT NULL,
  pid integer NOT NULL
);

-- Written by triggers alone, and never pruned.
CREATE TABLE record_changes (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  collection text NOT NULL,
  record bigint NOT NULL,
  action text NOT NULL CHECK (action IN ('edit', 'validate', 'problem', 'enroll', 'delete')),
  before jsonb NOT NULL,
  after jsonb,
  at timestamptz NOT NULL DEFAULT now(),
  -- The name that the program gave, and the login that Postgres saw.
  actor text NOT NULL,
  login text NOT NULL
);
CREATE INDEX ON record_changes (record);

-- These two go by the collection's name, so that ids are not used again even if it is deleted and made anew.
CREATE TABLE enrollment_counters (
  collection text NOT NULL,
  -- Empty for the count of the whole collection.
  subject text NOT NULL,
  last bigint NOT NULL,
  PRIMARY KEY (collection, subject)
);
CREATE TABLE issued_ids (
  collection text NOT NULL,
  id text COLLATE "C" NOT NULL,
  PRIMARY KEY (collection, id)
);

CREATE TABLE sets (
  id text PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
  -- `snapshot`: a whole collection, frozen because it was given to a run.
  origin text NOT NULL CHECK (origin IN ('select', 'snapshot', 'transform')),
  -- The query, or the function, that made it.
  recipe json NOT NULL,
  -- The names of the collections that its query read.
  collections text[] NOT NULL,
  -- Its files come from a transform, and are not those of its records.
  derived boolean NOT NULL,
  -- The names and SQL types of the members' metadata.
  columns json NOT NULL,
  -- SHA-256 of the members' ids and hashes. Null while a transform is unfinished.
  sha256 text,
  members bigint NOT NULL DEFAULT 0,
  empty bigint NOT NULL DEFAULT 0,
  failed bigint NOT NULL DEFAULT 0
);

CREATE TABLE set_members (
  set_id text COLLATE "C" NOT NULL,
  place integer NOT NULL,
  -- The record that it is, or derives from.
  record bigint NOT NULL,
  id text NOT NULL,
  -- Null for a record with no file.
  sha256 text COLLATE "C",
  extension text NOT NULL,
  -- As it was when the set was made.
  metadata json NOT NULL,
  PRIMARY KEY (set_id, place)
);
CREATE INDEX ON set_members (record);

-- What a function made of an input, for any later transform to reuse. A null output is an empty answer.
CREATE TABLE transform_outputs (
  function_hash text COLLATE "C" NOT NULL,
  input_sha256 text COLLATE "C" NOT NULL,
  input_extension text COLLATE "C" NOT NULL,
  sha256 text COLLATE "C",
  extension text NOT NULL,
  PRIMARY KEY (function_hash, input_sha256, input_extension)
);

CREATE TABLE transform_failures (
  set_id text NOT NULL REFERENCES sets ON DELETE CASCADE,
  -- Of the member of the parent set.
  place integer NOT NULL,
  id text NOT NULL,
  message text NOT NULL,
  PRIMARY KEY (set_id, place)
);

CREATE TABLE ingest_log (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now(),
  actor text NOT NULL,
  folder text NOT NULL,
  collection text NOT NULL,
  group_name text NOT NULL,
  step text NOT NULL,
  detail text NOT NULL
);

-- Files of a drop folder that have been taken and are still there.
CREATE TABLE ingested_files (
  collection text NOT NULL,
  folder text NOT NULL,
  path text NOT NULL,
  -- Its size and times when it was taken.
  stamp text NOT NULL,
  sha256 text NOT NULL,
  group_name text NOT NULL,
  -- A table of metadata, which is imported and not stored.
  is_table boolean NOT NULL,
  PRIMARY KEY (collection, folder, path)
);

-- Collections share the names of datasets. Dropping the row makes the name read as taken.
CREATE FUNCTION keep_collection_names() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  RETURN CASE WHEN EXISTS (SELECT FROM collections WHERE name = NEW.name) THEN NULL ELSE NEW END;
END $$;
CREATE TRIGGER keep_collection_names BEFORE INSERT ON datasets FOR EACH ROW EXECUTE FUNCTION keep_collection_names();

CREATE FUNCTION current_actor() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT coalesce(nullif(current_setting('pairgrid.actor', true), ''), session_user)
$$;
