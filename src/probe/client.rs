//! One client over all bindings and versions. Calls are named as in v1.0.

use super::binding::{grpc, json_rpc, rest};
use super::interface::{Binding, Plan, Version};
use super::model::Dialect;
use super::reply::Reply;
use super::wire::{Access, Wire};
use crate::failure::{Failure, Reason};
use crate::fetch::{Route, Target, backoff};
use crate::limits;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};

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

#[derive(Clone)]
pub struct Client<'a> {
    pub plan: Plan,
    pub wire: Wire<'a>,
    /// The `A2A-Version` of v1.0 requests.
    pub version_header: &'static str,
    /// The time for a send, when a person is watching and can stop it.
    pub patience: Option<Duration>,
    pub rate_limit: RateLimit,
}

/// Whether an interface has asked for fewer requests. Its clients and its checks share one.
#[derive(Clone, Default)]
pub struct RateLimit(Arc<AtomicBool>);

impl RateLimit {
    pub fn is_reached(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Past the limit, only what the probe started is still removed.
    fn holds_back(&self, method: Method) -> Option<Reply> {
        let is_cleanup = matches!(method, Method::CancelTask | Method::DeleteTaskPushNotificationConfig);
        (self.is_reached() && !is_cleanup).then_some(Reply::RateLimited { retry_after: None })
    }

    fn note(&self, reply: &Reply) {
        self.0.fetch_or(matches!(reply, Reply::RateLimited { .. }), Relaxed);
    }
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
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

impl<'a> Client<'a> {
    pub fn new(plan: Plan, route: &'a Route, target: &Target, access: &'a Access) -> Self {
        let wire = Wire::new(route, target, access, &plan.url);
        Self { wire, plan, version_header: "1.0", patience: None, rate_limit: RateLimit::default() }
    }

    pub fn anonymous(&self) -> Self {
        Self { wire: self.wire.anonymous(), ..self.clone() }
    }

    pub fn is_v1(&self) -> bool {
        self.plan.version == Version::V1
    }

    pub fn dialect(&self) -> Dialect {
        match (self.plan.version, self.plan.binding) {
            (Version::V1, _) => Dialect::V1,
            (Version::Legacy, Binding::Rest) => Dialect::LegacyRest,
            (Version::Legacy, _) => Dialect::LegacyRpc,
        }
    }

    /// Whether this binding and version define the method.
    pub fn has(&self, method: Method) -> bool {
        self.is_v1() || method != Method::ListTasks
    }

    /// An agent may think before it answers a message, so a send has an inspection's time.
    pub fn time_for(&self, method: Method) -> Duration {
        let timeout = self.wire.route.network.timeout;
        match self.patience {
            Some(patience) if method.is_send() || method.is_stream() => patience,
            _ if method.is_send() => limits::inspection_time(timeout),
            _ => timeout,
        }
    }

    /// The first reply. A transient fault is retried on request, but never for a send.
    pub async fn call(&self, call: &Call) -> Reply {
        if let Some(refusal) = self.rate_limit.holds_back(call.method) {
            return refusal;
        }
        let retries = if call.method.is_send() { 0 } else { self.wire.route.network.retries as usize };
        let mut tried = 0;
        loop {
            let reply =
                self.exchange(call).next().await.unwrap_or_else(|| Reply::Foreign("an empty stream".to_owned()));
            let pause = match &reply {
                Reply::RateLimited { retry_after } => Some(retry_after.unwrap_or(backoff(tried))),
                Reply::Unreachable(failure) if failure.reason.is_worth_retrying() => Some(backoff(tried)),
                _ => None,
            };
            let Some(pause) = pause.filter(|pause| tried < retries && *pause <= limits::RETRY_PAUSE) else {
                self.rate_limit.note(&reply);
                return reply;
            };
            sleep(pause).await;
            tried += 1;
        }
    }

    /// All replies to a call. Anything but a result is the last.
    pub fn replies(&self, call: &Call) -> BoxStream<'a, Reply> {
        if let Some(refusal) = self.rate_limit.holds_back(call.method) {
            return stream::iter([refusal]).boxed();
        }
        let rate_limit = self.rate_limit.clone();
        self.exchange(call).inspect(move |reply| rate_limit.note(reply)).boxed()
    }

    /// One request, with its replies bounded in time and number.
    fn exchange(&self, call: &Call) -> BoxStream<'a, Reply> {
        let (client, call, budget) = (self.clone(), call.clone(), self.time_for(call.method));
        let turn = self.wire.turn.clone();
        let (started, waited_before) = (Instant::now(), turn.waited());
        let deadline = move || started + budget + (turn.waited() - waited_before);
        let unbounded = stream::once(async move {
            match client.plan.binding {
                Binding::JsonRpc => json_rpc::call(&client, &call).await,
                Binding::Rest => rest::call(&client, &call).await,
                Binding::Grpc => grpc::call(&client, &call).await,
            }
            .unwrap_or_else(|failure| stream::iter([Reply::Unreachable(failure)]).boxed())
        });
        let bounded = stream::unfold(Some((unbounded.flatten().boxed(), 0, deadline)), move |state| async move {
            let (mut replies, count, deadline) = state?;
            let mut next = timeout_at(deadline(), replies.next()).await;
            while next.is_err() && deadline() > Instant::now() {
                next = timeout_at(deadline(), replies.next()).await;
            }
            let cut = |reason, message| Reply::Unreachable(Failure::new(reason, message));
            let reply = match next {
                Err(_) => cut(Reason::Timeout, format!("The call timed out after {} s.", budget.as_secs_f32())),
                Ok(Some(_)) if count == limits::STREAM_EVENTS => {
                    cut(Reason::TooLarge, format!("The stream has more than {count} events."))
                }
                Ok(reply) => reply?,
            };
            let goes_on = matches!(reply, Reply::Result(..));
            Some((reply, goes_on.then_some((replies, count + 1, deadline))))
        });
        bounded.boxed()
    }
}
