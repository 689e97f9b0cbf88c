-- What replicas share through PostgreSQL, one process keeps in memory. `postgres/1.sql` describes the columns.
PRAGMA temp_store = MEMORY;

CREATE TEMP TABLE schedule (
    agent INTEGER PRIMARY KEY,
    due INTEGER NOT NULL,
    free_at INTEGER NOT NULL,
    starts INTEGER,
    holder INTEGER,
    claim INTEGER,
    is_hurried INTEGER NOT NULL DEFAULT 0,
    obstacle TEXT,
    is_lost INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX schedule_by_time ON schedule (free_at);
CREATE INDEX schedule_lost ON schedule (agent) WHERE is_lost;

CREATE TEMP TABLE courier (holder INTEGER, free_at INTEGER NOT NULL) STRICT;
INSERT INTO courier VALUES (NULL, 0);

CREATE TEMP TABLE badges (id TEXT PRIMARY KEY, shown TEXT NOT NULL, expires INTEGER NOT NULL) STRICT;
CREATE INDEX badges_by_time ON badges (expires);
