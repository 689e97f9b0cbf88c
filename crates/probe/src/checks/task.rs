//! A real round trip: send, read back, subscribe, and cancel what was started.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, unexpected};
use super::{contact, push};
use crate::call::{Call, Method};
use crate::client::Client;
use crate::model::{Event, State, Task};
use crate::options::Options;
use crate::reply::{Answer, FaultType, Reply};
use a2a_evidence_core::report::Reason;
use a2a_evidence_core::rules::{Rule, live};
use a2a_evidence_core::text::quote;
use serde_json::json;

const NEED_A_TASK: [&Rule; 9] = [
    &live::GET,
    &live::HISTORY,
    &live::PUSH_CREATE,
    &live::PUSH_GET,
    &live::PUSH_LIST,
    &live::PUSH_DELETE,
    &live::SUBSCRIBE,
    &live::CANCEL,
    &live::SAME_TASK,
];

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, text: &str, options: &Options) {
    let reply = client.call(&Call::send(Method::SendMessage, text, false)).await;
    let (judged, task) = match &reply {
        Reply::Result(answer) => match event_in(client, answer) {
            Ok(Event::Task(task)) => {
                (Pass(format!("The agent started a task, in the state {:?}.", task.state)), Ok(task))
            }
            Ok(Event::Message) => {
                (Pass("The agent answered with a message.".into()), Err("The agent answered without a task."))
            }
            other => {
                let started = client.channel.wire_form().task_id(&answer.json());
                abandon(client, started).await;
                (
                    Fail(other.err().unwrap_or("The result is an update, not a task or message.".into())),
                    Err("No valid task was started."),
                )
            }
        },
        _ => (refusal_of_message(&reply), Err("No task was started.")),
    };
    run.record(&live::SEND, judged);
    contact::recheck_authentication(run, "A message", client.channel.wire.has_credentials(), &reply);
    let task = match task {
        Ok(task) => task,
        Err(why) => return run.skip(&NEED_A_TASK, why),
    };

    let read = get(client, &task.id, None).await;
    run.record(&live::GET, read.map_or_else(|judged| judged, |_| Pass("The task was read back.".into())));
    run.record(&live::HISTORY, history(client, &task.id).await);
    push::check(run, client, &task.id, options).await;
    let subscription = if run.declared.streaming && !run.has_failed(&live::STREAMING_PRESENT) {
        subscribe(client, &task.id).await
    } else {
        Skip("The agent has no streaming.".into())
    };
    run.record(&live::SUBSCRIBE, subscription);
    run.record(&live::CANCEL, cancel(client, &task.id).await);
    run.record(&live::SAME_TASK, Skip("No other interface started a task first.".into()));
    run.task = Some(task.id);
}

fn event_in(client: &Client, answer: &Answer) -> Result<Event, String> {
    client.channel.wire_form().event(&answer.json())
}

pub fn refusal_of_message(reply: &Reply) -> Judged {
    match reply.kind() {
        Some(FaultType::ContentTypeUnsupported) => Skip("The agent does not take plain text.".into()),
        _ => unexpected(reply),
    }
}

/// Cancels a task whose checks cannot go on, whatever comes of it.
pub async fn abandon(client: &Client<'_>, task: Option<String>) {
    if let Some(id) = task {
        client.call(&Call::on_task(Method::CancelTask, &id)).await;
    }
}

pub async fn get(client: &Client<'_>, id: &str, history_length: Option<usize>) -> Result<Task, Judged> {
    let mut call = Call::on_task(Method::GetTask, id);
    history_length.into_iter().for_each(|length| call.params["historyLength"] = json!(length));
    as_task(client, &client.call(&call).await, id)
}

fn as_task(client: &Client, reply: &Reply, id: &str) -> Result<Task, Judged> {
    let Reply::Result(answer) = reply else { return Err(unexpected(reply)) };
    match client.channel.wire_form().task(&answer.json()).map_err(Fail)? {
        task if task.id == id => Ok(task),
        other => Err(Fail(format!("The answer is another task, {}.", quote(&other.id)))),
    }
}

