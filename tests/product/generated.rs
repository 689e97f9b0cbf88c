//! Files made from the code. `UPDATE_GENERATED=1 cargo test generated` rewrites them.

use crate::support::*;
use schemars::generate::SchemaSettings;

#[track_caller]
fn is_current(path: &str, content: &str) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(repository(path), content).unwrap();
    }
    let stored = std::fs::read_to_string(repository(path)).unwrap_or_default();
    assert!(stored == content, "{path} is out of date; run `UPDATE_GENERATED=1 cargo test generated`");
}

fn schema<T: schemars::JsonSchema>(settings: SchemaSettings) -> String {
    format!("{:#}\n", settings.into_generator().into_root_schema_for::<T>().to_value())
}

#[test]
fn schemas() {
    is_current(
        "schemas/report.schema.json",
        &schema::<a2a_evidence::report::Report>(SchemaSettings::draft2020_12().for_serialize()),
    );
    is_current(
        "schemas/diff.schema.json",
        &schema::<a2a_evidence::report::Comparison>(SchemaSettings::draft2020_12().for_serialize()),
    );
    is_current(
        "schemas/summary.schema.json",
        &schema::<a2a_evidence::summary::Summary>(SchemaSettings::draft2020_12().for_serialize()),
    );
    is_current(
        "schemas/policy.schema.json",
        &schema::<a2a_evidence::policy::PolicyFile>(SchemaSettings::draft2020_12()),
    );
}

/// Also the record of rule IDs, on which users' policies depend.
#[test]
fn rule_reference() {
    is_current("docs/rules.md", &Run::new("rules --format markdown").text().exits(0).stdout);
}
