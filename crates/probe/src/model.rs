//! What the checks need of tasks, messages and events, in each version's spelling. `messages` judges the rest.

use crate::reply::on_one_line;
use a2a_evidence_core::card::fields::is_snake_case_of;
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
    Message { context: String },
    Status { task: String, context: String, state: State },
    Artifact { task: String, context: String },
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
            Self::Task(Task { id, .. }) | Self::Status { task: id, .. } | Self::Artifact { task: id, .. } => Some(id),
            Self::Message { .. } => None,
        }
    }

    /// Empty if it names none.
    pub fn context(&self) -> &str {
        let (Self::Task(Task { context, .. })
        | Self::Message { context }
        | Self::Status { context, .. }
        | Self::Artifact { context, .. }) = self;
        context
    }

    pub fn state(&self) -> Option<State> {
        match self {
            Self::Task(Task { state, .. }) | Self::Status { state, .. } => Some(*state),
            _ => None,
        }
    }
}

/// Clients read both spellings.
fn member<'a>(object: &'a Value, name: &str) -> &'a Value {
    let in_snake_case =
        || object.as_object()?.iter().find(|(other, _)| is_snake_case_of(other, name)).map(|(_, value)| value);
    object.get(name).or_else(in_snake_case).unwrap_or(&Value::Null)
}

fn text<'a>(object: &'a Value, owner: &str, name: &str) -> Result<&'a str, String> {
    member(object, name).as_str().filter(|text| !text.is_empty()).ok_or_else(|| format!("The {owner} has no `{name}`."))
}

fn context_of(object: &Value) -> String {
    member(object, "contextId").as_str().unwrap_or_default().to_owned()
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
        let found = KINDS.into_iter().find_map(|(name, kind)| match self {
            Self::LegacyRpc => (value["kind"] == kind).then_some((name, value)),
            _ => Some((name, member(value, name))).filter(|(_, body)| body.is_object()),
        });
        let of_task = |body| text(body, "update", "taskId").map(str::to_owned);
        match found {
            Some(("task", body)) => self.task(body).map(Event::Task),
            Some(("message", body)) if matches!(body["role"].as_str(), Some("user" | "ROLE_USER")) => {
                Err("The message has the user's role, not the agent's.".to_owned())
            }
            Some(("message", body)) => Ok(Event::Message { context: context_of(body) }),
            Some(("statusUpdate", body)) => {
                Ok(Event::Status { task: of_task(body)?, context: context_of(body), state: self.state(body)? })
            }
            Some((_, body)) => Ok(Event::Artifact { task: of_task(body)?, context: context_of(body) }),
            None => Err(format!("{} is no task, message or update of this version.", on_one_line(&value.to_string()))),
        }
    }

    /// The ID of the task that a result speaks of, however malformed the rest is.
    pub fn task_id(self, value: &Value) -> Option<String> {
        let places = ["/task/id", "/statusUpdate/taskId", "/artifactUpdate/taskId", "/taskId", "/id"];
        places
            .into_iter()
            .filter(|_| value["kind"] != "message")
            .find_map(|place| value.pointer(place)?.as_str())
            .filter(|id| !id.is_empty())
            .map(str::to_owned)
    }

    /// Of a task, or of an event about one.
    pub fn state_in(self, value: &Value) -> Option<State> {
        self.event(value).map_or_else(|_| self.state(value).ok(), |event| event.state())
    }

    pub fn task(self, task: &Value) -> Result<Task, String> {
        let (id, state) = (text(task, "task", "id")?.to_owned(), self.state(task)?);
        Ok(Task {
            id,
            context: context_of(task),
            state,
            history_length: task["history"].as_array().map_or(0, Vec::len),
        })
    }

    fn state(self, holder: &Value) -> Result<State, String> {
        use State::*;
        const BY_NUMBER: [State; 8] =
            [Submitted, Working, Completed, Failed, Canceled, InputRequired, Rejected, AuthRequired];
        if let Some(state) =
            holder["status"]["state"].as_u64().and_then(|number| BY_NUMBER.get((number as usize).checked_sub(1)?))
        {
            return Ok(*state);
        }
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
}
