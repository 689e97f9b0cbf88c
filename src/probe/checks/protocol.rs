//! Requests that every agent must refuse, and the one listing that it must serve.

use super::contact::{recheck_authentication, unknown_task};
use super::{Fail, Judged, Pass, Run, expect, unexpected};
use crate::probe::client::{Call, Client, Method, new_id};
use crate::probe::interface::Binding;
use crate::probe::reply::{Kind, Reply};
use crate::rules::live;
use serde_json::{Value, json};

pub async fn check(run: &mut Run<'_>, client: &Client<'_>) {
    let reply = client.call(&Call::on_task(Method::Malformed, &new_id())).await;
    // gRPC libraries report a message that they cannot decode as an internal error.
    let is_undecodable = client.plan.binding == Binding::Grpc && reply.kind() == Some(Kind::Other);
    run.record(&live::MALFORMED, expect(&reply, reply.could_be(Kind::InvalidRequest) || is_undecodable));

    if !client.has(Method::ListTasks) {
        return run.skip(&[&live::VERSION, &live::LIST], "This is new in v1.0.");
    }
    let reply = Client { version_header: "99.0", ..client.clone() }.call(&unknown_task()).await;
    run.record(&live::VERSION, expect(&reply, reply.could_be(Kind::VersionUnsupported)));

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
    let is_page = client.plan.binding == Binding::Grpc
        || ["tasks", "nextPageToken", "pageSize"].iter().any(|name| page.get(name).is_some());
    match page["tasks"].as_array().map_or(0, Vec::len) {
        _ if !is_page || !(page["tasks"].is_array() || page["tasks"].is_null()) => {
            Fail("The result is not a page of tasks.".into())
        }
        0 => Pass("The page is empty, as it should be.".into()),
        _ => Fail("The page has tasks of other contexts than the one that was asked for.".into()),
    }
}
