//! The `probe` member of a report.

use super::Report;
use super::terms::Text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What the live checks found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ProbeReport {
    /// The best that any interface did.
    pub outcome: Contact,
    /// The checks by status.
    pub counts: Counts,
    /// The card's interfaces, whether or not they could be probed.
    pub interfaces: Vec<InterfaceReport>,
    /// Every check on every interface.
    pub checks: Vec<CheckReport>,
    /// The inspection of the extended card, without excerpts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extended_card: Option<Box<Report>>,
}

/// The number of checks with each status.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Counts {
    /// Those that passed.
    pub pass: usize,
    /// Those that failed.
    pub fail: usize,
    /// Those that could not be made.
    pub skip: usize,
}

/// One interface of the card.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InterfaceReport {
    /// Its address, with secrets masked.
    pub url: String,
    /// Such as `JSONRPC`.
    pub binding: String,
    /// The protocol version that it declares.
    pub version: String,
    /// How far contact with it came.
    pub outcome: Contact,
    /// Of the first request, with its connection.
    pub latency_ms: Option<u64>,
    /// How well it supports each operation.
    pub coverage: BTreeMap<Operation, Support>,
}

/// One check on one interface.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CheckReport {
    /// Also the ID of its rule.
    pub id: String,
    /// An index into `interfaces`.
    pub interface: usize,
    /// How it ended.
    pub status: CheckStatus,
    /// Whether it checks a MUST of the specification, as opposed to a SHOULD.
    pub required: bool,
    /// Where the specification says so.
    pub citation: Text,
    /// The matching requirement of a2a-tck.
    pub tck: Option<Text>,
    /// What was seen, or why the check was skipped.
    pub detail: String,
    /// How long it took.
    pub duration_ms: u64,
}

/// How well an interface supports an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Support {
    /// Its checks passed.
    Supported,
    /// Some of its checks failed, or it was only asked about a task that does not exist.
    Partial,
    /// It answers only to its 0.3 name.
    LegacyAlias,
    /// The agent refuses it.
    Unsupported,
    /// None of its checks could be made.
    Untested,
}

impl Support {
    /// A few words for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Supported => "supported",
            Self::Partial => "partial",
            Self::LegacyAlias => "legacy alias",
            Self::Unsupported => "unsupported",
            Self::Untested => "untested",
        }
    }
}

impl ProbeReport {
    /// The interfaces that answered as declared, and those that were tried.
    pub fn working_share(&self) -> (usize, usize) {
        let count = |is_counted: fn(Contact) -> bool| {
            self.interfaces.iter().filter(|interface| is_counted(interface.outcome)).count()
        };
        let is_mostly_failing = |check: &&CheckReport| {
            let speaks =
                self.interfaces.get(check.interface).is_some_and(|interface| interface.outcome == Contact::SpeaksA2a);
            speaks && check.id == "probe-working" && check.status == CheckStatus::Fail
        };
        (
            count(|contact| matches!(contact, Contact::SpeaksA2a | Contact::NeedsCredentials))
                .saturating_sub(self.checks.iter().filter(is_mostly_failing).count()),
            count(|contact| !matches!(contact, Contact::Untested | Contact::RateLimited | Contact::Interrupted)),
        )
    }
}

/// How far the probe got with an interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Contact {
    /// It answered as an A2A agent.
    SpeaksA2a,
    /// It answers to the 0.3 method names, though it is declared as v1.0.
    LegacyNamesOnly,
    /// It answered as something else.
    DoesNotSpeakA2a,
    /// It refused the credentials, or their absence.
    NeedsCredentials,
    /// It, or the platform before it, answered with a server error.
    Failing,
    /// The probe was told to stop.
    Interrupted,
    /// It did not answer.
    Unreachable,
    /// It asked for fewer requests, so its remaining checks were skipped.
    RateLimited,
    /// Its binding or version is not probed.
    Untested,
}

impl Contact {
    /// A few words for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::SpeaksA2a => "speaks A2A",
            Self::LegacyNamesOnly => "speaks only A2A 0.3",
            Self::DoesNotSpeakA2a => "does not speak A2A",
            Self::NeedsCredentials => "needs credentials",
            Self::Failing => "is failing",
            Self::Interrupted => "was not probed to the end",
            Self::Unreachable => "cannot be reached",
            Self::RateLimited => "cut the probe short with its rate limit",
            Self::Untested => "was not probed",
        }
    }
}

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    /// The agent did what it must.
    Pass,
    /// It did not.
    Fail,
    /// The check could not be made, and says nothing.
    Skip,
}

/// A row of the coverage matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Operation {
    /// Sending a message.
    SendMessage,
    /// Sending a message, with the replies streamed.
    SendStreamingMessage,
    /// Reading a task.
    GetTask,
    /// Listing tasks.
    ListTasks,
    /// Cancelling a task.
    CancelTask,
    /// Following a task.
    SubscribeToTask,
    /// Creating, reading, listing and deleting push notification settings.
    PushConfigs,
    /// Reading the extended card.
    GetExtendedAgentCard,
}

impl Operation {
    /// Every operation, in the matrix's order.
    pub const ALL: [Self; 8] = [
        Self::SendMessage,
        Self::SendStreamingMessage,
        Self::GetTask,
        Self::ListTasks,
        Self::CancelTask,
        Self::SubscribeToTask,
        Self::PushConfigs,
        Self::GetExtendedAgentCard,
    ];
}
