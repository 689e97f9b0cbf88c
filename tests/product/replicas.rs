//! Several replicas on PostgreSQL. Those that need it run under `tests/with-postgres`.

use crate::support::database::*;
use crate::support::monitor::*;
use crate::support::service::*;
use crate::support::*;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

fn replicas<const N: usize>(flags: &str) -> [Service; N] {
    let sandbox = Sandbox::new();
    // They start together, on a database that has no tables yet.
    let runs = [(); N].map(|()| serve(&sandbox, flags));
    runs.map(|run| thread::spawn(|| Service::start(run))).map(|starting| starting.join().unwrap())
}

fn signal(service: &Service, name: &str) {
    let line = format!("kill -{name} {}", service.process.id());
    assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

fn scan_of_a_card() -> Value {
    json!({"card": card().to_string(), "publish": true})
}

#[test]
fn a_bad_url_gets_a_clear_error_without_its_password() {
    for (url, words) in [
        ("", "is empty"),
        ("mysql://me:hunter2@127.0.0.1/a2a", "must have the form"),
        ("host=127.0.0.1 password=hunter2", "must have the form"),
        ("postgres://me:hunter2/a2a", "bad port"),
        ("postgres://me:a@hunter2@127.0.0.1:1/a2a", "%40"),
        ("postgres://127.0.0.1:1/a2a?password=a&hunter2=b", "not supported"),
        ("postgres://me:hunter2@/a2a", "names no host"),
        ("postgres://me:hunter2@127.0.0.1:1/a2a?sslmode=yes", "sslmode must be"),
        ("postgres://me:hunter2@127.0.0.1:1/a2a", "Connection refused"),
    ] {
        let run = serve_a_folder(&Sandbox::new(), "").args([format!("--database={url}")]);
        run.text().exits(2).says(words).never_says("hunter2");
    }
    let url = "postgres://me:hunter2@127.0.0.1:1/a2a";
    for line in ["serve", "serve --data", "serve --listen", "copy-data"] {
        Run::new(line).args([url]).text().exits(2).says("--database").never_says("hunter2");
    }
    let from_the_environment = |line| Run::new(line).env("A2A_EVIDENCE_DATABASE_URL", url).text().never_says("hunter2");
    from_the_environment("serve --help").exits(0);
    from_the_environment("serve").exits(2).says("A2A_EVIDENCE_TOKEN");
    from_the_environment("copy-data").exits(2).says("holds no a2a-evidence.db");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_server_is_verified_and_the_password_checked() {
    let sandbox = Sandbox::new();
    let (url, cluster) = (postgres_url(&sandbox).unwrap(), std::env::var("A2A_EVIDENCE_TEST_CLUSTER").unwrap());
    let at = |url: String| serve_a_folder(&sandbox, "").env("A2A_EVIDENCE_DATABASE_URL", url);
    at(format!("{url}&sslmode=require")).gets_refused("sslrootcert=FILE");
    at(url.replace('@', "hunter2@")).text().exits(2).says("password authentication failed").never_says("hunter2");
    let trusting = format!("{url}&sslmode=verify-full&sslrootcert={cluster}/server.crt");
    at(trusting.replace("127.0.0.1", "localhost")).gets_refused("not valid for name");
    Service::start(at(trusting)).ask(VISITOR, "GET /readyz").is(200);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn reports_badges_edits_and_limits_hold_across_replicas() {
    let ([one, two, three], origin, hook) = (replicas("--per-client 2"), Server::https(), receiver(200));
    let link = one.post(VISITOR, "/api/scan", scan_of_a_card()).is(200).json["permalink"].take();
    two.ask(VISITOR, &format!("GET {}", link.as_str().unwrap())).is(200);
    two.post(VISITOR, "/api/scan", scan_of_a_card()).is(200);
    three.post(VISITOR, "/api/scan", scan_of_a_card()).is(429).says("retry-after");

    let badge = format!("GET /api/badge?url={}", origin.serve(CARD_PATH, &card()).url(""));
    let (first, requests) = (one.ask(OPERATOR, &badge).text, origin.requests().len());
    assert_eq!((two.ask(OPERATOR, &badge).text, origin.requests().len()), (first, requests));

    register(&one, &origin, &hook, json!({}));
    thread::scope(|scope| {
        scope.spawn(|| edit(&two, 1, json!({"name": "Renamed"})).is(200));
        scope.spawn(|| edit(&three, 1, json!({"requireSignature": true})).is(200));
    });
    assert_eq!(await_health(&one, "failing")["name"], "Renamed");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_check_is_made_once_and_each_event_sent_once_in_order() {
    let (all, origin, hook) = (replicas::<3>(""), Server::https(), receiver(200));
    register(&all[0], origin.serve(CARD_PATH, &card()), &hook, json!({"url": origin.url("/card.json")}));
    for round in 0..4 {
        origin.serve("/card.json", &card_with(json!({"description": format!("Edition {round}.")})));
        await_checks(&all[round % 3], 2);
    }
    edit(&all[1], 1, json!({"intervalSeconds": 86_400})).is(200);
    let ids = Vec::from_iter(history(&all[2], "events").iter().rev().map(|event| event["id"].clone()));
    assert!(ids.len() >= 3);
    assert_eq!(Vec::from_iter((0..ids.len()).map(|index| delivery(&hook, index)["id"].take())), ids);
    let checks = history(&all[0], "checks").len();
    let requests = origin.requests().into_iter().filter(|request| request.headers.contains_key("a2a-version")).count();
    // The edit may have cut one check short, and begun another.
    assert!((checks..=checks + 2).contains(&requests), "{requests} requests for {checks} checks");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_that_stalls_is_taken_over_and_its_late_check_is_not_stored() {
    let ([first], origin, hook) = (replicas("--timeout 600"), Server::https(), receiver(200));
    register(&first, origin.serve(CARD_PATH, &card()), &hook, json!({"intervalSeconds": 86_400}));
    await_health(&first, "healthy");
    let (seen, stale) = (origin.requests().len(), Reply::json(&card_with(json!({"description": "Stale."}))));
    origin.reply(CARD_PATH, stale.after(Duration::from_secs(3)));
    first.ask(OPERATOR, &format!("POST {AGENTS}/1/check")).is(202);
    eventually(|| (origin.requests().len() > seen).then_some(()));
    signal(&first, "STOP");
    origin.serve(CARD_PATH, &card_for("https://other.example.com/a2a"));

    let second = Service::start(serve(&first.sandbox, ""));
    assert_eq!(delivery(&hook, 0)["event"], "card_changed");
    let events = history(&second, "events").len();
    signal(&first, "CONT");
    first.ask(OPERATOR, &format!("POST {AGENTS}/1/check")).is(202);
    await_checks(&first, 1);
    assert_eq!((history(&first, "events").len(), history(&first, "checks").len()), (events, 3));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_that_stops_hands_its_work_over() {
    let ([mut service], origin, hook) = (replicas("--timeout 600"), Server::https(), receiver(200));
    register(&service, origin.reply(CARD_PATH, Reply::never()), &hook, json!({}));
    eventually(|| origin.requests().pop());
    signal(&service, "TERM");
    service.process.wait().unwrap();
    assert_eq!(
        sql(&service.sandbox, "SELECT count(schedule.holder), count(courier.holder) FROM schedule, courier"),
        [0, 0]
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_steps_back_when_a_newer_one_has_migrated() {
    let [service] = replicas("");
    sql(&service.sandbox, "UPDATE a2a_evidence_format SET version = 99");
    eventually(|| Some(service.ask(VISITOR, "GET /readyz")).filter(|answer| answer.status == 503))
        .says("newer release");
    service.post(OPERATOR, "/api/scan", scan_of_a_card()).never_says("permalink");
}

/// The connections that it carries to the database, or `None` while it refuses them.
type Cable = Arc<Mutex<Option<Vec<TcpStream>>>>;

fn behind_a_cable(url: &str) -> (String, Cable) {
    let (listener, cable) = (TcpListener::bind("127.0.0.1:0").unwrap(), Cable::new(Some(Vec::new()).into()));
    let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
    let (relayed, own) = (url.replace(&server, &listener.local_addr().unwrap().to_string()), cable.clone());
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Some(open) = &mut *own.lock().unwrap() else { continue };
            let far = TcpStream::connect(&server).unwrap();
            for ends in [[&near, &far], [&far, &near]] {
                let [mut from, mut to] = ends.map(|end| end.try_clone().unwrap());
                thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
            open.extend([near, far]);
        }
    });
    (relayed, cable)
}

fn cut(cable: &Cable) {
    cable.lock().unwrap().take().unwrap().iter().for_each(|end| _ = end.shutdown(Shutdown::Both));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_that_was_seen_outlasts_an_outage_longer_than_its_lease() {
    let (sandbox, origin, hook) = (Sandbox::new(), Server::https(), receiver(200));
    let (url, cable) = behind_a_cable(&postgres_url(&sandbox).unwrap());
    let service = Service::start(serve_a_folder(&sandbox, "").args([format!("--database={url}")]));
    register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({"intervalSeconds": 86_400}));
    await_health(&service, "healthy");
    let (seen, moved) = (origin.requests().len(), Reply::json(&card_for("https://other.example.com/a2a")));
    origin.reply(CARD_PATH, moved.after(Duration::from_secs(2)));
    service.ask(OPERATOR, &format!("POST {AGENTS}/1/check")).is(202);
    eventually(|| (origin.requests().len() > seen).then_some(()));
    cut(&cable);
    origin.serve(CARD_PATH, &card());
    thread::sleep(Duration::from_secs(17));
    *cable.lock().unwrap() = Some(Vec::new());
    eventually(|| (service.ask(VISITOR, "GET /readyz").status == 200).then_some(()));
    await_health(&service, "changed");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_that_wakes_says_nothing_of_a_hook_that_another_has_taken_over() {
    let ([first], origin, hook) = (replicas(""), Server::https(), Server::http());
    hook.reply("/hook", Reply::status(200).after(Duration::from_secs(2)));
    register(&first, origin.reply(CARD_PATH, Reply::status(404)), &hook, json!({"intervalSeconds": 86_400}));
    delivery(&hook, 0);
    signal(&first, "STOP");
    hook.reply("/hook", Reply::status(410));
    let second = Service::start(serve(&first.sandbox, ""));
    eventually(|| (first_agent(&second)["webhookState"]["givenUp"] == true).then_some(()));
    signal(&first, "CONT");
    thread::sleep(Duration::from_secs(2));
    assert_eq!(first_agent(&first)["webhookState"]["givenUp"], true);
    hook.reply("/hook", Reply::status(200));
    first.ask(OPERATOR, &format!("POST {AGENTS}/1/test-webhook")).is(204);
    eventually(|| (history(&first, "events")[0]["delivery"] == "delivered").then_some(()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_silent_host_is_passed_over_and_a_claim_that_fails_is_told() {
    let (sandbox, silent) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = postgres_url(&sandbox).unwrap().replace('@', &format!("@{},", silent.local_addr().unwrap()));
    let service = Service::start(serve_a_folder(&sandbox, "").args([format!("--database={url}")]));
    sql(&sandbox, "ALTER TABLE courier RENAME TO elsewhere");
    eventually(|| service.ask(VISITOR, "GET /metrics").text.contains("store_failing 1\n").then_some(()));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn while_the_database_is_away_nothing_is_acknowledged_and_then_all_goes_on() {
    let (sandbox, origin, hook) = (Sandbox::new(), Server::https(), receiver(200));
    let (url, cable) = behind_a_cable(&postgres_url(&sandbox).unwrap());
    let service = Service::start(serve_a_folder(&sandbox, "").args([format!("--database={url}")]));
    register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({}));
    await_health(&service, "healthy");
    eventually(|| service.ask(OPERATOR, &format!("POST {AGENTS}/1/test-webhook")).status.eq(&204).then_some(()));
    await_checks(&service, 1);

    cut(&cable);
    assert_eq!(delivery(&hook, 1)["event"], "monitor_failing");
    service.ask(VISITOR, "GET /readyz").is(503).says("the database is away");
    service.ask(VISITOR, "GET /healthz").is(200);
    service.post(OPERATOR, "/api/scan", scan_of_a_card()).never_says("permalink");
    service.post(VISITOR, "/api/scan", scan_of_a_card()).is(503);
    edit(&service, 1, json!({"name": "Lost"})).is(503);
    origin.serve(CARD_PATH, &card_for("https://other.example.com/a2a"));

    *cable.lock().unwrap() = Some(Vec::new());
    eventually(|| (service.ask(VISITOR, "GET /readyz").status == 200).then_some(()));
    assert_eq!(await_health(&service, "changed")["name"], "Clerk");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_copy_has_every_row_and_never_overwrites_or_reuses_an_id() {
    let (sandbox, origin, hook) = (Sandbox::new(), Server::https(), receiver(200));
    let copy = || sandbox.run("copy-data --data data --database").args(postgres_url(&sandbox));
    let service = Service::start(serve_a_folder(&sandbox, ""));
    for name in ["Kept", "Removed"] {
        register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({"name": name, "intervalSeconds": 86_400}));
    }
    await_health(&service, "healthy");
    service.ask(OPERATOR, &format!("DELETE {AGENTS}/2")).is(204);
    service.post(OPERATOR, "/api/scan", scan_of_a_card()).says("permalink");
    copy().gets_refused("another a2a-evidence is using it");
    drop(service);
    copy().text().exits(0).says("Copied 1 report and 1 agent, with 1 check, 0 events and 1 bundle.");
    copy().gets_refused("already has agents or reports");

    let (folder, tables) = (
        sqlite(&sandbox),
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'heartbeat')",
    );
    for table in folder.prepare(tables).unwrap().query_map((), |row| row.get::<_, String>(0)).unwrap() {
        let count = format!("SELECT count(*) FROM {}", table.unwrap());
        assert_eq!(
            sql(&sandbox, &count),
            [folder.query_one(&count, (), |row| row.get::<_, i64>(0)).unwrap()],
            "{count}"
        );
    }
    let service = Service::start(serve(&sandbox, ""));
    assert_eq!(service.post(OPERATOR, AGENTS, json!({"url": origin.url("")})).is(201).json["id"], 3);
    assert_eq!(sql(&sandbox, "SELECT report_bytes - (SELECT sum(size) FROM reports) FROM usage"), [0]);
}
