//! What badges show, for as long as they may.

use super::sql::{Db, Json, Result};
use crate::badge::{LIFETIME, Shown};

pub fn get(db: &Db, id: &str) -> Result<Option<Shown>> {
    let sql = "SELECT shown FROM badges WHERE id = ?1 AND expires > now_ms()";
    Ok(db.readable(sql, &[&id], |row| row.json("shown"))?.pop())
}

pub fn put(db: &Db, id: &str, shown: Shown) -> Result<usize> {
    db.run("DELETE FROM badges WHERE expires <= now_ms()", &[])?;
    let sql = "INSERT INTO badges VALUES (?1, ?2, now_ms() + ?3)
        ON CONFLICT (id) DO UPDATE SET shown = excluded.shown, expires = excluded.expires";
    db.run(sql, &[&id, &Json(shown), &(LIFETIME.as_millis() as i64)])
}
