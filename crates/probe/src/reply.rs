//! What a call brought, whichever binding carried it.

pub use crate::errors::FaultType;

use crate::errors::Flaws;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::text::{head, quote};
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
    Foreign {
        what: String,
        is_a_server_error: bool,
    },
    Unreachable(Failure),
    /// 429 or `RESOURCE_EXHAUSTED`, which say nothing about the call.
    RateLimited {
        retry_after: Option<Duration>,
    },
    /// The probe was told to stop.
    Interrupted,
}

/// A result's JSON, as it was written. Its tree can be a hundred times as large, so none is kept.
#[derive(Clone, Debug)]
pub struct Answer {
    pub text: String,
    /// As the interface names it.
    pub method: String,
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
    /// As the interface names it.
    pub method: String,
    pub flaws: Box<Flaws>,
}

impl Reply {
    pub(crate) fn result(text: String) -> Self {
        Self::Result(Answer { text, method: String::new() })
    }

    pub(crate) fn error(kind: FaultType, code: impl ToString, message: &str, flaws: Flaws) -> Self {
        Self::Error(Fault {
            kind,
            code: code.to_string(),
            message: message.to_owned(),
            method: String::new(),
            flaws: flaws.into(),
        })
    }

    pub(crate) fn foreign(what: impl Into<String>) -> Self {
        Self::Foreign { what: what.into(), is_a_server_error: false }
    }

    /// Makes each description say what was asked.
    pub(crate) fn to(mut self, asked: &str) -> Self {
        match &mut self {
            Self::Result(Answer { method, .. }) | Self::Error(Fault { method, .. }) => asked.clone_into(method),
            Self::Foreign { what, .. } => *what = format!("`{asked}` with {what}"),
            _ => {}
        }
        self
    }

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

    /// Whether the agent, or the gateway before it, says that it has failed.
    pub fn is_a_server_error(&self) -> bool {
        match self {
            Self::Foreign { is_a_server_error, .. } => *is_a_server_error,
            Self::Unreachable(failure) => failure.reason == Reason::ServerBusy,
            _ => self.kind() == Some(FaultType::Internal),
        }
    }

    /// Section 3.3.2 lets JSON-RPC refuse access with an error of the agent's own.
    pub fn may_refuse_access(&self) -> bool {
        let is_about_access = |message: String| {
            ["auth", "token", "key", "credential", "denied"].iter().any(|word| message.contains(word))
        };
        match self {
            Self::Error(fault) => fault.kind == FaultType::Custom && is_about_access(fault.message.to_lowercase()),
            _ => matches!(self, Self::Unauthorized { .. }),
        }
    }

    /// A sentence about the reply.
    pub fn describe(&self) -> String {
        match self {
            Self::Result(Answer { text, method }) => {
                format!("The agent answered `{method}` with the result {}.", on_one_line(text))
            }
            Self::Error(Fault { code, message, method, .. }) => {
                format!("The agent answered `{method}` with the error {code} {}.", on_one_line(message))
            }
            Self::Unauthorized { how, .. } => format!("The agent refused access with {how}."),
            Self::Foreign { what, .. } => format!("The endpoint answered {what}."),
            Self::Unreachable(failure) => failure.message.clone(),
            Self::RateLimited { .. } => "The agent's rate limit was reached.".to_owned(),
            Self::Interrupted => "The probe was interrupted.".to_owned(),
        }
    }
}

/// The start of an agent's text, quoted, without its line breaks and indentation.
pub fn on_one_line(text: &str) -> String {
    quote(&Vec::from_iter(head(text, 8192).lines().map(str::trim)).join(" "))
}

/// The replies to one call, unless it could not be made.
pub type Replies<'a> = Result<futures_util::stream::BoxStream<'a, Reply>, Failure>;
