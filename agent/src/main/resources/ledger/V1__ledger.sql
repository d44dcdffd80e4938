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
