-- One row for each receiver, which all of its agents share.
CREATE TABLE hooks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    format TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT '{}', -- JSON
    UNIQUE (url, format)
) STRICT;

ALTER TABLE agents ADD COLUMN hook INTEGER REFERENCES hooks;
CREATE INDEX agents_by_hook ON agents (hook);

CREATE TEMP VIEW wanted AS
SELECT id AS agent, settings ->> '$.webhook' AS url, settings ->> '$.webhookFormat' AS format
FROM agents WHERE json_valid(settings);
INSERT OR IGNORE INTO hooks (url, format) SELECT url, format FROM wanted;
UPDATE agents SET hook = hooks.id FROM wanted JOIN hooks USING (url, format) WHERE wanted.agent = agents.id;
DROP VIEW wanted;

-- What the agents file last said of each agent. Without an agent, the operator has removed it since.
CREATE TABLE listings (
    agent INTEGER REFERENCES agents ON DELETE SET NULL,
    url TEXT NOT NULL,
    name TEXT NOT NULL,
    members TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX listings_by_agent ON listings (agent);

-- A folded row stands for a run of checks with one result.
ALTER TABLE checks ADD COLUMN is_folded INTEGER NOT NULL DEFAULT 0;

-- Of those that were up, the checks that did not pass.
ALTER TABLE periods ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;
UPDATE periods SET failed = (
    SELECT count(*) FROM checks
    WHERE checks.agent = periods.agent AND ts >= start AND ts < start + 1800
        AND CASE WHEN json_valid(result) THEN result ->> '$.up' AND result ->> '$.decision' IS NOT 'pass' END
);

-- The bundle under DEFLATE. Where it is set, `bundle` is empty.
ALTER TABLE bundles ADD COLUMN packed BLOB;

-- Set while an event waits for its hook, or could be sent again if the hook came back.
ALTER TABLE events ADD COLUMN hook INTEGER REFERENCES hooks ON DELETE SET NULL;
ALTER TABLE events ADD COLUMN before_bundle INTEGER REFERENCES bundles ON DELETE SET NULL;
ALTER TABLE events ADD COLUMN is_unacknowledged INTEGER NOT NULL DEFAULT 0;
DROP INDEX events_pending;
CREATE INDEX events_by_hook ON events (hook, delivery, id) WHERE hook IS NOT NULL;
CREATE INDEX events_by_before_bundle ON events (before_bundle);
CREATE INDEX events_unacknowledged ON events (agent) WHERE is_unacknowledged;

UPDATE events SET hook = (SELECT hook FROM agents WHERE id = agent) WHERE delivery = 'pending';

CREATE TEMP VIEW changes AS
SELECT id, bundle, event FROM events
WHERE CASE WHEN json_valid(event) THEN event ->> '$.event' NOT IN ('down', 'recovered') END;
UPDATE events SET
    before_bundle = (
        SELECT max(earlier.id) FROM bundles AS earlier
        WHERE earlier.agent = events.agent AND earlier.id < events.bundle AND (
            earlier.id IN (SELECT bundle FROM changes)
            OR NOT EXISTS (SELECT 1 FROM events AS other WHERE other.bundle = earlier.id)
        )
    ),
    is_unacknowledged = coalesce(
        event ->> '$.event' = 'key_changed'
        OR event ->> '$.detail' LIKE 'The verdict was `verified`%'
        OR event ->> '$.diff[0].class' = 'security',
        0
    )
WHERE id IN (SELECT id FROM changes);
DROP VIEW changes;

-- What a list of reports shows, apart from the reports, which may be large.
CREATE TABLE report_notes (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    report TEXT NOT NULL UNIQUE REFERENCES reports ON DELETE CASCADE,
    note TEXT NOT NULL -- JSON
) STRICT;
INSERT INTO report_notes (report, note)
SELECT id, CASE WHEN json_valid(report) THEN json_object(
    'ts', coalesce(unixepoch(report ->> '$.source.retrievedAt'), 0),
    'target', coalesce(report ->> '$.source.target', ''),
    'name', report ->> '$.card.name',
    'decision', report ->> '$.decision',
    'verdict', report ->> '$.signature.verdict'
) ELSE '{}' END FROM reports ORDER BY rowid;

-- Written again and again, to show that the store can be.
CREATE TABLE heartbeat (ts INTEGER NOT NULL, ballast BLOB) STRICT;
INSERT INTO heartbeat VALUES (0, NULL);
