//! Messages that name a context or a task, and the ways of sending one.

use super::listing;
use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, expect, unexpected};
use super::task::{get, started_by};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::model::{Event, State, Task};
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::report::Reason;
use a2a_evidence_core::rules::live;
use serde_json::json;

fn message(text: &str) -> Call {
    Call::send(Method::SendMessage, text, false)
}

/// 0.3 does not say which error refuses such a request.
fn refused(client: &Client, reply: &Reply, proper: FaultType) -> Judged {
    expect(
        reply,
        reply.could_be(proper) || (!client.channel.is_v1() && reply.kind().is_some() && !reply.is_a_server_error()),
    )
}

/// The prober activates no extension of its own accord.
pub fn check_extension(run: &mut Run, client: &Client, first_send: &Reply) {
    let judged = match first_send {
        _ if !run.declared.requires_an_extension => Skip("The card requires no extension.".into()),
        _ if client.channel.wire.papers().headers.keys().any(|name| name.as_str().ends_with("a2a-extensions")) => {
            Skip("Every request names extensions.".into())
        }
        Reply::Result(..) => Fail("The card requires an extension, and a message without it was taken.".into()),
        _ if first_send.could_be(FaultType::ExtensionRequired) => Pass(first_send.describe()),
        _ => Skip(first_send.describe()),
    };
    run.record(&live::EXTENSION_REQUIRED, judged);
}

/// Starts another task in the first one's context, and tries to continue it.
pub async fn check_a_second_task(run: &mut Run<'_>, client: &Client<'_>, text: &str, first: &Task) -> Option<Task> {
    let Ok(Event::Task(second)) = started_by(client, &client.call(&message(text).in_context(&first.context)).await)
    else {
        run.skip(&[&live::TASK_IDS, &live::CONTEXT_MISMATCH], "The agent started no second task.");
        return None;
    };
    let ids = if second.id == first.id {
        Fail("Two messages without a `taskId` got the same task.".into())
    } else {
        Pass("Each task has its own ID.".into())
    };
    run.record(&live::TASK_IDS, ids);
    if !client.channel.is_v1() {
        return Some(second);
    }
    if first.context.is_empty() || second.context != first.context {
        let why = if first.context.is_empty() {
            "A new task has no `contextId`."
        } else {
            "A message in the agent's own context got another one."
        };
        run.record(&live::CONTEXT, Fail(why.into()));
    }
    if second.state.is_terminal() {
        run.record(&live::CONTEXT_MISMATCH, Skip("The task ended too soon to be continued.".into()));
        return Some(second);
    }
    let reply = client.call(&message(text).continuing(&second.id, Some(&new_id()))).await;
    let judged = expect(&reply, reply.kind().is_some() && !reply.is_a_server_error());
    run.record(&live::CONTEXT_MISMATCH, judged.after("A message named a task and another context than the task's."));
    // Only a task that waits for input is sure to take another message.
    if second.state == State::InputRequired
        && let Ok(Event::Task(next)) =
            started_by(client, &client.call(&message(text).continuing(&second.id, None)).await)
        && next.context != second.context
    {
        run.record(&live::CONTEXT, Fail("A message with only a `taskId` got another context than its task's.".into()));
    }
    Some(second)
}

/// The sends that need no task of ours. Returns the task that a blocking one ran to its end.
pub async fn check_without_a_task(run: &mut Run<'_>, client: &Client<'_>, text: &str) -> Option<Task> {
    if !client.channel.is_v1() {
        return None;
    }
    let reply = client.call(&message(text).continuing(&new_id(), None)).await;
    let judged = expect(&reply, reply.kind() == Some(FaultType::TaskNotFound));
    run.record(&live::CONTINUE_UNKNOWN, judged.after("A message named a task that does not exist."));

    let judged = if run.declared.takes_any_media_type {
        Skip("The card takes any media type.".into())
    } else {
        let mut foreign = message(text);
        foreign.params["message"]["parts"] =
            json!([{"raw": "AA==", "mediaType": "application/x-a2a-evidence-unknown"}]);
        refused(client, &client.call(&foreign).await, FaultType::ContentTypeUnsupported)
            .after("A message had a media type that the card does not list.")
    };
    run.record(&live::SEND_MEDIA_TYPE, judged);
    check_a_blocking_send(run, client, text).await
}

