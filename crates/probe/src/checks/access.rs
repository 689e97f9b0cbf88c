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
use crate::intruder::{Intruder, with_false_credentials};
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

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, message: Option<&str>) {
    let declared = run.declared;
    if declared.guard == Guard::None {
        return run.skip(
            &[&live::AUTH_ENFORCED, &live::AUTH_VERIFIED, &live::AUTH_HIDES_TASKS],
            "The card lets some callers in without credentials.",
        );
    }
    let nobody = Intruder { how: "without credentials", client: client.anonymous() };
    let impostors = with_false_credentials(client, declared);
    let (mut without, mut with_false) = (Tally::default(), Tally::default());
    for call in guarded_calls(declared, client, message, run.task.as_deref()) {
        // Its own check asks for the extended card without credentials.
        let is_open = match call.method {
            Method::GetExtendedAgentCard => run.has_failed(&live::EXTENDED_PROTECTED),
            _ => without.is_served(&nobody, &call, run.task.as_deref()).await,
        };
        for impostor in impostors.iter().filter(|_| !is_open) {
            if with_false.is_served(impostor, &call, run.task.as_deref()).await {
                break;
            }
        }
    }
    // An intruder may have been let in to start a task, and not to cancel it.
    cancel_what_runs(client).await;
    run.conclude(&live::AUTH_ENFORCED, without.judged("No answer to a request without credentials shows either."));
    let unknown = if impostors.is_empty() {
        "The card names no credential that could be falsified."
    } else {
        "No answer to a false credential shows either."
    };
    run.conclude(&live::AUTH_VERIFIED, with_false.judged(unknown));
    if let Some(task) = run.task.clone().filter(|_| without.served.is_empty()) {
        run.record(&live::AUTH_HIDES_TASKS, hides(&nobody.client, &task).await);
    }
}

/// None of them starts anything, apart from the sends.
fn guarded_calls(declared: &Declared, client: &Client, message: Option<&str>, task: Option<&str>) -> Vec<Call> {
    let sends =
        [Some(Method::SendMessage), declared.streaming.then_some(Method::SendStreamingMessage)].into_iter().flatten();
    let sends = sends.filter_map(|method| {
        Some(Call::send(method, message.filter(|_| declared.guard != Guard::AllButSends)?, false))
    });
    let of_our_task =
        task.map(|task| Call::on_task(Method::GetTask, task)).filter(|_| declared.guard != Guard::AllButSends);
    // Skills are used by sends, so where those can be tried they decide.
    if declared.guard == Guard::EverySkill && message.is_some() {
        return sends.chain(of_our_task).collect();
    }
    let unknown = new_id();
    let mut calls = vec![Call::on_task(Method::GetTask, &unknown), Call::on_task(Method::CancelTask, &unknown)];
    calls.extend(
        client
            .has(Method::ListTasks)
            .then(|| Call::new(Method::ListTasks, json!({"contextId": new_id(), "pageSize": 1}))),
    );
    calls.extend(declared.streaming.then(|| Call::on_task(Method::SubscribeToTask, &unknown)));
    calls.extend(declared.push.then(push::calls_on_an_unknown_task).into_iter().flatten());
    calls.extend(declared.extended_card.then(|| Call::new(Method::GetExtendedAgentCard, json!({}))));
    calls.into_iter().chain(of_our_task).chain(sends).collect()
}

impl Tally {
    async fn is_served(
        &mut self,
        Intruder { how, client }: &Intruder<'_>,
        call: &Call,
        our_task: Option<&str>,
    ) -> bool {
        let reply = client.call(call).await;
        let state =
            if let Reply::Result(answer) = &reply { client.channel.wire_form().state_in(&answer.json()) } else { None };
        // Section 7.6 lets an agent ask for credentials inside a task.
        let is_refused = reply.may_refuse_access()
            || (call.method.is_send() && matches!(state, Some(State::AuthRequired | State::Rejected)));
        // To say that a task is unknown is to serve the request, unless the task is real and is being hidden.
        let has_looked =
            reply.kind() == Some(FaultType::TaskNotFound) && our_task.is_none_or(|task| call.params["id"] != task);
        let is_served = !is_refused && (matches!(reply, Reply::Result(..)) || has_looked);
        self.refused += usize::from(is_refused);
        let name = format!("`{}`", client.channel.name_of(call.method));
        if is_served && self.served.iter().all(|(known, _)| *known != name) {
            self.served.push((name, how));
        }
        if call.method.is_send() {
            cancel_what_runs(client).await;
        }
        is_served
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
