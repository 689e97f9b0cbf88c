//! Files made from the code. `UPDATE_GENERATED=1 cargo test generated` rewrites them.

use crate::support::*;
use a2a_evidence_core::schema;

#[track_caller]
pub fn is_current(path: &str, content: &str) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(repository(path), content).unwrap();
    }
    let stored = std::fs::read_to_string(repository(path)).unwrap_or_default();
    assert!(stored == content, "{path} is out of date; run `UPDATE_GENERATED=1 cargo test generated`");
}

#[test]
fn schemas() {
    is_current("schemas/report.schema.json", &schema::report());
    is_current("schemas/diff.schema.json", &schema::diff());
    is_current("schemas/summary.schema.json", &schema::summary());
    is_current("schemas/policy.schema.json", &schema::policy());
    is_current("schemas/lock.schema.json", &schema::lock());
    #[cfg(feature = "serve")]
    is_current("schemas/openapi.json", &a2a_evidence_server::openapi());
}

/// Also the record of rule IDs, on which users' policies depend.
#[test]
fn rule_reference() {
    is_current("docs/rules.md", &Run::new("rules --format markdown").text().exits(0).stdout);
}
