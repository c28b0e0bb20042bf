-- A matrix's manifest and partitions are the truth. These tables are their index, and can be rebuilt from them.
CREATE TABLE runs (
  id text PRIMARY KEY REFERENCES datasets ON DELETE CASCADE,
  -- Holds the manifest.
  folder text NOT NULL,
  function_hash text NOT NULL,
  -- Raised by each master that takes the run on. A commit from any other epoch is refused.
  epoch integer NOT NULL DEFAULT 0
);

CREATE TABLE tiles (
  run_id text NOT NULL REFERENCES runs ON DELETE CASCADE,
  partition text NOT NULL,
  byte_offset bigint NOT NULL,
  byte_length bigint NOT NULL,
  kind text NOT NULL,
  first_row bigint NOT NULL,
  first_column bigint NOT NULL,
  row_count bigint NOT NULL,
  column_count bigint NOT NULL,
  done bigint NOT NULL,
  empty bigint NOT NULL,
  failed bigint NOT NULL,
  reused boolean NOT NULL,
  PRIMARY KEY (run_id, partition, byte_offset)
);

-- Partitions that are also kept as objects on storage nodes.
CREATE TABLE partition_objects (
  run_id text NOT NULL REFERENCES runs ON DELETE CASCADE,
  partition text NOT NULL,
  sha256 text NOT NULL,
  PRIMARY KEY (run_id, partition)
);

-- What each run learned of its pool, for the cost model.
CREATE TABLE pool_observations (
  pool text NOT NULL,
  observed_at timestamptz NOT NULL DEFAULT now(),
  figures jsonb NOT NULL
);
CREATE INDEX ON pool_observations (pool, observed_at);
