//! One interface, and the wire to it.

use crate::call::Method;
use crate::interface::{Plan, Version};
use crate::ledger::Ledger;
use crate::model::WireForm;
use crate::wire::Wire;
use a2a_evidence_core::card::endpoints::Binding;
use std::sync::Arc;

/// What a binding needs to make a call.
#[derive(Clone)]
pub struct Channel<'a> {
    /// Where and how to call.
    pub plan: Plan,
    /// Who gets credentials, and who observes.
    pub wire: Wire<'a>,
    /// The `A2A-Version` of v1.0 requests.
    pub version_header: Option<&'static str>,
    pub ledger: Arc<Ledger>,
    /// False for requests that are no proper ones of this interface, whose answers need have no form.
    pub is_judged: bool,
}

impl Channel<'_> {
    /// Whether the interface speaks v1.0.
    pub fn is_v1(&self) -> bool {
        self.plan.version == Version::V1
    }

    /// As people who run this interface know it.
    pub fn name_of(&self, method: Method) -> String {
        match (self.wire_form(), method) {
            (_, Method::Malformed) => "a malformed request".to_owned(),
            (WireForm::LegacyRpc, _) => method.legacy_name().to_owned(),
            _ => format!("{method:?}"),
        }
    }

    pub(crate) fn version_header(&self) -> Option<(&'static str, &'static str)> {
        self.version_header.filter(|_| self.is_v1()).map(|version| ("a2a-version", version))
    }

    /// How messages and tasks are written on it.
    pub fn wire_form(&self) -> WireForm {
        match (self.plan.version, self.plan.binding) {
            (Version::V1, _) => WireForm::V1,
            (Version::Legacy, Binding::Rest) => WireForm::LegacyRest,
            (Version::Legacy, _) => WireForm::LegacyRpc,
        }
    }
}
