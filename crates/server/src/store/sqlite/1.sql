CREATE TABLE reports (
    id TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    report TEXT NOT NULL,
    bundle TEXT
) STRICT;

CREATE TABLE usage (report_bytes INTEGER NOT NULL) STRICT;
INSERT INTO usage VALUES (0);
CREATE TRIGGER report_added AFTER INSERT ON reports
BEGIN UPDATE usage SET report_bytes = report_bytes + new.size; END;
CREATE TRIGGER report_deleted AFTER DELETE ON reports
BEGIN UPDATE usage SET report_bytes = report_bytes - old.size; END;

CREATE TABLE agents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    name TEXT NOT NULL,
    settings TEXT NOT NULL, -- JSON
    state TEXT NOT NULL DEFAULT '{}', -- JSON
    UNIQUE (url, name)
) STRICT;

CREATE TABLE checks (
    agent INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    ts INTEGER NOT NULL,
    result TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX checks_by_agent ON checks (agent, ts);

-- The last day's checks by half hour, so that a list of agents need not read them all.
CREATE TABLE periods (
    agent INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    start INTEGER NOT NULL,
    up INTEGER NOT NULL,
    down INTEGER NOT NULL,
    total_latency_ms INTEGER NOT NULL,
    PRIMARY KEY (agent, start)
) STRICT, WITHOUT ROWID;

CREATE TABLE bundles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    ts INTEGER NOT NULL,
    bundle TEXT NOT NULL
) STRICT;
CREATE INDEX bundles_by_agent ON bundles (agent);

-- Also the outbox.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    agent INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    ts INTEGER NOT NULL,
    bundle INTEGER REFERENCES bundles ON DELETE SET NULL,
    delivery TEXT CHECK (delivery IN ('pending', 'delivered', 'failed')),
    attempts INTEGER NOT NULL DEFAULT 0,
    last_error TEXT,
    event TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX events_by_agent ON events (agent, ts);
CREATE INDEX events_by_bundle ON events (bundle);
CREATE INDEX events_pending ON events (agent) WHERE delivery = 'pending';
