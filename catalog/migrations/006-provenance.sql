-- One attempt at one piece of work. A resumed run has a step for each attempt.
-- No foreign key names a dataset: the record of what was done outlives what it made.
CREATE TABLE steps (
  id text PRIMARY KEY,
  -- The dataset that it makes; null for a report or an outside command.
  dataset_id text,
  operation text NOT NULL,
  -- json, not jsonb, which refuses some text that a parameter may hold.
  parameters json NOT NULL,
  -- Versions, platform, user, host and command line.
  environment json NOT NULL,
  -- Null outside a git work tree.
  git json,
  started_at timestamptz NOT NULL,
  -- Null while it runs, and if it was killed.
  finished_at timestamptz,
  exit_status integer,
  console text,
  platforms text[] NOT NULL DEFAULT '{}',
  interpreter text,
  -- The content hash of the dataset, once it is known.
  sha256 text
);
CREATE INDEX ON steps (dataset_id);

CREATE TABLE step_artifacts (
  step_id text NOT NULL REFERENCES steps ON DELETE CASCADE,
  direction text NOT NULL CHECK (direction IN ('input', 'output')),
  place integer NOT NULL,
  role text NOT NULL,
  name text NOT NULL,
  sha256 text NOT NULL,
  -- Null for a file or folder.
  dataset_id text,
  PRIMARY KEY (step_id, direction, place)
);
CREATE INDEX ON step_artifacts (sha256);
CREATE INDEX ON step_artifacts (dataset_id);
