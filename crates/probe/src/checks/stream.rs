//! A streamed reply: the order of its events, and its end.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, expect};
use super::task::{get, refusal_of_message};
use crate::call::{Call, Method};
use crate::client::Client;
use crate::model::{Event, State};
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::report::Reason;
use a2a_evidence_core::rules::live;
use futures_util::StreamExt;
use std::time::Duration;
use tokio::time::timeout;

/// How long a stream may stay open after its last event.
pub const LINGER: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Seen {
    events: usize,
    task: Option<String>,
    context: String,
    state: Option<State>,
    is_lone_message: bool,
}

impl Seen {
    fn is_over(&self) -> bool {
        self.is_lone_message || self.state.is_some_and(State::is_terminal)
    }

    fn add(&mut self, event: &Event, is_v1: bool) -> Result<(), String> {
        let (is_first, was_over) = (self.events == 0, self.is_over());
        let is_foreign = self.task.is_some() && event.task_id().is_some_and(|id| Some(id) != self.task.as_deref());
        self.events += 1;
        self.task = self.task.take().or(event.task_id().map(str::to_owned));
        if is_first {
            event.context().clone_into(&mut self.context);
        }
        let is_elsewhere = !self.context.is_empty() && !["", &self.context].contains(&event.context());
        match event {
            // Section 11.7 allows a last copy of the task. One that ended at once may still get its update.
            _ if was_over && !is_foreign && self.state.is_some() && self.state == event.state() => {}
            _ if was_over => return Err("An event follows the stream's last one.".into()),
            _ if is_foreign => return Err("An event is about another task.".into()),
            Event::Status { .. } | Event::Artifact { .. } if is_first && is_v1 => {
                return Err("The stream starts with an update, not with its task.".into());
            }
            Event::Message { .. } if !is_first && is_v1 => return Err("A message comes inside a task's stream.".into()),
            Event::Message { .. } => self.is_lone_message = is_first,
            _ if is_elsewhere => return Err("An event names another context than its task's.".into()),
            _ => self.state = event.state().or(self.state),
        }
        Ok(())
    }
}

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, text: &str) {
    if !run.declared.streaming {
        if client.channel.is_v1() && !run.has_failed(&live::STREAMING_REFUSED) {
            let reply = client.call(&Call::send(Method::SendStreamingMessage, text, true)).await;
            if let failure @ Fail(_) = expect(&reply, reply.could_be(FaultType::Unsupported)) {
                run.record(&live::STREAMING_REFUSED, failure);
            }
        }
        return run.skip(&[&live::STREAM_ORDER, &live::STREAM_END], "The card does not declare streaming.");
    }
    let mut seen = Seen::default();
    let (order, end) = follow(client, text, &mut seen).await;
    run.record(&live::STREAM_ORDER, order.unwrap_or_else(|| Pass(format!("The {} events are in order.", seen.events))));
    run.record(&live::STREAM_END, end);
}

/// What is wrong with the order, if anything, and how the stream ended.
async fn follow(client: &Client<'_>, text: &str, seen: &mut Seen) -> (Option<Judged>, Judged) {
    let mut replies = client.replies(&Call::send(Method::SendStreamingMessage, text, true));
    let broken = |order| (Some(order), Skip("The stream was not followed to its end.".into()));
    loop {
        let is_at_rest = seen.is_over() || seen.state.is_some_and(State::is_at_rest);
        let next = if is_at_rest { timeout(LINGER, replies.next()).await.ok() } else { Some(replies.next().await) };
        let end = match next {
            Some(Some(Reply::Result(answer))) => {
                let value = answer.json();
                match client
                    .channel
                    .wire_form()
                    .event(&value)
                    .and_then(|event| seen.add(&event, client.channel.is_v1()))
                {
                    Ok(()) => continue,
                    Err(why) => return broken(Fail(why)),
                }
            }
            Some(None) if seen.events == 0 => return broken(Fail("The stream closed without an event.".into())),
            Some(Some(reply)) if seen.events == 0 => return broken(refusal_of_message(&reply)),
            Some(None) if is_at_rest => Pass("The stream closed after its last event.".into()),
            Some(None) => Fail("The stream closed while the task was still running.".into()),
            Some(Some(Reply::Unreachable(failure))) if failure.reason == Reason::Timeout => {
                still_open(client, seen).await
            }
            None => still_open(client, seen).await,
            Some(Some(reply)) => Fail(reply.describe()),
        };
        return (None, end);
    }
}

/// A slow task is no fault, and neither is a stream that waits for credentials or input.
async fn still_open(client: &Client<'_>, seen: &Seen) -> Judged {
    let has_ended = match &seen.task {
        Some(id) if !seen.is_over() => get(client, id, None).await.is_ok_and(|task| task.state.is_terminal()),
        _ => true,
    };
    if has_ended {
        Fail("The stream stayed open after the task had ended.".into())
    } else {
        Skip("The task had not ended when the time was up.".into())
    }
}
