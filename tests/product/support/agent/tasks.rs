//! What the agent remembers.

use crate::support::*;

#[derive(Default)]
pub struct Tasks {
    /// The one that changed last comes last.
    all: Vec<Task>,
    changes: i64,
}

#[derive(Clone, Default)]
pub struct Task {
    pub id: String,
    pub context: String,
    pub state: &'static str,
    /// The path of the interface that started it.
    pub home: String,
    pub push_config: Option<Value>,
    pub subscribers: usize,
    changed: i64,
}

impl Tasks {
    pub fn has(&self, id: &str) -> bool {
        self.all.iter().any(|task| task.id == id)
    }

    pub fn get(&mut self, id: &str) -> Option<&mut Task> {
        self.all.iter_mut().find(|task| task.id == id)
    }

    /// The latest change first.
    pub fn in_context(&self, context: &Value) -> Vec<Task> {
        self.all.iter().rev().filter(|task| *context == task.context).cloned().collect()
    }

    pub fn start(&mut self, context: Option<&str>, home: &str, state: &'static str) -> Task {
        let id = format!("task-{}", self.all.len());
        let context = context.map_or(format!("context-of-{id}"), str::to_owned);
        self.all.push(Task { id: id.clone(), context, home: home.to_owned(), ..Task::default() });
        self.put_in(&id, state)
    }

    pub fn put_in(&mut self, id: &str, state: &'static str) -> Task {
        let task = self.all.remove(self.all.iter().position(|task| task.id == id).unwrap());
        self.changes += 1;
        self.all.push(Task { state, changed: self.changes, ..task });
        self.all.last().unwrap().clone()
    }
}

impl Task {
    pub fn has_ended(&self) -> bool {
        ["COMPLETED", "CANCELED"].contains(&self.state)
    }

    pub fn json(&self) -> Value {
        let timestamp = jiff::Timestamp::from_second(1_800_000_000 + self.changed).unwrap().to_string();
        let status = json!({"state": format!("TASK_STATE_{}", self.state), "timestamp": timestamp});
        json!({"id": self.id, "contextId": self.context, "status": status})
    }

    pub fn event(&self) -> Value {
        json!({"task": self.json()})
    }

    pub fn update(&self, state: &str) -> Value {
        let status = json!({"state": format!("TASK_STATE_{state}")});
        json!({"statusUpdate": {"taskId": self.id, "contextId": self.context, "status": status}})
    }

    pub fn artifact(&self, parts: Value) -> Value {
        let artifact = json!({"artifactId": "a", "parts": parts});
        json!({"artifactUpdate": {"taskId": self.id, "contextId": self.context, "artifact": artifact}})
    }
}
