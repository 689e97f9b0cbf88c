//! What all calls on one interface have shown, whichever check made them.

use crate::call::{Call, Method};
use crate::channel::Channel;
use crate::errors::{A2aError, FaultType};
use crate::messages;
use crate::model::Event;
use crate::reply::{Answer, Fault, Reply};
use a2a_evidence_core::card::endpoints::Binding;
use a2a_evidence_core::rules::{Rule, live};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

/// More than a probe can start. A stream may name any number.
const MOST_TASKS: usize = 16;

#[derive(Default)]
pub struct Ledger {
    /// Set from outside, to stop the probe.
    pub interruption: Option<Arc<AtomicBool>>,
    /// The interface has refused `application/json`, and taken A2A's own media type.
    pub insists_on_its_media_type: AtomicBool,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    is_rate_limited: bool,
    /// For each rule that some reply was held to, the first fault.
    judged: BTreeMap<&'static str, Option<String>>,
    /// The description of each method's server error, unless it has also worked.
    server_errors: BTreeMap<Method, Option<String>>,
    /// The tasks that sends have started.
    tasks: BTreeMap<String, Fate>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Running,
    /// The agent was asked to cancel it, and did not.
    Kept,
    Over,
}

impl Ledger {
    pub fn stopping_on(interruption: Option<Arc<AtomicBool>>) -> Self {
        Self { interruption, ..Self::default() }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().expect("no holder panics")
    }

    pub fn is_interrupted(&self) -> bool {
        self.interruption.as_ref().is_some_and(|flag| flag.load(Relaxed))
    }

    /// Why nothing more is asked, apart from removing what the probe started.
    pub fn halt(&self) -> Option<Reply> {
        match self.is_interrupted() {
            true => Some(Reply::Interrupted),
            false => self.entries().is_rate_limited.then_some(Reply::RateLimited { retry_after: None }),
        }
    }

    pub fn note(&self, rule: &'static Rule, fault: Option<String>) {
        let mut entries = self.entries();
        let first = entries.judged.entry(rule.id).or_default();
        *first = first.take().or(fault);
    }

    /// `None` when no reply was held to the rule.
    pub fn first_fault(&self, rule: &Rule) -> Option<Option<String>> {
        self.entries().judged.get(rule.id).cloned()
    }

    pub fn server_errors(&self) -> BTreeMap<Method, Option<String>> {
        self.entries().server_errors.clone()
    }

    pub fn tasks(&self, fate: Fate) -> Vec<String> {
        self.entries().tasks.iter().filter(|(_, own)| **own == fate).map(|(id, _)| id.clone()).collect()
    }

    pub fn observe(&self, channel: &Channel, call: &Call, reply: &Reply) {
        self.entries().is_rate_limited |= matches!(reply, Reply::RateLimited { .. });
        if let (Method::CancelTask, Some(id)) = (call.method, call.params["id"].as_str())
            && !reply.may_refuse_access()
            // An intruder is told that the user's task does not exist.
            && (channel.is_judged || reply.kind() != Some(FaultType::TaskNotFound))
            && let Some(fate @ Fate::Running) = self.entries().tasks.get_mut(id)
        {
            let is_over = matches!(reply, Reply::Result(..))
                || matches!(reply.kind(), Some(FaultType::NotCancelable | FaultType::TaskNotFound));
            *fate = if is_over { Fate::Over } else { Fate::Kept };
        }
        match reply {
            Reply::Result(answer) => self.observe_result(channel, call.method, answer),
            Reply::Error(fault) if channel.is_judged && A2aError::of_kind(fault.kind).is_some() => {
                self.judge_error(channel, fault)
            }
            _ => {}
        }
        if channel.is_judged && !matches!(reply, Reply::RateLimited { .. } | Reply::Interrupted) {
            let error = reply.is_a_server_error().then(|| reply.describe());
            let mut entries = self.entries();
            entries.server_errors.entry(call.method).or_insert(error.clone()).take_if(|_| error.is_none());
        }
    }

    fn observe_result(&self, channel: &Channel, method: Method, answer: &Answer) {
        let (form, value) = (channel.wire_form(), answer.json());
        if let Some(id) = form.task_id(&value) {
            let mut entries = self.entries();
            if entries.tasks.contains_key(&id) || (method.is_send() && entries.tasks.len() < MOST_TASKS) {
                let fate = entries.tasks.entry(id).or_default();
                if form.state_in(&value).is_some_and(|state| state.is_terminal()) {
                    *fate = Fate::Over;
                }
            }
        }
        if let Some(kind) = messages::kind_of(method, form).filter(|_| channel.is_judged) {
            let found = messages::judge(&value, kind, form, channel.plan.binding == Binding::Grpc);
            let sentence = |departure| format!("In the answer to `{}`, {departure}.", answer.method);
            self.note(&live::READABLE, found.unreadable.map(sentence));
            let lacks_context =
                channel.is_v1() && matches!(form.event(&value), Ok(Event::Message { context }) if context.is_empty());
            let nonconforming =
                found.nonconforming.or(lacks_context.then(|| "the agent's message has no `contextId`".to_owned()));
            self.note(&live::CONFORMS, nonconforming.map(sentence));
        }
    }

    fn judge_error(&self, channel: &Channel, fault: &Fault) {
        let sentence = |flaw: &str| format!("{} {flaw}", Reply::Error(fault.clone()).describe());
        let shape = fault.flaws.shape.as_deref().or(fault.message.is_empty().then_some("It has no message."));
        self.note(&live::ERROR_SHAPE, shape.map(sentence));
        self.note(&live::ERROR_STATUS, fault.flaws.status.as_deref().map(sentence));
        if channel.is_v1() && channel.plan.binding == Binding::JsonRpc {
            self.note(&live::ERROR_INFO, fault.flaws.lacks_error_info.then(|| sentence("It has no `ErrorInfo`.")));
        }
    }
}
