//! A call to an agent, named as in v1.0.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Method {
    pub fn is_send(self) -> bool {
        matches!(self, Self::SendMessage | Self::SendStreamingMessage)
    }

    pub fn is_stream(self) -> bool {
        matches!(self, Self::SendStreamingMessage | Self::SubscribeToTask)
    }
}

impl Call {
    pub fn new(method: Method, params: Value) -> Self {
        Self { method, params }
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
        if let Some(context) = context {
            self.params["message"]["contextId"] = context.into();
        }
        self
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
