//! What the probe leaves alone, cleans up and will not take.

use super::*;
use std::process::Stdio;

/// The agent's tasks that have not ended.
fn running_tasks(server: &Server) -> Vec<Value> {
    let read = |number| {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": format!("task-{number}")}});
        let headers = [("authorization", format!("Bearer {TOKEN}")), ("a2a-version", "1.0".to_owned())];
        let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
        server
            .answer(&Request { path: "/second".to_owned(), headers, body: call.to_string().into() })
            .get("result")
            .cloned()
    };
    let tasks = Vec::from_iter((0..).map_while(read));
    assert!(!tasks.is_empty());
    let has_ended = |task: &Value| {
        ["TASK_STATE_COMPLETED", "TASK_STATE_CANCELED"].map(Value::from).contains(&task["status"]["state"])
    };
    tasks.into_iter().filter(|task| !has_ended(task)).collect()
}

#[test]
fn whatever_is_started_is_cancelled() {
    for fault in
        ["none", "an unknown state", "none, but slow", "a stream that stops early", "an open send", "send-media-type"]
    {
        let server = agent(fault);
        let outcome = probe_fully(&server).flags("--message marée").json();
        assert_eq!(running_tasks(&server), Vec::<Value>::new(), "{fault}");
        assert_eq!(checks(&outcome, "fail").is_empty(), fault.starts_with("none"), "{fault}");
        assert!(server.requests().iter().any(|request| String::from_utf8_lossy(&request.body).contains("marée")));
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_what_was_started() {
    let server = agent("none, but slow");
    let mut run = probe(&server).flags("--send --format json");
    let child = run.command.stdout(Stdio::piped()).spawn().unwrap();
    let is_blocking = |request: &&Request| {
        let call: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        call["method"] == "SendMessage" && call["params"]["configuration"]["returnImmediately"] != true
    };
    while server.requests().iter().filter(is_blocking).count() < 2 {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["probe"]["outcome"]), (Some(3), &json!("interrupted")));
    assert_eq!(running_tasks(&server), Vec::<Value>::new());
}

#[test]
fn past_a_rate_limit_only_the_cleanup_is_sent_and_earlier_failures_stand() {
    let unlimited = agent("unknown-task");
    probe(&unlimited).flags("--send").json();
    let first_interface = |server: &Server| {
        let calls = server.requests().into_iter().filter(|request| request.path == "/rpc");
        Vec::from_iter(
            calls.map(|request| serde_json::from_slice::<Value>(&request.body).unwrap_or_default()["method"].take()),
        )
    };
    let allowed = first_interface(&unlimited).iter().position(|method| method == "SendMessage").unwrap() + 1;
    let server = rationed_agent("unknown-task", move |call| call < allowed);
    probe(&server).flags("--send").json().exits(1).finds("probe-unknown-task", "high");
    assert_eq!(first_interface(&server)[allowed..], ["GetTask", "CancelTask"]);
}

#[test]
fn without_send_no_task_is_started() {
    let server = agent("none");
    let outcome = probe(&server).json().exits(0).does_not_find("extended-card-fails");
    assert!(!methods(&server).iter().any(|method| method.starts_with("Send")));
    assert!(checks(&outcome, "skip").contains("send"));
    assert_eq!(
        json!([coverage(&outcome)["SendMessage"], coverage(&outcome)["GetTask"]]),
        json!(["untested", "partial"])
    );
    probe(&server).flags("--message hello").gets_refused("--send");
}

#[test]
fn replies_and_streams_are_bounded() {
    probe(&agent("a flood of values"))
        .flags("--send")
        .json()
        .finds("probe-send", "high")
        .says("more than 100000 JSON values");
    probe(&agent("a flood of events"))
        .flags("--send")
        .json()
        .finds("probe-stream-termination", "medium")
        .says("more than 10000 events");
    probe(&agent("a flood of bytes"))
        .flags("--send")
        .json()
        .finds("probe-stream-termination", "medium")
        .says("8192 KiB");
}

#[test]
fn a_send_is_never_retried() {
    let server = agent("a busy agent");
    probe(&server).flags("--send --retries 3").json().exits(1);
    let is_ours = |request: &&Request| request.headers.get("authorization").is_some_and(|value| value.ends_with(TOKEN));
    let is_a_send = |request: &&Request| String::from_utf8_lossy(&request.body).contains("\"SendMessage\"");
    assert_eq!(server.requests().iter().filter(is_ours).filter(is_a_send).count(), 2);

    let server = advertising("JSONRPC", "1.0");
    server.reply("/rpc", Reply::status(503));
    Run::new("probe --retries 1").args([server.url("")]).trusting().json().finds("probe-working", "high");
    assert_eq!(methods(&server), ["GetTask", "GetTask", "NoSuchMethod", "NoSuchMethod"]);
}

#[test]
fn the_address_rule_applies_to_advertised_endpoints() {
    let (front, private) = (Server::https(), Server::https_on("127.0.0.2"));
    let interface = |url, binding| json!({"url": url, "protocolBinding": binding, "protocolVersion": "1.0"});
    let interfaces = [
        interface(private.url("/"), "JSONRPC"),
        interface(private.url("/"), "HTTP+JSON"),
        interface(private.address.to_string(), "GRPC"),
    ];
    probe(front.serve(CARD_PATH, &card_with(json!({"supportedInterfaces": interfaces}))))
        .json()
        .exits(1)
        .says("--allow-private");
    assert_eq!(private.connections(), 0);
}

#[test]
fn a_rate_limit_neither_fails_nor_passes_an_agent() {
    let unlimited = agent("none");
    probe(&unlimited).flags("--send").json().exits(0);
    let calls = unlimited.requests().iter().filter(|request| request.path == "/rpc").count();
    for allowed in 0..calls {
        let server = rationed_agent("none", move |call| call < allowed);
        let outcome = probe(&server).flags("--send").json().ends_incomplete("server_busy").says("rate_limited");
        assert_eq!(checks(&outcome, "fail"), BTreeSet::new(), "after {allowed} calls");
    }
}

#[test]
fn retries_wait_out_a_rate_limit() {
    let server = rationed_agent("none", |call| call % 2 == 1);
    probe(&server).flags("--retries 1").json().exits(0).never_says("rate_limited");
}
