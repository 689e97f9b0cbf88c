//! One client over all bindings and versions. Calls are named as in v1.0.

use crate::binding::{grpc, json_rpc, rest};
use crate::call::{Call, Method};
use crate::channel::Channel;
use crate::interface::Plan;
use crate::reply::Reply;
use crate::wire::{Access, Wire};
use a2a_evidence_core::card::endpoints::Binding;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_net::{Route, Target, backoff};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};

#[derive(Clone)]
pub struct Client<'a> {
    /// The interface that is called.
    pub channel: Channel<'a>,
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

impl<'a> Client<'a> {
    pub fn new(plan: Plan, route: &'a Route, target: &Target, access: &'a Access) -> Self {
        let wire = Wire::new(route, target, access, &plan.url);
        Self {
            channel: Channel { wire, plan, version_header: "1.0" },
            patience: None,
            rate_limit: RateLimit::default(),
        }
    }

    pub fn anonymous(&self) -> Self {
        Self { channel: Channel { wire: self.channel.wire.anonymous(), ..self.channel.clone() }, ..self.clone() }
    }

    /// Whether this binding and version define the method.
    pub fn has(&self, method: Method) -> bool {
        self.channel.is_v1() || method != Method::ListTasks
    }

    /// An agent may think before it answers a message, so a send has an inspection's time.
    pub fn time_for(&self, method: Method) -> Duration {
        let timeout = self.channel.wire.route.network.timeout;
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
        let retries = if call.method.is_send() { 0 } else { self.channel.wire.route.network.retries as usize };
        let mut tried = 0;
        loop {
            let reply =
                self.exchange(call).next().await.unwrap_or_else(|| Reply::Foreign("an empty stream".to_owned()));
            if let Reply::Unreachable(Failure { reason: Reason::Tls | Reason::Connection, .. }) = reply
                && self.channel.wire.hides_its_certificate
            {
                return Reply::Unauthorized { how: "a refused TLS handshake".to_owned(), misused_code: None };
            }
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
        let turn = self.channel.wire.turn.clone();
        let (started, waited_before) = (Instant::now(), turn.waited());
        let deadline = move || started + budget + (turn.waited() - waited_before);
        let unbounded = stream::once(async move {
            match client.channel.plan.binding {
                Binding::JsonRpc => json_rpc::call(&client.channel, &call).await,
                Binding::Rest => rest::call(&client.channel, &call).await,
                Binding::Grpc => grpc::call(&client.channel, &call).await,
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
