//! A real round trip: send, read back, follow, and cancel what was started.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, unexpected};
use super::{contact, listing, push, subscribers, turns};
use crate::call::{Call, Method};
use crate::client::Client;
use crate::ledger::Fate;
use crate::model::{Event, State, Task};
use crate::options::Options;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::rules::live;
use a2a_evidence_core::text::quote;
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

/// An agent that takes this much longer over a send than over a read has waited for its task.
const WAITING: Duration = Duration::from_millis(500);

/// Returns why any check that is left could not be made.
pub async fn check(run: &mut Run<'_>, client: &Client<'_>, text: &str, options: &Options) -> &'static str {
    let started = Instant::now();
    let reply = client.call(&Call::send(Method::SendMessage, text, false)).await;
    let (sent, send_time) = (started_by(client, &reply), started.elapsed());
    contact::recheck_admission(run, client, &reply);
    turns::check_extension(run, client, &reply);
    let first = match sent {
        Ok(Event::Task(task)) => task,
        Ok(_) => {
            run.record(&live::SEND, Pass("The agent answered with a message.".into()));
            turns::check_without_a_task(run, client, text).await;
            return "The agent answered without a task.";
        }
        Err(_) if run.declared.takes_text && reply.kind() == Some(FaultType::ContentTypeUnsupported) => {
            run.record(&live::SEND, Fail(format!("The card lists plain text as an input. {}", reply.describe())));
            return "No task was started.";
        }
        Err(judged) => {
            run.record(&live::SEND, judged);
            return "No task was started.";
        }
    };
    run.record(&live::SEND, Pass(format!("The agent started a task, in the state `{}`.", first.state.name())));
    run.task = Some(first.id.clone());

    let started = Instant::now();
    let read = get(client, &first.id, None).await;
    run.record(&live::SEND_IMMEDIATE, is_immediate(client, &first, send_time.saturating_sub(2 * started.elapsed())));
    run.record(&live::GET, read.map_or_else(|judged| judged, |_| Pass("The task was read back.".into())));
    push::check(run, client, &first.id, options).await;
    subscribers::check(run, client, &first.id).await;
    run.record(&live::HISTORY, history(client, &first.id).await);

    let second = turns::check_a_second_task(run, client, text, &first).await;
    run.record(&live::CANCEL, cancel(client, &second.as_ref().unwrap_or(&first).id).await);
    cancel_what_runs(client).await;
    let ended = turns::check_without_a_task(run, client, text).await;
    turns::check_an_ended_task(run, client, text, ended.iter().chain([&first]).chain(&second)).await;
    if client.channel.is_v1() {
        let neighbours = Vec::from_iter(
            [&first]
                .into_iter()
                .chain(second.iter().filter(|task| task.context == first.context && task.id != first.id)),
        );
        listing::check_pages(run, client, &neighbours).await;
    }
    run.record(&live::SAME_TASK, Skip("No other interface started a task first.".into()));
    "This is new in v1.0."
}

/// The task or message that a send brought.
pub fn started_by(client: &Client, reply: &Reply) -> Result<Event, Judged> {
    let Reply::Result(answer) = reply else { return Err(refusal_of_message(reply)) };
    match client.channel.wire_form().event(&answer.json()).map_err(Fail)? {
        event @ (Event::Task(_) | Event::Message { .. }) => Ok(event),
        _ => Err(Fail("The result is an update, not a task or message.".into())),
    }
}

pub fn refusal_of_message(reply: &Reply) -> Judged {
    match reply.kind() {
        Some(FaultType::ContentTypeUnsupported) => Skip("The agent does not take plain text.".into()),
        _ => unexpected(reply),
    }
}

fn is_immediate(client: &Client, task: &Task, extra_time: Duration) -> Judged {
    match task.state.is_terminal() {
        _ if !client.channel.is_v1() => Skip("This is new in v1.0.".into()),
        false => Pass("The answer came before the task had ended.".into()),
        true if extra_time < WAITING => Skip("The task ended too soon to tell.".into()),
        true => Fail("With `returnImmediately`, the agent answered only once the task had ended.".into()),
    }
}

/// Cancels each task that a send has started and that is not known to have ended, whatever comes of it.
pub async fn cancel_what_runs(client: &Client<'_>) {
    for id in client.channel.ledger.tasks(Fate::Running) {
        client.call(&Call::on_task(Method::CancelTask, &id).as_cleanup()).await;
    }
}

/// Someone must be able to find the tasks that the probe could not stop.
pub fn name_what_is_left(run: &mut Run) {
    let left = [Fate::Running, Fate::Kept].into_iter().flat_map(|fate| run.ledger.tasks(fate));
    let names = Vec::from_iter(left.map(|id| quote(&id))).join(", ");
    if !names.is_empty() {
        run.remark(&live::CANCEL, &format!("These tasks could not be cancelled, and may still be running: {names}."));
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
