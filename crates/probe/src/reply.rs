//! What a call brought, whichever binding carried it.

use a2a_evidence_core::report::Failure;
use a2a_evidence_core::text::quote;
use serde_json::Value;
use std::time::Duration;

#[derive(Clone, Debug)]
pub enum Reply {
    Result(Answer),
    Error(Fault),
    Unauthorized {
        how: String,
        misused_code: Option<i64>,
    },
    /// An answer that is not in the binding's form.
    Foreign(String),
    Unreachable(Failure),
    /// 429 or `RESOURCE_EXHAUSTED`, which say nothing about the call.
    RateLimited {
        retry_after: Option<Duration>,
    },
}

/// A result's JSON, as it was written. Its tree can be a hundred times as large, so none is kept.
#[derive(Clone, Debug)]
pub struct Answer {
    pub text: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

/// An error in the binding's own form.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultType,
    /// As the binding writes it: `-32001`, `404` or `NotFound`.
    pub code: String,
    pub message: String,
    pub has_error_info: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultType {
    TaskNotFound,
    NotCancelable,
    PushUnsupported,
    Unsupported,
    ContentTypeUnsupported,
    ExtendedCardAbsent,
    ExtensionRequired,
    VersionUnsupported,
    MethodNotFound,
    InvalidRequest,
    /// 400 or `FAILED_PRECONDITION` with no reason, which several A2A errors map to.
    Refused,
    /// A JSON-RPC code that neither JSON-RPC nor A2A defines.
    Custom,
    Other,
}

/// Section 5.4: JSON-RPC code and `ErrorInfo` reason.
const A2A_ERRORS: [(i64, &str, FaultType); 8] = [
    (-32001, "TASK_NOT_FOUND", FaultType::TaskNotFound),
    (-32002, "TASK_NOT_CANCELABLE", FaultType::NotCancelable),
    (-32003, "PUSH_NOTIFICATION_NOT_SUPPORTED", FaultType::PushUnsupported),
    (-32004, "UNSUPPORTED_OPERATION", FaultType::Unsupported),
    (-32005, "CONTENT_TYPE_NOT_SUPPORTED", FaultType::ContentTypeUnsupported),
    (-32007, "EXTENDED_AGENT_CARD_NOT_CONFIGURED", FaultType::ExtendedCardAbsent),
    (-32008, "EXTENSION_SUPPORT_REQUIRED", FaultType::ExtensionRequired),
    (-32009, "VERSION_NOT_SUPPORTED", FaultType::VersionUnsupported),
];

impl FaultType {
    pub fn of_a2a_code(code: i64) -> Option<Self> {
        A2A_ERRORS.iter().find(|(known, ..)| *known == code).map(|(.., kind)| *kind)
    }

    /// The kind named by an `ErrorInfo` reason among `details`, in any encoding.
    pub fn of_reason(details: &str) -> Option<Self> {
        A2A_ERRORS.iter().find(|(_, reason, _)| details.contains(reason)).map(|(.., kind)| *kind)
    }
}

impl Reply {
    pub fn kind(&self) -> Option<FaultType> {
        match self {
            Self::Error(fault) => Some(fault.kind),
            _ => None,
        }
    }

    /// Whether this is the error `kind`, or one too vague to be told from it.
    pub fn could_be(&self, kind: FaultType) -> bool {
        self.kind() == Some(kind)
            || (self.kind() == Some(FaultType::Refused)
                && !matches!(kind, FaultType::TaskNotFound | FaultType::MethodNotFound))
    }

    /// A sentence about the reply.
    pub fn describe(&self) -> String {
        match self {
            Self::Result(answer) => format!("The agent answered with the result {}.", quote(&answer.text)),
            Self::Error(fault) => {
                format!("The agent answered with the error {} {}.", fault.code, quote(&fault.message))
            }
            Self::Unauthorized { how, .. } => format!("The agent refused access with {how}."),
            Self::Foreign(what) => format!("The endpoint answered with {what}."),
            Self::Unreachable(failure) => failure.message.clone(),
            Self::RateLimited { .. } => "The agent's rate limit was reached.".to_owned(),
        }
    }
}

/// The replies to one call, unless it could not be made.
pub type Replies<'a> = Result<futures_util::stream::BoxStream<'a, Reply>, Failure>;
