//! A2A's errors, and how each binding must write them.

use a2a_evidence_core::text::quote;
use serde_json::Value;
use tonic::Code;

pub const DOMAIN: &str = "a2a-protocol.org";
pub const ERROR_INFO: &str = "type.googleapis.com/google.rpc.ErrorInfo";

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
    /// The agent, or the platform that runs it, has failed.
    Internal,
    /// A JSON-RPC code that neither JSON-RPC nor A2A defines.
    Custom,
    Other,
}

/// One row of section 5.4.
pub struct A2aError {
    pub kind: FaultType,
    pub reason: &'static str,
    pub rpc_code: i64,
    pub http_status: u64,
    pub grpc_code: Code,
}

const fn row(kind: FaultType, reason: &'static str, rpc_code: i64, http_status: u64, grpc_code: Code) -> A2aError {
    A2aError { kind, reason, rpc_code, http_status, grpc_code }
}

#[rustfmt::skip]
static A2A_ERRORS: [A2aError; 8] = [
    row(FaultType::TaskNotFound, "TASK_NOT_FOUND", -32001, 404, Code::NotFound),
    row(FaultType::NotCancelable, "TASK_NOT_CANCELABLE", -32002, 400, Code::FailedPrecondition),
    row(FaultType::PushUnsupported, "PUSH_NOTIFICATION_NOT_SUPPORTED", -32003, 400, Code::FailedPrecondition),
    row(FaultType::Unsupported, "UNSUPPORTED_OPERATION", -32004, 400, Code::FailedPrecondition),
    row(FaultType::ContentTypeUnsupported, "CONTENT_TYPE_NOT_SUPPORTED", -32005, 400, Code::InvalidArgument),
    row(FaultType::ExtendedCardAbsent, "EXTENDED_AGENT_CARD_NOT_CONFIGURED", -32007, 400, Code::FailedPrecondition),
    row(FaultType::ExtensionRequired, "EXTENSION_SUPPORT_REQUIRED", -32008, 400, Code::FailedPrecondition),
    row(FaultType::VersionUnsupported, "VERSION_NOT_SUPPORTED", -32009, 400, Code::FailedPrecondition),
];

impl A2aError {
    pub fn of_code(code: i64) -> Option<&'static Self> {
        A2A_ERRORS.iter().find(|known| known.rpc_code == code)
    }

    pub fn of_kind(kind: FaultType) -> Option<&'static Self> {
        A2A_ERRORS.iter().find(|known| known.kind == kind)
    }

    /// The one whose reason is among `details`, in any encoding and however misplaced.
    pub fn named_in(details: &str) -> Option<&'static Self> {
        A2A_ERRORS.iter().find(|known| details.contains(known.reason))
    }
}

/// Where an error departs from its binding's form.
#[derive(Clone, Debug, Default)]
pub struct Flaws {
    /// It has another code or status than section 5.4 gives it.
    pub status: Option<String>,
    pub shape: Option<String>,
    /// Which only JSON-RPC may leave out.
    pub lacks_error_info: bool,
}

impl Flaws {
    /// For the details of a v1.0 error in JSON, which are a list of typed objects.
    pub fn of_details(details: &Value) -> Self {
        let info = details.as_array().into_iter().flatten().find(|detail| detail["@type"] == ERROR_INFO);
        let is_typed = details.is_null()
            || details.as_array().is_some_and(|all| all.iter().all(|detail| detail["@type"].is_string()));
        let is_whole =
            |info: &Value| info["domain"] == DOMAIN && A2A_ERRORS.iter().any(|known| info["reason"] == known.reason);
        let shape = match info {
            _ if !is_typed => {
                Some(format!("Its details are {}, not a list of objects with `@type`.", quote(&details.to_string())))
            }
            Some(info) if !is_whole(info) => {
                Some(format!("Its `ErrorInfo` lacks the error's reason, or the domain `{DOMAIN}`."))
            }
            _ => None,
        };
        Self { status: None, lacks_error_info: is_typed && info.is_none(), shape }
    }

    /// The same, for a binding that demands `ErrorInfo`.
    pub fn needing_error_info(self) -> Self {
        let lack = self.lacks_error_info.then(|| "It has no `ErrorInfo` with its reason.".to_owned());
        Self { shape: self.shape.or(lack), lacks_error_info: false, ..self }
    }
}
