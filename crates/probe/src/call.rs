//! A call to an agent, named as in v1.0.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    SendMessage,
    SendStreamingMessage,
    GetTask,
    ListTasks,
    CancelTask,
    SubscribeToTask,
    CreateTaskPushNotificationConfig,
    GetTaskPushNotificationConfig,
    ListTaskPushNotificationConfigs,
    DeleteTaskPushNotificationConfig,
    GetExtendedAgentCard,
    /// A method that no agent has.
    NoSuchMethod,
    /// A request that cannot be parsed, and that is never a send.
    Malformed,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    /// In the v1.0 form, without the tenant.
    pub params: Value,
    /// It removes something that the probe started, so it is made even when nothing else is.
    pub is_cleanup: bool,
}

impl Method {
    pub fn is_send(self) -> bool {
        matches!(self, Self::SendMessage | Self::SendStreamingMessage)
    }

    /// Over 0.3's JSON-RPC.
    pub fn legacy_name(self) -> &'static str {
        match self {
            Self::SendMessage => "message/send",
            Self::SendStreamingMessage => "message/stream",
            Self::GetTask => "tasks/get",
            Self::CancelTask => "tasks/cancel",
            Self::SubscribeToTask => "tasks/resubscribe",
            Self::CreateTaskPushNotificationConfig => "tasks/pushNotificationConfig/set",
            Self::GetTaskPushNotificationConfig => "tasks/pushNotificationConfig/get",
            Self::ListTaskPushNotificationConfigs => "tasks/pushNotificationConfig/list",
            Self::DeleteTaskPushNotificationConfig => "tasks/pushNotificationConfig/delete",
            Self::GetExtendedAgentCard => "agent/getAuthenticatedExtendedCard",
            Self::ListTasks | Self::NoSuchMethod | Self::Malformed => "no/such/method",
        }
    }

    pub fn is_stream(self) -> bool {
        matches!(self, Self::SendStreamingMessage | Self::SubscribeToTask)
    }
}

impl Call {
    pub fn new(method: Method, params: Value) -> Self {
        Self { method, params, is_cleanup: false }
    }

    pub fn as_cleanup(self) -> Self {
        Self { is_cleanup: true, ..self }
    }

    pub fn on_task(method: Method, task: &str) -> Self {
        Self::new(method, json!({"id": task}))
    }

    /// `wait`: whether the agent should answer only when the task is at rest.
    pub fn send(method: Method, text: &str, wait: bool) -> Self {
        let message = json!({"messageId": new_id(), "role": "ROLE_USER", "parts": [{"text": text}]});
        Self::new(method, json!({"message": message, "configuration": {"returnImmediately": !wait}}))
    }

    /// The same send, as the next turn of a task.
    pub fn continuing(mut self, task: &str, context: Option<&str>) -> Self {
        self.params["message"]["taskId"] = task.into();
        self.in_context(context.unwrap_or_default())
    }

    /// The same send, in this context unless that is empty.
    pub fn in_context(mut self, context: &str) -> Self {
        if !context.is_empty() {
            self.params["message"]["contextId"] = context.into();
        }
        self
    }

    /// Whether its answer may take as long as a task does.
    pub fn is_a_blocking_send(&self) -> bool {
        self.method == Method::SendMessage && self.params["configuration"]["returnImmediately"] != true
    }
}

/// `members`, with the IDs of the v1.0 `message`, which every version spells alike.
pub fn with_ids_of(message: &Value, mut members: Value) -> Value {
    for name in ["messageId", "taskId", "contextId"] {
        if let Some(id) = message.get(name) {
            members[name] = id.clone();
        }
    }
    members
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// A v1.0 push configuration in the 0.3 form, or null.
pub fn legacy_push_config(config: &Value) -> Value {
    let mut old = json!({"id": config["id"], "url": config["url"]});
    if let Some(authentication) = config.get("authentication") {
        old["authentication"] =
            json!({"schemes": [authentication["scheme"]], "credentials": authentication["credentials"]});
    }
    if config.is_null() { Value::Null } else { old }
}
