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
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};

#[derive(Clone)]
pub struct Client<'a> {
    /// The interface that is called.
    pub channel: Channel<'a>,
    /// The time for a send, when a person is watching and can stop it.
    pub patience: Option<Duration>,
}

/// How soon a call that waits for a task notices an interruption.
const GLANCE: Duration = Duration::from_millis(50);

impl<'a> Client<'a> {
    pub fn new(plan: Plan, route: &'a Route, target: &Target, access: &'a Access) -> Self {
        let wire = Wire::new(route, target, access, &plan.url);
        Self {
            channel: Channel { wire, plan, version_header: Some("1.0"), ledger: Arc::default(), is_judged: true },
            patience: None,
        }
    }

    /// The same, for requests whose answers are not held to the interface's form.
    pub fn unjudged(&self, change: impl FnOnce(&mut Channel<'a>)) -> Self {
        let mut client = self.clone();
        client.channel.is_judged = false;
        change(&mut client.channel);
        client
    }

    pub fn anonymous(&self) -> Self {
        self.unjudged(|channel| channel.wire = channel.wire.anonymous())
    }

    /// Past a rate limit or an interruption, only what the probe started is still removed.
    fn holds_back(&self, call: &Call) -> Option<Reply> {
        self.channel.ledger.halt().filter(|_| !call.is_cleanup)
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
        if let Some(refusal) = self.holds_back(call) {
            return refusal;
        }
        let retries = if call.method.is_send() { 0 } else { self.channel.wire.route.network.retries as usize };
        let mut tried = 0;
        loop {
            let reply = self
                .exchange(call)
                .next()
                .await
                .unwrap_or_else(|| Reply::foreign("an empty stream").to(&self.channel.name_of(call.method)));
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
                self.channel.ledger.observe(&self.channel, call, &reply);
                return reply;
            };
            sleep(pause).await;
            tried += 1;
        }
    }

    /// All replies to a call. Anything but a result is the last.
    pub fn replies(&self, call: &Call) -> BoxStream<'a, Reply> {
        if let Some(refusal) = self.holds_back(call) {
            return stream::iter([refusal]).boxed();
        }
        let (channel, asked) = (self.channel.clone(), call.clone());
        self.exchange(call).inspect(move |reply| channel.ledger.observe(&channel, &asked, reply)).boxed()
    }

    /// One request, with its replies bounded in time and number.
    fn exchange(&self, call: &Call) -> BoxStream<'a, Reply> {
        let (client, call, budget) = (self.clone(), call.clone(), self.time_for(call.method));
        let turn = self.channel.wire.turn.clone();
        let (started, waited_before) = (Instant::now(), turn.waited());
        let deadline = move || started + budget + (turn.waited() - waited_before);
        let (name, ledger) = (self.channel.name_of(call.method), self.channel.ledger.clone());
        // A send is heard out until it has named its task, so that the task can be cancelled.
        let waits_from_the_start = call.is_a_blocking_send() || call.method == Method::SubscribeToTask;
        let unbounded = stream::once(async move {
            match client.channel.plan.binding {
                Binding::JsonRpc => json_rpc::call(&client.channel, &call).await,
                Binding::Rest => rest::call(&client.channel, &call).await,
                Binding::Grpc => grpc::call(&client.channel, &call).await,
            }
            .unwrap_or_else(|failure| stream::iter([Reply::Unreachable(failure)]).boxed())
        });
        let bounded =
            stream::unfold(Some((unbounded.flatten().boxed(), 0, deadline, ledger)), move |state| async move {
                let (mut replies, count, deadline, ledger) = state?;
                let is_interruptible = ledger.interruption.is_some() && (waits_from_the_start || count > 0);
                let next = loop {
                    let until = if is_interruptible { deadline().min(Instant::now() + GLANCE) } else { deadline() };
                    match timeout_at(until, replies.next()).await {
                        Err(_) if is_interruptible && ledger.is_interrupted() => break Ok(Some(Reply::Interrupted)),
                        Err(_) if deadline() > Instant::now() => {}
                        next => break next,
                    }
                };
                let cut = |reason, message| Reply::Unreachable(Failure::new(reason, message));
                let reply = match next {
                    Err(_) => cut(Reason::Timeout, format!("The call timed out after {} s.", budget.as_secs_f32())),
                    Ok(Some(_)) if count == limits::STREAM_EVENTS => {
                        cut(Reason::TooLarge, format!("The stream has more than {count} events."))
                    }
                    Ok(reply) => reply?,
                };
                let goes_on = matches!(reply, Reply::Result(..));
                Some((reply, goes_on.then_some((replies, count + 1, deadline, ledger))))
            });
        bounded.map(move |reply| reply.to(&name)).boxed()
    }
}
