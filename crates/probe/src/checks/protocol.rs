//! Requests that every agent must refuse, and the one listing that it must serve.

use super::contact::{recheck_authentication, unknown_task};
use super::run::Judged::{self, Fail, Pass};
use super::run::{Run, expect, unexpected};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::reply::{FaultType, Reply};
use a2a_evidence_core::card::endpoints::Binding;
use a2a_evidence_core::rules::live;
use serde_json::{Value, json};

pub async fn check(run: &mut Run<'_>, client: &Client<'_>) {
    let reply = client.call(&Call::on_task(Method::Malformed, &new_id())).await;
    // gRPC libraries report a message that they cannot decode as an internal error.
    let is_undecodable = client.channel.plan.binding == Binding::Grpc && reply.kind() == Some(FaultType::Other);
    run.record(&live::MALFORMED, expect(&reply, reply.could_be(FaultType::InvalidRequest) || is_undecodable));

    if !client.has(Method::ListTasks) {
        return run.skip(&[&live::VERSION, &live::LIST], "This is new in v1.0.");
    }
    let mut from_the_future = client.clone();
    from_the_future.channel.version_header = "99.0";
    let reply = from_the_future.call(&unknown_task()).await;
    run.record(&live::VERSION, expect(&reply, reply.could_be(FaultType::VersionUnsupported)));

    // A context of our own, so that no one else's task is read.
    let list = Call::new(Method::ListTasks, json!({"contextId": new_id(), "pageSize": 1}));
    let reply = client.call(&list).await;
    run.record(
        &live::LIST,
        if let Reply::Result(page) = &reply { check_page(client, &page.json()) } else { unexpected(&reply) },
    );
    if run.declared.requires_credentials {
        recheck_authentication(run, "A request to list tasks", false, &client.anonymous().call(&list).await);
    }
}

fn check_page(client: &Client, page: &Value) -> Judged {
    // ProtoJSON leaves out an empty list, but a page always has its size.
    let is_page = client.channel.plan.binding == Binding::Grpc
        || ["tasks", "nextPageToken", "pageSize"].iter().any(|name| page.get(name).is_some());
    match page["tasks"].as_array().map_or(0, Vec::len) {
        _ if !is_page || !(page["tasks"].is_array() || page["tasks"].is_null()) => {
            Fail("The result is not a page of tasks.".into())
        }
        0 => Pass("The page is empty, as it should be.".into()),
        _ => Fail("The page has tasks of other contexts than the one that was asked for.".into()),
    }
}
