//! A push notification really arrives, with its credentials and in its form.

use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::Run;
use super::task::{cancel_what_runs, started_by};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::listener::{Listener, Notification};
use crate::messages;
use crate::model::{Event, WireForm};
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::rules::live;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::timeout;

/// Then the task is cancelled, which is an update too.
const FIRST_WAIT: Duration = Duration::from_secs(1);

pub async fn check(run: &mut Run<'_>, client: &Client<'_>, text: &str, listener: Option<&Listener>) {
    let checks = [&live::PUSH_DELIVERY, &live::PUSH_AUTHENTICATION];
    if !run.declared.push || run.has_failed(&live::PUSH_PRESENT) {
        return run.skip(&checks, "The agent has no push notifications.");
    }
    let Some(listener) = listener else { return run.skip(&checks, Advice::GiveListener.phrase()) };
    let ((url, mut arrival), token) = (listener.expect(), new_id());
    let mut send = Call::send(Method::SendMessage, text, false);
    send.params["configuration"]["taskPushNotificationConfig"] =
        json!({"id": new_id(), "url": url, "authentication": {"scheme": "Bearer", "credentials": token}});
    let reply = client.call(&send).await;
    let Ok(Event::Task(task)) = started_by(client, &reply) else {
        return run.skip(&checks, &format!("No task with that webhook was started. {}", reply.describe()));
    };
    let mut arrived = timeout(FIRST_WAIT, &mut arrival).await;
    if arrived.is_err() && client.channel.ledger.halt().is_none() {
        cancel_what_runs(client).await;
        arrived = timeout(client.time_for(Method::GetTask), arrival).await;
    }
    let Ok(Ok(notification)) = arrived else {
        run.record(
            &live::PUSH_DELIVERY,
            Fail("No notification arrived. Check that the agent can reach the listener.".into()),
        );
        return run.record(&live::PUSH_AUTHENTICATION, Skip("No notification arrived.".into()));
    };
    run.record(&live::PUSH_DELIVERY, judge_payload(client, &notification, &task.id));
    let is_authenticated =
        notification.authorization.is_some_and(|value| value.eq_ignore_ascii_case(&format!("Bearer {token}")));
    let judged = match is_authenticated {
        true => Pass("The notification has the configured credentials.".into()),
        false if !client.channel.is_v1() => Skip("0.3 does not say how the credentials are sent.".into()),
        false => Fail("The notification has no `Authorization` header with the configured credentials.".into()),
    };
    run.record(&live::PUSH_AUTHENTICATION, judged);
}

fn judge_payload(client: &Client, notification: &Notification, task: &str) -> Judged {
    // 0.3 does not define the payload.
    let Some(body) = notification.body.as_ref().filter(|_| client.channel.is_v1()) else {
        return Pass("A notification arrived.".into());
    };
    let payload: Value = serde_json::from_slice(body).unwrap_or_default();
    let found = messages::judge(&payload, messages::EVENT, WireForm::V1, false);
    match found.unreadable.or(found.nonconforming) {
        Some(departure) => Fail(format!("In the notification, {departure}.")),
        None if WireForm::V1.task_id(&payload).is_some_and(|id| id != task) => {
            Fail("The notification is about another task.".into())
        }
        None => Pass("A notification about the task arrived.".into()),
    }
}
