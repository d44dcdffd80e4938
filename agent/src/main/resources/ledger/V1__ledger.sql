-- Runs unchanged on SQLite and PostgreSQL. Times are UTC text of one width, so they order as text.

-- Writers of a queue's acks and executions lock its row first, and so take turns.
CREATE TABLE queue (
  name TEXT PRIMARY KEY,
  last_ack BIGINT NOT NULL
);

CREATE TABLE ack (
  queue TEXT NOT NULL,
  number BIGINT NOT NULL,
  execution TEXT NOT NULL,
  received_at TEXT NOT NULL,
  folded BOOLEAN NOT NULL,
  message BYTEA NOT NULL,
  PRIMARY KEY (queue, number)
);
CREATE INDEX ack_unfolded ON ack (queue, number) WHERE NOT folded;
CREATE INDEX ack_execution ON ack (execution);

CREATE TABLE execution (
  id TEXT PRIMARY KEY,
  queue TEXT NOT NULL,
  table_name TEXT NOT NULL,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  target_type TEXT,
  started_at TEXT NOT NULL,
  heard_at TEXT NOT NULL,
  ended_at TEXT,
  rounds INTEGER NOT NULL,
  compared BIGINT NOT NULL,
  missing BIGINT NOT NULL,
  changed BIGINT NOT NULL,
  extra BIGINT NOT NULL,
  reshared BIGINT NOT NULL,
  deleted BIGINT NOT NULL,
  unresolved BIGINT NOT NULL,
  cause TEXT,
  notes TEXT NOT NULL,
  plan TEXT,
  progress TEXT NOT NULL
);
CREATE INDEX execution_state ON execution (state);
CREATE INDEX execution_start ON execution (started_at);

CREATE TABLE discrepancy (
  execution TEXT NOT NULL,
  record_key TEXT NOT NULL,
  round INTEGER NOT NULL,
  kind TEXT NOT NULL,
  status TEXT NOT NULL,
  to_delete BOOLEAN NOT NULL,
  deleted BOOLEAN NOT NULL,
  evidence TEXT NOT NULL,
  PRIMARY KEY (execution, record_key, round)
);

CREATE TABLE request (
  execution TEXT NOT NULL,
  number INTEGER NOT NULL,
  stage TEXT NOT NULL,
  round INTEGER NOT NULL,
  nominated BOOLEAN NOT NULL,
  attempts INTEGER NOT NULL,
  asked_at TEXT,
  sent BOOLEAN NOT NULL,
  body TEXT NOT NULL,
  PRIMARY KEY (execution, number)
);
CREATE INDEX request_stage ON request (execution, stage, attempts, number);

CREATE TABLE job (
  id TEXT PRIMARY KEY,
  queue TEXT NOT NULL,
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  created_at TEXT NOT NULL,
  sent BIGINT NOT NULL,
  total BIGINT,
  skipped BIGINT NOT NULL,
  cause TEXT,
  options TEXT NOT NULL,
  progress TEXT
);
CREATE INDEX job_state ON job (queue, state);

CREATE TABLE job_execution (
  job TEXT NOT NULL,
  execution TEXT NOT NULL,
  number INTEGER NOT NULL,
  PRIMARY KEY (job, execution)
);

CREATE TABLE job_keys (
  job TEXT NOT NULL,
  number INTEGER NOT NULL,
  table_name TEXT NOT NULL,
  lists TEXT NOT NULL,
  PRIMARY KEY (job, number)
);

CREATE TABLE source_position (
  queue TEXT NOT NULL,
  name TEXT NOT NULL,
  content TEXT NOT NULL,
  PRIMARY KEY (queue, name)
);

-- The views are the ledger's public face; see docs/reports.md. json(text) is a function in SQLite
-- and a cast in PostgreSQL, whose JSON operators refuse a document that spells U+0000.

CREATE VIEW executions AS
SELECT id, queue, table_name, kind, state, target_type, started_at, ended_at, rounds,
  compared, missing, changed, extra, reshared, deleted, unresolved, cause,
  document -> 'scope' ->> 'depth' AS depth,
  document -> 'scope' ->> 'condition' AS table_condition,
  document -> 'scope' ->> 'where' AS narrowed_by,
  document ->> 'shares' AS shares
FROM (SELECT *, json(replace(plan, '\u0000', '\ufffd')) AS document FROM execution) AS parsed;

CREATE VIEW discrepancies AS
SELECT d.execution, e.table_name, d.record_key, d.round, d.kind, d.status, d.deleted,
  d.document ->> 'version' AS target_version,
  d.document ->> 'columns' AS differing_columns,
  d.document ->> 'reason' AS reason
FROM (SELECT *, json(replace(evidence, '\u0000', '\ufffd')) AS document FROM discrepancy) AS d
JOIN execution AS e ON e.id = d.execution;

CREATE VIEW unresolved_keys AS
SELECT * FROM discrepancies AS d
WHERE status = 'unresolved' AND NOT EXISTS (
  SELECT 1 FROM discrepancy AS later
  WHERE later.execution = d.execution AND later.record_key = d.record_key AND later.round > d.round);

CREATE VIEW last_proofs AS
SELECT * FROM executions WHERE id IN (
  SELECT id FROM (
    SELECT id, ROW_NUMBER() OVER (PARTITION BY queue, table_name ORDER BY ended_at DESC, id DESC) AS place
    FROM execution WHERE state = 'converged' AND kind IN ('compare', 'audit')) AS ranked
  WHERE place = 1);

-- A converged count of keys or run of deletes says too little to clear an earlier difference.
CREATE VIEW last_outcomes AS
SELECT * FROM executions WHERE id IN (
  SELECT id FROM (
    SELECT id, ROW_NUMBER() OVER (PARTITION BY queue, table_name ORDER BY ended_at DESC, id DESC) AS place
    FROM execution
    WHERE ended_at IS NOT NULL AND (state <> 'converged' OR kind IN ('compare', 'audit'))) AS ranked
  WHERE place = 1);
