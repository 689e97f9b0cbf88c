//! Tasks, messages and events, checked for shape in each version's spelling. Content is never judged.

use a2a_evidence_core::text::quote;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WireForm {
    V1,
    /// 0.3 over JSON-RPC: objects have a `kind`, and names are in lower case.
    LegacyRpc,
    /// 0.3 over HTTP+JSON: as v1.0, but a message has `content`.
    LegacyRest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Submitted,
    Working,
    InputRequired,
    AuthRequired,
    Completed,
    Failed,
    Canceled,
    Rejected,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub id: String,
    pub context: String,
    pub state: State,
    pub history_length: usize,
}

#[derive(Clone, Debug)]
pub enum Event {
    Task(Task),
    Message,
    Status { task: String, state: State },
    Artifact { task: String },
}

impl State {
    /// As 0.3 spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Submitted => "submitted",
            Self::Working => "working",
            Self::InputRequired => "input-required",
            Self::AuthRequired => "auth-required",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Canceled => "canceled",
            Self::Rejected => "rejected",
            Self::Unknown => "unknown",
        }
    }

    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Canceled | Self::Rejected)
    }

    /// Whether the agent has stopped work, for good or until it hears more.
    pub fn is_at_rest(self) -> bool {
        self.is_terminal() || matches!(self, Self::InputRequired | Self::AuthRequired)
    }
}

impl Event {
    pub fn task_id(&self) -> Option<&str> {
        match self {
            Self::Task(Task { id, .. }) | Self::Status { task: id, .. } | Self::Artifact { task: id } => Some(id),
            Self::Message => None,
        }
    }

    pub fn state(&self) -> Option<State> {
        match self {
            Self::Task(Task { state, .. }) | Self::Status { state, .. } => Some(*state),
            _ => None,
        }
    }
}

fn text<'a>(object: &'a Value, owner: &str, name: &str) -> Result<&'a str, String> {
    object[name].as_str().filter(|text| !text.is_empty()).ok_or_else(|| format!("The {owner} has no `{name}`."))
}

impl WireForm {
    /// The result of a send, or one event of a stream.
    pub fn event(self, value: &Value) -> Result<Event, String> {
        const KINDS: [(&str, &str); 4] = [
            ("task", "task"),
            ("message", "message"),
            ("statusUpdate", "status-update"),
            ("artifactUpdate", "artifact-update"),
        ];
        let found = KINDS.into_iter().find_map(|(member, kind)| match self {
            Self::LegacyRpc => (value["kind"] == kind).then_some((member, value)),
            _ => value.get(member).filter(|body| body.is_object()).map(|body| (member, body)),
        });
        let of_task = |body| text(body, "update", "taskId").map(str::to_owned);
        match found {
            Some(("task", body)) => self.task(body).map(Event::Task),
            Some(("message", body)) if matches!(body["role"].as_str(), Some("user" | "ROLE_USER")) => {
                Err("The message has the user's role, not the agent's.".to_owned())
            }
            Some(("message", body)) => self.message(body).map(|()| Event::Message),
            Some(("statusUpdate", body)) => Ok(Event::Status { task: of_task(body)?, state: self.state(body)? }),
            Some((_, body)) => {
                self.artifact(&body["artifact"]).and_then(|()| Ok(Event::Artifact { task: of_task(body)? }))
            }
            None => Err(format!("{} is no task, message or update of this version.", quote(&value.to_string()))),
        }
    }

    /// The ID of the task that a result speaks of, however malformed the rest is.
    pub fn task_id(self, value: &Value) -> Option<String> {
        let places = ["/task/id", "/statusUpdate/taskId", "/artifactUpdate/taskId", "/taskId", "/id"];
        places
            .into_iter()
            .find_map(|place| value.pointer(place)?.as_str())
            .filter(|id| !id.is_empty())
            .map(str::to_owned)
    }

    pub fn task(self, task: &Value) -> Result<Task, String> {
        let list = |name: &str| match &task[name] {
            Value::Null => Ok(&[][..]),
            value => value.as_array().map(Vec::as_slice).ok_or_else(|| format!("The task's `{name}` is not an array.")),
        };
        let (id, state) = (text(task, "task", "id")?.to_owned(), self.state(task)?);
        let context = if self == Self::LegacyRpc {
            text(task, "task", "contextId")?
        } else {
            task["contextId"].as_str().unwrap_or_default()
        };
        list("artifacts")?.iter().try_for_each(|artifact| self.artifact(artifact))?;
        list("history")?.iter().try_for_each(|message| self.message(message))?;
        Ok(Task { id, context: context.to_owned(), state, history_length: list("history")?.len() })
    }

    fn state(self, holder: &Value) -> Result<State, String> {
        let written = text(&holder["status"], "task's status", "state")?;
        let name = match self {
            Self::LegacyRpc => Some(written.to_owned()),
            _ => written.strip_prefix("TASK_STATE_").map(|name| name.to_ascii_lowercase().replace('_', "-")),
        };
        Ok(match (name.as_deref().unwrap_or_default(), self) {
            ("submitted", _) => State::Submitted,
            ("working", _) => State::Working,
            ("input-required", _) => State::InputRequired,
            ("auth-required", _) => State::AuthRequired,
            ("completed", _) => State::Completed,
            ("failed", _) => State::Failed,
            ("canceled", _) | ("cancelled", Self::LegacyRest) => State::Canceled,
            ("rejected", _) => State::Rejected,
            ("unknown", Self::LegacyRpc) => State::Unknown,
            _ => return Err(format!("{} is not a task state of this version.", quote(written))),
        })
    }

    fn message(self, message: &Value) -> Result<(), String> {
        text(message, "message", "messageId")?;
        let roles = if self == Self::LegacyRpc { ["user", "agent"] } else { ["ROLE_USER", "ROLE_AGENT"] };
        match text(message, "message", "role")? {
            role if roles.contains(&role) => {
                self.parts(message, "message", if self == Self::LegacyRest { "content" } else { "parts" })
            }
            role => Err(format!("{} is not a role of this version.", quote(role))),
        }
    }

    fn artifact(self, artifact: &Value) -> Result<(), String> {
        text(artifact, "artifact", "artifactId")?;
        self.parts(artifact, "artifact", "parts")
    }

    fn parts(self, holder: &Value, owner: &str, name: &str) -> Result<(), String> {
        let contents: &[&str] =
            if self == Self::V1 { &["text", "raw", "url", "data"] } else { &["text", "file", "data"] };
        let has_content = |part: &Value| contents.iter().filter(|name| part.get(name).is_some()).count() == 1;
        match holder[name].as_array() {
            Some(parts) if parts.iter().all(has_content) => Ok(()),
            Some(_) => Err(format!("A part of the {owner} does not have exactly one kind of content.")),
            None => Err(format!("The {owner} has no `{name}`.")),
        }
    }
}