async fn history(client: &Client<'_>, id: &str) -> Judged {
    // 0.3 does not say what a length of 0 means.
    for length in if client.channel.is_v1() { 0..=1 } else { 1..=1 } {
        match get(client, id, Some(length)).await {
            Ok(task) if task.history_length <= length => {}
            Ok(task) => {
                return Fail(format!("A `historyLength` of {length} brought {} messages.", task.history_length));
            }
            Err(_) => return Skip("The task could not be read.".into()),
        }
    }
    Pass("The history is no longer than was asked for.".into())
}

async fn subscribe(client: &Client<'_>, id: &str) -> Judged {
    let reply = client.call(&Call::on_task(Method::SubscribeToTask, id)).await;
    match &reply {
        Reply::Result(answer) => match event_in(client, answer) {
            Err(why) => Fail(why),
            Ok(event) if event.task_id().is_some_and(|other| other != id) => {
                Fail("The first event is about another task.".into())
            }
            Ok(event) if client.channel.is_v1() && !matches!(event, Event::Task(_)) => {
                Fail("The first event is not the task.".into())
            }
            Ok(_) => Pass("The stream is about the task.".into()),
        },
        Reply::Unreachable(failure) if failure.reason == Reason::Timeout && !client.channel.is_v1() => {
            Skip("The task had no update in time.".into())
        }
        _ if get(client, id, None).await.is_ok_and(|task| task.state.is_at_rest()) => {
            Skip("The task had come to rest before the subscription.".into())
        }
        _ => unexpected(&reply),
    }
}

async fn cancel(client: &Client<'_>, id: &str) -> Judged {
    let reply = client.call(&Call::on_task(Method::CancelTask, id)).await;
    let is_declined = reply.could_be(FaultType::NotCancelable) || reply.could_be(FaultType::Unsupported);
    match if is_declined { get(client, id, None).await } else { as_task(client, &reply, id) } {
        Ok(task) if task.state == State::Canceled => Pass("The task was cancelled.".into()),
        Ok(task) if task.state.is_terminal() => Pass("The task had already ended.".into()),
        _ if is_declined => Skip(format!("The agent declined, so the task {} may still be running.", quote(id))),
        Ok(_) => Pass("The agent took the request; the task has not ended yet.".into()),
        Err(judged) => judged,
    }
}

/// Looks at the first task that was started through every other interface of its tenant.
pub async fn compare_bindings(runs: &mut [Run<'_>]) {
    let Some(first) = runs.iter().position(|run| run.task.is_some()) else { return };
    let Some((source, id)) = runs[first].client.clone().zip(runs[first].task.clone()) else { return };
    for (_, run) in runs.iter_mut().enumerate().filter(|(index, _)| *index != first) {
        let Some(client) = run.client.clone().filter(|client| client.channel.plan.tenant == source.channel.plan.tenant)
        else {
            continue;
        };
        run.mark = tokio::time::Instant::now();
        // Read before and after, since the task may move on in between.
        let judged = match (get(&source, &id, None).await, get(&client, &id, None).await, get(&source, &id, None).await)
        {
            (Ok(before), Ok(seen), Ok(after))
                if seen.context == before.context && (seen.state == before.state || before.state != after.state) =>
            {
                Pass("A task from the first interface looks the same here.".into())
            }
            (Ok(_), Ok(_), Ok(_)) => Fail("A task from the first interface has another context or state here.".into()),
            (Ok(_), Err(Fail(why)), _)
                if client.channel.wire.has_credentials() == source.channel.wire.has_credentials() =>
            {
                Fail(format!("A task from the first interface cannot be read here. {why}"))
            }
            _ => Skip("The task could not be read through both.".into()),
        };
        run.record(&live::SAME_TASK, judged);
    }
}
