//! The API's description: paths as written in `openapi.json`, and components made from the types.

use crate::store::record::{Check, Published, Recorded};
use crate::{console, diff, monitor, scan};
use schemars::generate::SchemaSettings;
use serde_json::Value;

/// The OpenAPI document.
pub fn openapi() -> String {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut requests = settings.clone().for_deserialize().into_generator();
    requests.subschema_for::<scan::ScanRequest>();
    requests.subschema_for::<diff::DiffRequest>();
    requests.subschema_for::<console::Request>();
    requests.subschema_for::<monitor::Registration>();
    requests.subschema_for::<monitor::editing::Acknowledgement>();
    let mut answers = settings.for_serialize().into_generator();
    answers.subschema_for::<console::CallAnswer>();
    answers.subschema_for::<monitor::api::AgentSummary>();
    answers.subschema_for::<Check>();
    answers.subschema_for::<Recorded>();
    answers.subschema_for::<Published>();
    answers.subschema_for::<monitor::Webhook>();

    let mut document: Value = serde_json::from_str(include_str!("../openapi.json")).expect("a test reads it");
    document["components"]["schemas"] =
        requests.take_definitions(true).into_iter().chain(answers.take_definitions(true)).collect();
    format!("{document:#}\n")
}
