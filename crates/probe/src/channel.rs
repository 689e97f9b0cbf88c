//! One interface, and the wire to it.

use crate::interface::{Plan, Version};
use crate::model::WireForm;
use crate::wire::Wire;
use a2a_evidence_core::card::endpoints::Binding;

/// What a binding needs to make a call.
#[derive(Clone)]
pub struct Channel<'a> {
    /// Where and how to call.
    pub plan: Plan,
    /// Who gets credentials, and who observes.
    pub wire: Wire<'a>,
    /// The `A2A-Version` of v1.0 requests.
    pub version_header: &'static str,
}

impl Channel<'_> {
    /// Whether the interface speaks v1.0.
    pub fn is_v1(&self) -> bool {
        self.plan.version == Version::V1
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
