-- Sets and matrices share one space of names.
CREATE TABLE datasets (
  id text PRIMARY KEY,
  name text NOT NULL UNIQUE,
  kind text NOT NULL CHECK (kind IN ('set', 'matrix')),
  -- SHA-256 of the work that makes the dataset: the same work has the same fingerprint.
  fingerprint text NOT NULL,
  -- Never sent to a pool that is not trusted.
  restricted boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  created_by text NOT NULL DEFAULT current_user
);

CREATE TABLE dataset_parents (
  dataset_id text NOT NULL REFERENCES datasets ON DELETE CASCADE,
  parent_id text NOT NULL REFERENCES datasets,
  PRIMARY KEY (dataset_id, parent_id)
);
CREATE INDEX ON dataset_parents (parent_id);
