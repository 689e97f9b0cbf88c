//! The last minute's inspections for visitors, on all replicas.

use super::sql::{Db, Lock, Result};
use crate::admission::{AdmissionLimits, WINDOW};
use std::time::Duration;

/// A limit that is reached, and the time until it no longer is.
pub enum Spent {
    ByClient(Duration),
    ByAll(Duration),
}

/// Counts the inspection, unless a limit is reached.
pub fn admit(db: &Db, client: &str, limits: AdmissionLimits) -> Result<Option<Spent>> {
    db.lock(Lock::Admissions)?;
    let sql = "SELECT count(*) AS total, min(expires) - now_ms() AS wait,
            count(*) FILTER (WHERE client = ?1) AS own, min(expires) FILTER (WHERE client = ?1) - now_ms() AS own_wait
        FROM admissions WHERE expires > now_ms()";
    let spent = db.optional(sql, &[&client], |row| {
        let wait = |column| row.get(column).map(|ms: u32| Duration::from_millis(ms.into()));
        Ok(match (row.get::<i64>("own")? as usize, row.get::<i64>("total")? as usize) {
            (own, _) if own >= limits.per_client => Some(Spent::ByClient(wait("own_wait")?)),
            (_, total) if total >= limits.per_minute => Some(Spent::ByAll(wait("wait")?)),
            _ => None,
        })
    });
    let spent = spent?.flatten();
    if spent.is_none() {
        db.run("DELETE FROM admissions WHERE expires <= now_ms()", &[])?;
        db.run("INSERT INTO admissions VALUES (?1, now_ms() + ?2)", &[&client, &(WINDOW.as_millis() as i64)])?;
    }
    Ok(spent)
}