/// It is in a context of our own, by which its task can be found if no answer comes.
async fn check_a_blocking_send(run: &mut Run<'_>, client: &Client<'_>, text: &str) -> Option<Task> {
    let (context, blocking) = (new_id(), || Call::send(Method::SendMessage, text, true));
    let mut reply = client.call(&blocking().in_context(&context)).await;
    let is_context_refused = reply.kind().is_some() && !reply.is_a_server_error();
    if is_context_refused {
        reply = client.call(&blocking()).await;
    }
    let is_cut_short = matches!(&reply, Reply::Unreachable(failure) if failure.reason == Reason::Timeout);
    if is_cut_short || matches!(reply, Reply::Interrupted) {
        cancel_all_in(client, &context).await;
    }
    let (judged, answered_context, task) = match started_by(client, &reply) {
        Ok(Event::Task(task)) if task.state.is_at_rest() => {
            (Pass("The answer came once the task was at rest.".into()), Some(task.context.clone()), Some(task))
        }
        Ok(Event::Task(task)) => (
            Fail(format!("A blocking send was answered with a task that is `{}`.", task.state.name())),
            Some(task.context),
            None,
        ),
        Ok(Event::Message { context }) => (Skip("The agent answered without a task.".into()), Some(context), None),
        _ if is_cut_short => (Skip("The task had not ended when the time was up.".into()), None, None),
        _ => (unexpected(&reply), None, None),
    };
    run.record(&live::SEND_BLOCKING, judged);
    let kept = match answered_context {
        _ if run.has_failed(&live::CONTEXT) => return task,
        Some(answered) if !is_context_refused && !answered.is_empty() && answered != context => {
            Fail("The agent neither kept nor refused the client's `contextId`, and made another.".into())
        }
        Some(_) => Pass("Each context was kept, or refused.".into()),
        None => Skip("No answer showed a context.".into()),
    };
    run.record(&live::CONTEXT, kept);
    task
}

async fn cancel_all_in(client: &Client<'_>, context: &str) {
    let Reply::Result(page) =
        client.call(&Call::new(Method::ListTasks, json!({"contextId": context, "pageSize": 1})).as_cleanup()).await
    else {
        return;
    };
    // An agent that ignores the filter lists other people's tasks.
    let page = page.json();
    if let Some(id) = listing::tasks_of(&page)
        .first()
        .filter(|task| task["contextId"] == context)
        .and_then(|task| task["id"].as_str())
    {
        client.call(&Call::on_task(Method::CancelTask, id).as_cleanup()).await;
    }
}

/// A task that has ended takes no message, and cannot be cancelled or followed.
pub async fn check_an_ended_task(
    run: &mut Run<'_>,
    client: &Client<'_>,
    text: &str,
    candidates: impl Iterator<Item = &Task>,
) {
    let mut ended = None;
    for candidate in candidates {
        ended = get(client, &candidate.id, None).await.ok().filter(|task| task.state.is_terminal());
        if ended.is_some() {
            break;
        }
    }
    let Some(task) = ended else { return run.record(&live::ENDED_TASK, Skip("No task was seen to end.".into())) };
    let can_subscribe = client.channel.is_v1() && run.declared.streaming && !run.has_failed(&live::STREAMING_PRESENT);
    let requests = [
        Some((message(text).continuing(&task.id, Some(&task.context)), FaultType::Unsupported)),
        // To cancel twice is allowed.
        (task.state != State::Canceled)
            .then(|| (Call::on_task(Method::CancelTask, &task.id), FaultType::NotCancelable)),
        can_subscribe.then(|| (Call::on_task(Method::SubscribeToTask, &task.id), FaultType::Unsupported)),
    ];
    let mut judged = Pass("Each request on an ended task was refused.".into());
    for (call, proper) in requests.into_iter().flatten() {
        match refused(client, &client.call(&call).await, proper) {
            Fail(why) if !matches!(judged, Fail(_)) => {
                judged = Fail(format!("The task is `{}`. {why}", task.state.name()))
            }
            _ => {}
        }
    }
    run.record(&live::ENDED_TASK, judged);
}
