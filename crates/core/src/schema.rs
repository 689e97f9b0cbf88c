//! The JSON Schemas in `schemas/`, made from the types.

use crate::lock::file::{Entry, LockFile};
use crate::policy::PolicyFile;
use crate::report::{Comparison, Report};
use crate::summary::Summary;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

fn text_of<T: JsonSchema>(settings: SchemaSettings) -> String {
    format!("{:#}\n", settings.into_generator().into_root_schema_for::<T>().to_value())
}

/// Of a report.
pub fn report() -> String {
    text_of::<Report>(SchemaSettings::draft2020_12().for_serialize())
}

/// Of a comparison of two cards.
pub fn diff() -> String {
    text_of::<Comparison>(SchemaSettings::draft2020_12().for_serialize())
}

/// Of a fleet's summary.
pub fn summary() -> String {
    text_of::<Summary>(SchemaSettings::draft2020_12().for_serialize())
}

/// Of a policy file.
pub fn policy() -> String {
    text_of::<PolicyFile>(SchemaSettings::draft2020_12())
}

/// Of a lock file.
pub fn lock() -> String {
    text_of::<LockFile<Entry>>(SchemaSettings::draft2020_12())
}
