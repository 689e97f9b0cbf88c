//! Subscribers to one running task: each starts with that task, and all see the same until it ends.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, unexpected};
use super::stream::LINGER;
use super::task::get;
use crate::call::{Call, Method};
use crate::client::Client;
use crate::model::{Event, State};
use crate::reply::Reply;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::report::Reason;
use a2a_evidence_core::rules::live;
use futures_util::StreamExt;
use futures_util::future::{Either, join, select};
use futures_util::stream::BoxStream;
use std::pin::pin;
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// How long the task may run by itself, before it is cancelled so that its streams end.
const WATCH: Duration = Duration::from_secs(1);

type Replies<'a> = BoxStream<'a, Reply>;

/// What one subscriber saw after the task itself.
#[derive(Default)]
struct Followed {
    /// A digest of each update.
    updates: Vec<String>,
    state: Option<State>,
    has_closed: bool,
}

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, id: &str) {
    if !run.declared.streaming || run.has_failed(&live::STREAMING_PRESENT) {
        return run.skip(&[&live::SUBSCRIBE, &live::SUBSCRIBERS], "The agent has no streaming.");
    }
    let first = match subscribe(client, id).await {
        Ok(stream) => stream,
        Err(judged) => {
            run.record(&live::SUBSCRIBE, judged);
            return run.record(&live::SUBSCRIBERS, Skip("No subscription was opened.".into()));
        }
    };
    run.record(&live::SUBSCRIBE, Pass("The stream is about the task.".into()));
    if client.channel.is_v1() {
        run.record(&live::SUBSCRIBERS, compare(client, id, first).await.unwrap_or_else(|judged| judged));
    }
}

/// The events after the first.
async fn subscribe<'a>(client: &Client<'a>, id: &str) -> Result<Replies<'a>, Judged> {
    let (first, rest) = client.replies(&Call::on_task(Method::SubscribeToTask, id)).into_future().await;
    let (reply, is_v1) =
        (first.unwrap_or_else(|| Reply::foreign("a subscription with an empty stream")), client.channel.is_v1());
    Err(match &reply {
        Reply::Result(answer) => match client.channel.wire_form().event(&answer.json()).map_err(Fail)? {
            event if event.task_id().is_some_and(|other| other != id) => {
                Fail("The first event is about another task.".into())
            }
            event if is_v1 && !matches!(event, Event::Task(_)) => Fail("The first event is not the task.".into()),
            _ => return Ok(rest),
        },
        Reply::Unreachable(failure) if failure.reason == Reason::Timeout && !is_v1 => {
            Skip("The task had no update in time.".into())
        }
        _ if !is_v1 && super::capabilities::lacks_the_method(&reply) => {
            Skip(format!("0.3 makes this method optional. {}", reply.describe()))
        }
        _ if get(client, id, None).await.is_ok_and(|task| task.state.is_at_rest()) => {
            Skip("The task had come to rest before the subscription.".into())
        }
        _ => unexpected(&reply),
    })
}

async fn compare<'a>(client: &Client<'a>, id: &str, first: Replies<'a>) -> Result<Judged, Judged> {
    let second = subscribe(client, id).await?;
    // The third leaves at once, which must not disturb the others.
    drop(subscribe(client, id).await);
    let following = pin!(join(follow(client, first), follow(client, second)));
    let (one, other) = match select(following, pin!(sleep(WATCH))).await {
        Either::Left((followed, _)) => followed,
        Either::Right((_, following)) => join(following, client.call(&Call::on_task(Method::CancelTask, id))).await.0,
    };
    let is_at_rest = |followed: &Followed| followed.state.is_some_and(State::is_at_rest);
    let has_ended = |followed: &Followed| followed.state.is_some_and(State::is_terminal);
    if !is_at_rest(&one) && !is_at_rest(&other) {
        return Ok(match get(client, id, None).await {
            Ok(task) if task.state.is_terminal() => Fail("The task ended, and its subscribers were not told.".into()),
            _ => Skip("The task had not ended when the time was up.".into()),
        });
    }
    // The later one has missed what came before it.
    Ok(if one.state != other.state || !one.updates.ends_with(&other.updates) {
        Fail("Two subscribers to one task got different events.".into())
    } else if has_ended(&one) && !(one.has_closed && other.has_closed) {
        Fail("A subscription stayed open after the task had ended.".into())
    } else {
        Pass("Two subscribers got the same events, though a third left.".into())
    })
}

async fn follow(client: &Client<'_>, mut replies: Replies<'_>) -> Followed {
    let mut followed = Followed::default();
    loop {
        let is_at_rest = followed.state.is_some_and(State::is_at_rest);
        let next = if is_at_rest { timeout(LINGER, replies.next()).await.ok() } else { Some(replies.next().await) };
        let Some(Some(Reply::Result(answer))) = next else {
            return Followed { has_closed: matches!(next, Some(None)), ..followed };
        };
        let value = answer.json();
        let Ok(event) = client.channel.wire_form().event(&value) else { continue };
        followed.state = event.state().or(followed.state);
        followed.updates.extend((!matches!(event, Event::Task(_))).then(|| sha256_hex(value.to_string().as_bytes())));
    }
}
