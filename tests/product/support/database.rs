//! A service's database. Under `tests/with-postgres`, each sandbox has a schema there in place of a file.

use super::*;
use rusqlite::types::ValueRef;
use std::process::Command;

pub fn postgres_server() -> Option<String> {
    std::env::var("A2A_EVIDENCE_TEST_DATABASE").ok()
}

/// `None` when the tests run on SQLite.
pub fn postgres_url(sandbox: &Sandbox) -> Option<String> {
    let folder = a2a_evidence_core::digest::sha256_hex(sandbox.path("").as_os_str().as_encoded_bytes());
    let url = format!("{}?options=-csearch_path%3Ds{}", postgres_server()?, &folder[..16]);
    if !sandbox.path("schema").exists() {
        psql(&url, &format!("CREATE SCHEMA s{}", &folder[..16]));
        sandbox.write("schema", "");
    }
    Some(url)
}

pub fn sqlite(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.path("data/a2a-evidence.db")).unwrap()
}

/// Runs one statement on either database. Returns the numbers of its first row.
#[track_caller]
pub fn sql(sandbox: &Sandbox, statement: &str) -> Vec<i64> {
    if let Some(url) = postgres_url(sandbox) {
        return psql(&url, statement).split('|').filter_map(|value| value.trim().parse().ok()).collect();
    }
    let db = sqlite(sandbox);
    let mut statement = db.prepare(statement).unwrap();
    let mut rows = statement.raw_query();
    let values = rows.next().unwrap().into_iter().flat_map(|row| (0..).map_while(|index| row.get_ref(index).ok()));
    values.filter_map(|value: ValueRef| value.as_i64().ok()).collect()
}

#[track_caller]
pub fn psql(url: &str, statement: &str) -> String {
    let flags = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--command", statement, url];
    let output = Command::new("psql").args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
