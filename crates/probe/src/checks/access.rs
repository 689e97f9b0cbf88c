//! Each guarded operation refuses a caller without credentials, and one with false ones.
//!
//! These come last, so that an agent which locks out such callers fails nothing else for it.

use super::declared::{Declared, Guard};
use super::push;
use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::Run;
use super::task::cancel_what_runs;
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::intruder::{Intruder, impostors};
use crate::model::State;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::rules::live;
use serde_json::json;

/// How one kind of intruder has fared.
#[derive(Default)]
struct Tally {
    served: Vec<(String, &'static str)>,
    refused: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reception {
    Served,
    Refused,
    /// A real task was said not to exist.
    Hidden,
    Crashed,
    Unclear,
}

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, message: Option<&str>) {
    let (declared, task) = (run.declared, run.task.clone());
    let (nobody, impostors) = (Intruder::without_credentials(client), impostors(client, declared));
    let (mut without, mut with_false) = (Tally::default(), Tally::default());
    for (call, is_promised) in calls(declared, client, message, task.as_deref()) {
        // What the card leaves open, the agent may still guard. Then it must not take false credentials there.
        if !is_promised && impostors.is_empty() {
            continue;
        }
        let reception = receive(&nobody, &call, task.as_deref()).await;
        if is_promised {
            without.add(client, &call, &nobody, reception);
        }
        let is_shut = matches!(reception, Reception::Refused | Reception::Hidden);
        for impostor in impostors.iter().filter(|_| is_shut || (is_promised && reception != Reception::Served)) {
            let reception = receive(impostor, &call, task.as_deref()).await;
            with_false.add(client, &call, impostor, reception);
            if reception == Reception::Served {
                break;
            }
        }
    }
    // An intruder may have been let in to start a task, and not to cancel it.
    cancel_what_runs(client).await;
    if declared.guard == Guard::None {
        run.skip(
            &[&live::AUTH_ENFORCED, &live::AUTH_HIDES_TASKS],
            "The card lets some callers in without credentials.",
        );
    } else {
        run.conclude(&live::AUTH_ENFORCED, without.judged("No answer to a request without credentials shows either."));
    }
    let unknown = if impostors.is_empty() {
        "The card names no credential that could be falsified."
    } else {
        "No answer to a false credential shows either."
    };
    run.conclude(&live::AUTH_VERIFIED, with_false.judged(unknown));
    if let Some(task) = task.filter(|_| declared.guard != Guard::None && without.served.is_empty()) {
        run.record(&live::AUTH_HIDES_TASKS, hides(&nobody.client, &task).await);
    }
}

/// Each call, and whether the card promises to guard it. None of them starts anything, apart from the sends.
fn calls(declared: &Declared, client: &Client, message: Option<&str>, task: Option<&str>) -> Vec<(Call, bool)> {
    let unknown = new_id();
    let mut calls = vec![Call::on_task(Method::GetTask, &unknown), Call::on_task(Method::CancelTask, &unknown)];
    calls.extend(
        client
            .has(Method::ListTasks)
            .then(|| Call::new(Method::ListTasks, json!({"contextId": new_id(), "pageSize": 1}))),
    );
    calls.extend(declared.streaming.then(|| Call::on_task(Method::SubscribeToTask, &unknown)));
    calls.extend(declared.push.then(push::calls_on_an_unknown_task).into_iter().flatten());
    // Skills are used by sends, so where those can be tried they decide.
    let guards_reads = match declared.guard {
        Guard::EverySkill => message.is_none(),
        guard => guard != Guard::None,
    };
    let mut calls = Vec::from_iter(calls.into_iter().map(|call| (call, guards_reads)));
    // Its own check demands that the extended card is refused without credentials.
    calls.extend(declared.extended_card.then(|| (Call::new(Method::GetExtendedAgentCard, json!({})), false)));

    let guards_work = matches!(declared.guard, Guard::EverySkill | Guard::Everything);
    let on_a_task = [Method::GetTask, Method::CancelTask, Method::SubscribeToTask];
    let work = (on_a_task.into_iter().filter_map(|method| Some(Call::on_task(method, task?)))).chain(
        [Method::SendMessage, Method::SendStreamingMessage]
            .into_iter()
            .filter_map(|method| Some(Call::send(method, message?, false))),
    );
    calls.extend(work.filter(|call| declared.streaming || !call.method.is_stream()).map(|call| (call, guards_work)));
    calls
}

async fn receive(Intruder { client, .. }: &Intruder<'_>, call: &Call, our_task: Option<&str>) -> Reception {
    let reply = client.call(call).await;
    if call.method.is_send() {
        cancel_what_runs(client).await;
    }
    let is_about_our_task = our_task.is_some_and(|task| call.params["id"] == task);
    match &reply {
        _ if reply.may_refuse_access() => Reception::Refused,
        Reply::Result(answer) => match client.channel.wire_form().state_in(&answer.json()) {
            // Section 7.6 lets an agent ask for credentials inside a task.
            Some(State::AuthRequired | State::Rejected) if call.method.is_send() => Reception::Refused,
            _ => Reception::Served,
        },
        _ if reply.is_a_server_error() => Reception::Crashed,
        _ => match reply.kind() {
            Some(FaultType::TaskNotFound) if is_about_our_task => Reception::Hidden,
            // To say that a task is unknown, or has ended, is to serve the request.
            Some(FaultType::TaskNotFound) => Reception::Served,
            Some(FaultType::NotCancelable) if is_about_our_task => Reception::Served,
            _ => Reception::Unclear,
        },
    }
}

impl Tally {
    fn add(&mut self, client: &Client, call: &Call, Intruder { how, .. }: &Intruder, reception: Reception) {
        let (name, ledger) = (format!("`{}`", client.channel.name_of(call.method)), &client.channel.ledger);
        match reception {
            Reception::Served if self.served.iter().all(|(known, _)| *known != name) => self.served.push((name, how)),
            Reception::Refused => self.refused += 1,
            Reception::Crashed if ledger.server_errors().get(&call.method) == Some(&None) => ledger.note(
                &live::ERROR_STATUS,
                Some(format!("{name} works, but {how} it gets a server error in place of a refusal.")),
            ),
            _ => {}
        }
    }

    fn judged(&self, unknown: &str) -> Judged {
        let names = Vec::from_iter(self.served.iter().map(|(name, _)| name.as_str())).join(", ");
        match (&self.served[..], self.refused) {
            ([(_, how)], _) => Fail(format!("{names} was served {how}.")),
            ([(_, how), ..], _) => Fail(format!("{names} were served {how}.")),
            ([], 0) => Skip(unknown.to_owned()),
            ([], refused) => Pass(format!("All {refused} requests were refused.")),
        }
    }
}

async fn hides(nobody: &Client<'_>, task: &str) -> Judged {
    let answer = async |id: &str| match nobody.call(&Call::on_task(Method::GetTask, id)).await {
        Reply::Unauthorized { how, .. } => Some(how.replace(id, "ID")),
        Reply::Error(fault) => Some(format!("the error {}", fault.code)),
        _ => None,
    };
    match answer(task).await.zip(answer(&new_id()).await) {
        Some((real, unknown)) if real == unknown => Pass("A real task and an unknown one get the same answer.".into()),
        Some((real, unknown)) => {
            Fail(format!("Without credentials, a real task gets {real}, and an unknown one {unknown}."))
        }
        None => Skip("The task was not refused to a caller without credentials.".into()),
    }
}
