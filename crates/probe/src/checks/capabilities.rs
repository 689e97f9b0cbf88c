//! Declared capabilities are there, and undeclared ones are refused. No task is started.

use super::push;
use super::run::Judged::{self, Fail, Pass, Skip};
use super::run::{Run, expect, unexpected};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::limits;
use a2a_evidence_core::rules::live;
use serde_json::json;

pub async fn check(run: &mut Run<'_>, client: &Client<'_>) {
    let reply = client.call(&Call::on_task(Method::SubscribeToTask, &new_id())).await;
    match run.declared.streaming {
        true if !client.channel.is_v1() && lacks_the_method(&reply) => {
            run.record(&live::STREAMING_PRESENT, Skip(format!("0.3 makes this method optional. {}", reply.describe())));
        }
        true => run.record(&live::STREAMING_PRESENT, present(&reply)),
        false => run.record(&live::STREAMING_REFUSED, refused(client, &reply, FaultType::Unsupported)),
    }

    let calls = push::calls_on_an_unknown_task();
    let reply = client.call(&calls[0]).await;
    if run.declared.push {
        run.record(&live::PUSH_PRESENT, present(&reply));
    } else {
        let mut judged = refused(client, &reply, FaultType::PushUnsupported);
        for call in calls[1..].iter().filter(|_| client.channel.is_v1()) {
            if matches!(judged, Pass(_)) {
                judged = refused(client, &client.call(call).await, FaultType::PushUnsupported);
            }
        }
        run.record(&live::PUSH_REFUSED, judged);
    }

    check_extended_card(run, client).await;
    check_extended_card_is_protected(run, client).await;
}

/// Asked about an unknown task, only an agent that has the method can say that the task is unknown.
fn present(reply: &Reply) -> Judged {
    match reply.kind() {
        Some(FaultType::TaskNotFound) => Pass(reply.describe()),
        _ if lacks_the_method(reply) || matches!(reply, Reply::Foreign { .. }) => Fail(reply.describe()),
        _ => Skip(format!("The answer shows neither that it is there nor that it is not. {}", reply.describe())),
    }
}

pub fn lacks_the_method(reply: &Reply) -> bool {
    matches!(
        reply.kind(),
        Some(FaultType::Unsupported | FaultType::PushUnsupported | FaultType::MethodNotFound | FaultType::Refused)
    )
}

/// 0.3 does not say which error refuses a capability.
fn refused(client: &Client, reply: &Reply, proper: FaultType) -> Judged {
    expect(reply, reply.could_be(proper) || (!client.channel.is_v1() && matches!(reply, Reply::Error(_))))
}

async fn check_extended_card(run: &mut Run<'_>, client: &Client<'_>) {
    let call = Call::new(Method::GetExtendedAgentCard, json!({}));
    let reply = client.call(&call).await;
    if run.declared.extended_card {
        let judged = match &reply {
            Reply::Result(answer) if answer.text.len() > limits::DOCUMENT_BYTES => {
                Fail("The extended card is past the size limit.".into())
            }
            Reply::Result(answer) => {
                run.extended_card = Some(answer.text.clone().into_bytes());
                Pass("The agent gave an extended card.".into())
            }
            _ if run.interface.version == "0.2" && reply.kind() == Some(FaultType::MethodNotFound) => {
                Skip("A2A 0.2 has no method for the extended card.".into())
            }
            _ => unexpected(&reply),
        };
        run.record(&live::EXTENDED_PRESENT, judged);
    } else {
        let given = matches!(reply, Reply::Result(..)).then(|| Fail("The agent gave an extended card.".into()));
        run.record(&live::EXTENDED_REFUSED, given.unwrap_or_else(|| refused(client, &reply, FaultType::Unsupported)));
    }
}

pub async fn check_extended_card_is_protected(run: &mut Run<'_>, client: &Client<'_>) {
    let anonymous = client.anonymous().call(&Call::new(Method::GetExtendedAgentCard, json!({}))).await;
    let judged = match &anonymous {
        Reply::Result(card) if card.json()["skills"].is_array() => {
            Fail("A request without credentials was given the extended card.".into())
        }
        Reply::Unauthorized { .. } if run.declared.extended_card => Pass(anonymous.describe()),
        _ => Skip("No extended card was seen.".into()),
    };
    run.record(&live::EXTENDED_PROTECTED, judged);
}
