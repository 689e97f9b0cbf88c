//! Requests that every agent must refuse, and the versions that it must tell apart.

use super::contact::unknown_task;
use super::run::{Run, expect};
use crate::call::{Call, Method, new_id};
use crate::client::Client;
use crate::reply::FaultType;
use a2a_evidence_core::card::endpoints::Binding;
use a2a_evidence_core::rules::live;

pub async fn check(run: &mut Run<'_>, client: &Client<'_>) {
    let reply = client.call(&Call::on_task(Method::Malformed, &new_id())).await;
    // gRPC libraries report a message that they cannot decode as an internal error.
    let is_undecodable = client.channel.plan.binding == Binding::Grpc && reply.kind() == Some(FaultType::Internal);
    run.record(&live::MALFORMED, expect(&reply, reply.could_be(FaultType::InvalidRequest) || is_undecodable));

    let reply = client.call(&Call::on_task(Method::CancelTask, &new_id())).await;
    let judged = expect(&reply, reply.kind() == Some(FaultType::TaskNotFound));
    run.record(&live::CANCEL_UNKNOWN, judged.after("The task does not exist."));

    if !client.channel.is_v1() {
        return run.skip(&[&live::VERSION, &live::VERSION_DEFAULT, &live::VERSION_PATCH], "This is new in v1.0.");
    }
    let ask_as =
        async |version| client.unjudged(|channel| channel.version_header = version).call(&unknown_task()).await;
    let mut from_the_future = client.clone();
    from_the_future.channel.version_header = Some("99.0");
    let reply = from_the_future.call(&unknown_task()).await;
    let judged = expect(&reply, reply.could_be(FaultType::VersionUnsupported));
    run.record(&live::VERSION, judged.after("A request for version 99.0 was not refused for its version."));

    // Read as 0.3, the request names a version that is not served, or a method that 0.3 lacks.
    let reply = ask_as(None).await;
    let is_read_as_legacy =
        reply.could_be(FaultType::VersionUnsupported) || reply.kind() == Some(FaultType::MethodNotFound);
    run.record(
        &live::VERSION_DEFAULT,
        expect(&reply, is_read_as_legacy).after("A request without a version was not read as 0.3."),
    );

    let reply = ask_as(Some("1.0.0")).await;
    let judged = expect(&reply, !reply.could_be(FaultType::VersionUnsupported) && !reply.is_a_server_error());
    run.record(&live::VERSION_PATCH, judged.after("A request for version 1.0.0 was not read as 1.0."));
}
