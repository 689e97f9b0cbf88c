//! The bundles of an agent's events.

use super::sql::{Db, Result, Value};
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use std::io::{self, Read};

/// For one agent, as stored.
const AGENT_BYTES: usize = 4 << 20;

/// So that the current bundle, the one before it, and both sides of the first open change always fit.
const BUNDLE_BYTES: usize = AGENT_BYTES / 4;

pub struct Packed(Vec<u8>);

impl Packed {
    /// `None` when it is too large to keep.
    pub fn of(bundle: &str) -> Option<Self> {
        let mut packed = Vec::new();
        let encoder = DeflateEncoder::new(bundle.as_bytes(), Compression::default());
        encoder.take(BUNDLE_BYTES as u64 + 1).read_to_end(&mut packed).ok()?;
        (packed.len() <= BUNDLE_BYTES).then_some(Self(packed))
    }
}

pub fn add(db: &Db, agent: i64, ts: i64, bundle: &Packed) -> Result<i64> {
    let sql = "INSERT INTO bundles (agent, ts, bundle, packed) VALUES (?1, ?2, '', ?3) RETURNING id AS value";
    db.value(sql, &[&agent, &ts, &bundle.0])
}

/// One that cannot be unpacked counts as gone.
pub fn get(db: &Db, id: i64) -> Result<Option<String>> {
    let text = db.optional("SELECT bundle, packed FROM bundles WHERE id = ?1", &[&id], |row| {
        Ok(match row.value("packed") {
            Some(Value::Blob(packed)) => io::read_to_string(DeflateDecoder::new(packed)).ok(),
            _ => row.get("bundle").ok(),
        })
    });
    Ok(text?.flatten())
}

/// A bundle outlives its time while an event needs it, or the next check is compared with it.
pub fn prune(db: &Db, agent: i64, before: i64, current: Option<i64>) -> Result<usize> {
    let sql = "DELETE FROM bundles WHERE agent = ?1 AND ts < ?2 AND id IS DISTINCT FROM ?3
        AND NOT EXISTS (SELECT 1 FROM events WHERE events.bundle = bundles.id)
        AND NOT EXISTS (SELECT 1 FROM events WHERE before_bundle = bundles.id)";
    db.run(sql, &[&agent, &before, &current])
}

/// Drops the oldest. A flood of changes cannot push out the first one that is still to be acknowledged.
pub fn bound(db: &Db, agent: i64, current: Option<i64>) -> Result<usize> {
    let sql = "WITH
        first_open AS (SELECT * FROM events WHERE agent = ?1 AND is_unacknowledged ORDER BY id LIMIT 1),
        needed AS (
            SELECT CAST(?2 AS BIGINT) UNION SELECT before_bundle FROM events WHERE bundle = ?2
            UNION SELECT bundle FROM first_open UNION SELECT before_bundle FROM first_open
        ),
        sizes AS (
            SELECT id, coalesce(id IN (SELECT * FROM needed), FALSE) AS is_needed,
                coalesce(length(packed), octet_length(bundle)) AS size
            FROM bundles WHERE agent = ?1
        ),
        ranked AS (SELECT id, is_needed, sum(size) OVER (ORDER BY is_needed DESC, id DESC) AS total FROM sizes)
        DELETE FROM bundles WHERE id IN (SELECT id FROM ranked WHERE total > ?3 AND NOT is_needed)";
    db.run(sql, &[&agent, &current, &(AGENT_BYTES as i64)])
}
