//! The ways in which a retrieval can end without a document.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a document could not be had.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    /// A stable name for the cause.
    pub reason: Reason,
    /// The cause and the next step, for people.
    pub message: String,
}

/// Why a retrieval or an inspection could not be completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A local file could not be read.
    Unreadable,
    /// A line of a targets file is no target.
    InvalidTarget,
    /// It needed the network, which was not allowed.
    Offline,
    /// The host's name could not be resolved.
    Dns,
    /// The connection was refused, or broke off.
    Connection,
    /// The handshake failed, or the certificate was refused.
    Tls,
    /// The time ran out.
    Timeout,
    /// The address rule refused the host.
    AddressRefused,
    /// A redirect was malformed, one too many, or led somewhere that is not allowed.
    RedirectRefused,
    /// 404, 405 or 410.
    NotFound,
    /// 401 or 403.
    Unauthorized,
    /// 429 or 5xx.
    ServerBusy,
    /// Any other status that carries no document.
    HttpStatus,
    /// The document is past the size limit.
    TooLarge,
    /// The document is past the nesting limit.
    TooDeep,
    /// The answer is HTML.
    WebPage,
    /// The answer is not the kind of document that was asked for.
    WrongDocument,
    /// The origin's card advertises no endpoint at or below the target.
    OtherAgent,
    /// The decision needs a key whose retrieval met a transient fault.
    KeyUnavailable,
    /// A probe found no interface that it could call.
    NotProbed,
}

impl Reason {
    /// A few words for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::InvalidTarget => "no target",
            Self::NotProbed => "not probed",
            Self::Offline => "offline",
            Self::Dns => "name not resolved",
            Self::Connection => "connection failed",
            Self::Tls => "TLS failed",
            Self::Timeout => "timed out",
            Self::AddressRefused => "address refused",
            Self::RedirectRefused => "redirect refused",
            Self::NotFound => "not found",
            Self::Unauthorized => "needs credentials",
            Self::ServerBusy => "server fault",
            Self::HttpStatus => "unexpected status",
            Self::TooLarge => "too large",
            Self::TooDeep => "nested too deeply",
            Self::WebPage => "a web page",
            Self::WrongDocument => "another kind of document",
            Self::OtherAgent => "another agent's card",
            Self::KeyUnavailable => "key not retrieved",
        }
    }

    /// A refused certificate will be refused again a moment later.
    pub fn is_worth_retrying(self) -> bool {
        self.is_transient() && self != Self::Tls
    }

    /// Whether the fault says nothing about the card, and may pass by itself.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Dns | Self::Connection | Self::Tls | Self::Timeout | Self::ServerBusy)
    }
}

impl Failure {
    /// A failure with this cause.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}
