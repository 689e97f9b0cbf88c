//! The monitor's storage: its formats, its bounds and its faults.

use crate::support::database::*;
use crate::support::monitor::*;
use crate::support::service::*;
use crate::support::*;

/// The sample was written long ago, so it also shows that an agent without recent checks is unknown.
#[test]
fn a_database_of_format_1_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("data/a2a-evidence.db", std::fs::read(repository("tests/stored/service-v1.db")).unwrap());
    let db = sqlite(&sandbox);
    let (id, report): (String, String) =
        db.query_one("SELECT id, report FROM reports", (), |row| row.try_into()).unwrap();
    let bundles = [1, 2, 3].map(|id| {
        db.query_one("SELECT bundle FROM bundles WHERE id = ?", [id], |row| row.get::<_, String>(0)).unwrap()
    });
    // Its agent is a loopback port that is not ours now, so it is made to hang here instead.
    let silent = Server::http();
    silent.reply(CARD_PATH, Reply::never()).reply("/", Reply::never());
    let update = "UPDATE agents SET settings = json_set(settings, '$.url', ?1, '$.webhook', ?1), state = json_set(state, '$.lastCheck.ts', 1)";
    db.execute(update, [silent.url("/")]).unwrap();
    drop(db);
    let service = Service::start(serve_what_is_in_the_folder(&sandbox));
    assert_eq!(service.ask(VISITOR, &format!("GET /api/reports/{id}")).text, report);
    service.ask(VISITOR, &format!("GET /r/{id}")).is(200).says("The card");
    service.ask(OPERATOR, &format!("GET {AGENTS}")).has_the_schema("Agent").says("\"status\":\"unknown\"");
    service.ask(OPERATOR, "GET /view/agents/1").is(200).says("Card changed");
    assert_eq!(history(&service, "checks").len(), 3);
    let brief = |event: &Value| json!([event["event"], event["beforeBundle"], event["bundle"], event["delivery"]]);
    let events: Vec<Value> = history(&service, "events").iter().map(brief).collect();
    assert_eq!(events, [json!(["down", null, 3, "pending"]), json!(["card_changed", 1, 2, "pending"])]);
    assert_eq!(delivery_at(&silent)["id"], 1);
    for (number, bundle) in (1..).zip(bundles) {
        assert_eq!(service.ask(OPERATOR, &format!("GET /api/monitor/bundles/{number}")).text, bundle);
    }
    let listed = service.ask(OPERATOR, "GET /api/reports").has_the_schema("PublishedReport").json;
    assert_eq!([&listed[0]["id"], &listed[0]["name"]], [&id, "Tide Clerk"]);
    drop(service);
    let is_shared = postgres_server().is_some();
    sql(&sandbox, if is_shared { "UPDATE a2a_evidence_format SET version = 99" } else { "PRAGMA user_version = 99" });
    serve(&sandbox, "").gets_refused("a newer release wrote it");
}

/// On PostgreSQL, from a copy.
fn serve_what_is_in_the_folder(sandbox: &Sandbox) -> Run {
    if let Some(url) = postgres_url(sandbox) {
        sandbox.run("copy-data --data data --database").args([url]).text().exits(0).says("Copied 1 report and 1 agent");
    }
    serve(sandbox, "--timeout 600")
}

fn delivery_at(server: &Server) -> Value {
    eventually(|| server.requests().iter().find_map(|request| serde_json::from_slice(&request.body).ok()))
}

/// A service that has checked one healthy agent, and has stopped.
fn stopped(origin: &Server, hook: &Server, serve: fn(&Sandbox, &str) -> Run) -> Sandbox {
    let service = Service::start(serve(&Sandbox::new(), ""));
    register(&service, origin.serve(CARD_PATH, &card()), hook, json!({}));
    await_health(&service, "healthy");
    service.sandbox.clone()
}

#[test]
fn both_sides_of_a_change_outlast_a_quiet_month() {
    let (origin, hook, long) = (Server::https(), receiver(200), "Long. ".repeat(2000));
    let sandbox = stopped(&origin, &hook, serve);
    sql(&sandbox, "UPDATE bundles SET ts = ts - 40 * 86400");
    // The first check of a period tidies up.
    sql(&sandbox, "DELETE FROM periods");
    origin.serve(CARD_PATH, &card_with(json!({"description": format!("{long}Before.")})));
    let service = Service::start(serve(&sandbox, ""));
    let event = await_event(&service, "card_changed");
    await_checks(&service, 2);
    for side in ["beforeBundle", "bundle"] {
        sandbox.write(side, service.ask(OPERATOR, &format!("GET /api/monitor/bundles/{}", event[side])).is(200).text);
    }
    sandbox.run("diff beforeBundle bundle").text().exits(1).says("`description`");

    origin.serve(CARD_PATH, &card_with(json!({"description": format!("{long}After.")})));
    let change = delivery(&hook, 1)["diff"][0].take();
    assert!(change["before"].as_str().unwrap().ends_with("Before.\"") && change.to_string().len() < 1000, "{change}");
}

#[test]
fn old_checks_are_folded_and_none_is_lost() {
    let (origin, hook) = (Server::https(), receiver(200));
    let sandbox = stopped(&origin, &hook, serve);
    let old_checks = r#"WITH RECURSIVE ages(age) AS (SELECT 1 UNION SELECT age + 1 FROM ages WHERE age < 5000),
        past AS (
            SELECT (SELECT min(ts) FROM checks) - 30 * age AS ts,
                CASE WHEN age BETWEEN 1001 AND 1010 THEN 'false' ELSE 'true' END AS up FROM ages
        )
        INSERT INTO checks (agent, ts, result) SELECT 1, ts, '{"ts": ' || ts || ', "up": ' || up || '}' FROM past"#;
    sql(&sandbox, old_checks);
    sql(&sandbox, "DELETE FROM periods");
    let service = Service::start(serve(&sandbox, ""));
    let checks = eventually(|| Some(history(&service, "checks")).filter(|checks| checks.len() < 130));
    let old = checks.iter().filter(|check| check["decision"].is_null());
    assert_eq!(old.map(|check| check["count"].as_u64().unwrap_or(1)).sum::<u64>(), 5000);
    let outage = checks.iter().find(|check| check["up"] == false).unwrap();
    assert_eq!(
        (&outage["count"], outage["ts"].as_i64().unwrap() - outage["since"].as_i64().unwrap()),
        (&json!(10), 270)
    );
}

#[test]
fn a_flood_of_changes_is_bounded_and_cannot_push_out_the_first() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(200));
    register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({}));
    await_health(&service, "healthy");
    origin.serve(CARD_PATH, &card_for("https://other.example.com/a2a"));
    let first = await_event(&service, "card_changed");
    for round in 0..24 {
        let noise: String = (0..7000)
            .map(|part| a2a_evidence_core::digest::sha256_hex(format!("{round} {part}").as_bytes()) + " ")
            .collect();
        origin.serve(CARD_PATH, &card_with(json!({"description": noise})));
        let seen = history(&service, "events").len();
        service.ask(OPERATOR, &format!("POST {AGENTS}/1/check")).is(202);
        eventually(|| (history(&service, "events").len() > seen).then_some(()));
    }
    let bytes = sql(&service.sandbox, "SELECT sum(length(packed)) FROM bundles")[0];
    assert!((3 << 20..=4 << 20).contains(&bytes), "{bytes}");
    for side in ["beforeBundle", "bundle"] {
        service.ask(OPERATOR, &format!("GET /api/monitor/bundles/{}", first[side])).is(200);
    }
}

#[test]
fn ordinary_edits_cannot_push_out_a_security_change() {
    let (service, origin, hook) = (Service::new(""), Server::https(), receiver(503));
    let change_to = |card: Value| {
        let seen = history(&service, "events").first().map(|event| event["id"].clone());
        origin.serve(CARD_PATH, &card);
        service.ask(OPERATOR, &format!("POST {AGENTS}/1/check")).is(202);
        eventually(|| {
            history(&service, "events").first().filter(|event| Some(&event["id"]) != seen.as_ref()).map(drop)
        });
    };
    register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({}));
    await_health(&service, "healthy");
    change_to(card_for("https://other.example.com/a2a"));
    change_to(card());
    for round in 0..45 {
        let skill = |id| json!({"id": format!("s{id}"), "name": "S", "tags": ["t"], "description": format!("{round} ").repeat(150)});
        change_to(card_with(json!({"skills": Vec::from_iter((0..50).map(skill))})));
    }
    let totals = sql(&service.sandbox, "SELECT count(*), sum(octet_length(event)) FROM events");
    assert!(totals[0] == 47 && totals[1] < 1 << 20, "{totals:?}");
    assert!(first_agent(&service)["unacknowledged"].as_u64() >= Some(2));
}

#[track_caller]
fn assert_cannot_record(service: &Service, hook: &Server) {
    let notice = delivery(hook, 0);
    conforms(&notice, "Webhook");
    assert_eq!(notice["event"], "monitor_failing");
    service.ask(VISITOR, "GET /readyz").is(503);
    service.ask(VISITOR, "GET /metrics").is(200).says("store_failing 1\n");
    service.ask(OPERATOR, "GET /view/faults").says("cannot record");
    assert_eq!(await_health(service, "unknown")["status"], "unknown");
}

/// A limit on the size of its files stands in for a full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_monitor_that_cannot_write_says_so_and_recovers() {
    let (service, origin, hook) = (Service::start(serve_a_folder(&Sandbox::new(), "")), Server::https(), receiver(200));
    let limit = |bytes| {
        rlimit::prlimit(service.process.id() as i32, rlimit::Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None)
            .unwrap()
    };
    register(&service, origin.serve(CARD_PATH, &card()), &hook, json!({}));
    await_health(&service, "healthy");
    service.ask(VISITOR, "GET /readyz").is(200);
    limit(4096);
    assert_cannot_record(&service, &hook);
    origin.serve(CARD_PATH, &card_for("https://other.example.com/a2a"));
    let seen = origin.requests().len();
    eventually(|| (origin.requests().len() > seen).then_some(()));
    origin.serve(CARD_PATH, &card());
    std::thread::sleep(std::time::Duration::from_secs(2));
    limit(rlimit::INFINITY);
    await_health(&service, "changed");
    eventually(|| {
        hook.requests()
            .iter()
            .find(|request| String::from_utf8_lossy(&request.body).contains("monitor_recovered"))
            .map(drop)
    });
    service.ask(VISITOR, "GET /readyz").is(200);
}

#[test]
fn a_damaged_page_is_named_and_never_passes_for_health() {
    let (origin, hook) = (Server::https(), receiver(200));
    let sandbox = stopped(&origin, &hook, serve_a_folder);
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = 'checks'";
    let page: u32 = sqlite(&sandbox).query_one(sql, (), |row| row.get(0)).unwrap();
    let mut bytes = std::fs::read(sandbox.path("data/a2a-evidence.db")).unwrap();
    bytes[(page as usize - 1) * 4096..][..4096].fill(0xff);
    sandbox.write("data/a2a-evidence.db", bytes);
    let service = Service::start(serve_a_folder(&sandbox, ""));
    assert_cannot_record(&service, &hook);
    assert!(sandbox.read("log").contains("damage"));
}

#[test]
fn a_bad_row_or_an_emptied_file_is_named_at_start() {
    let (origin, hook) = (Server::https(), receiver(200));
    let sandbox = stopped(&origin, &hook, serve_a_folder);
    sqlite(&sandbox).execute_batch("UPDATE agents SET state = 'x'; UPDATE checks SET result = '[]'").unwrap();
    let service = Service::start(serve_a_folder(&sandbox, ""));
    assert_eq!(
        (delivery(&hook, 0)["event"].take(), first_agent(&service)["health"].take()),
        (json!("unchecked"), json!("unknown"))
    );
    let named = ["Row 1 of the table `agents`, of the agent 'Clerk'", "Row 1 of the table `checks`"];
    eventually(|| named.iter().all(|text| sandbox.read("log").contains(text)).then_some(()));
    edit(&service, 1, json!({})).is(200);
    await_health(&service, "healthy");
    drop(service);
    sandbox.write("data/a2a-evidence.db", "");
    serve_a_folder(&sandbox, "").gets_refused("a2a-evidence.db is empty");
}

#[test]
fn a_database_of_format_2_opens_whole() {
    let (sandbox, silent) = (Sandbox::new(), Server::http());
    sandbox.write("data/a2a-evidence.db", std::fs::read(repository("tests/stored/service-v2.db")).unwrap());
    silent.reply(CARD_PATH, Reply::never());
    sqlite(&sandbox).execute("UPDATE agents SET settings = json_set(settings, '$.url', ?)", [silent.url("/")]).unwrap();
    holds_the_second_sample(serve_what_is_in_the_folder(&sandbox));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_postgres_database_of_format_1_opens_whole() {
    let (sandbox, silent) = (Sandbox::new(), Server::http());
    let url = postgres_url(&sandbox).unwrap();
    let schema = psql(&url, "SELECT current_schema()");
    let dump = std::fs::read_to_string(repository("tests/stored/service-postgres-v1.sql")).unwrap();
    sandbox.write("dump.sql", dump.replace("sample.", &format!("{}.", schema.trim())));
    psql(&url, &format!("\\include {}", sandbox.path("dump.sql").display()));
    let address = silent.reply(CARD_PATH, Reply::never()).url("/");
    sql(&sandbox, &format!("UPDATE agents SET settings = jsonb_set(settings::jsonb, '{{url}}', '\"{address}\"')"));
    holds_the_second_sample(serve(&sandbox, "--timeout 600"));
}

fn holds_the_second_sample(run: Run) {
    let service = Service::start(run.env("A2A_AGENT_TIDES", "t0ken"));
    let sandbox = &service.sandbox;
    let agent = first_agent(&service);
    let settings = json!([
        agent["health"],
        agent["policy"],
        agent["credentials"]["bearerTokenEnv"],
        agent["webhookState"]["givenUp"]
    ]);
    assert_eq!(settings, json!(["changed", "interop", "A2A_AGENT_TIDES", true]));
    assert!(history(&service, "checks").iter().any(|check| check["count"].as_u64() > Some(1)));
    let bundle = await_event(&service, "card_changed")["beforeBundle"].take();
    sandbox.write("bundle.json", service.ask(OPERATOR, &format!("GET /api/monitor/bundles/{bundle}")).text);
    assert_eq!(sandbox.run("replay bundle.json").json().report["card"]["name"], "Tide Clerk");
    let link = service.ask(OPERATOR, "GET /api/reports").json[0]["permalink"].take();
    service.ask(VISITOR, &format!("GET {}", link.as_str().unwrap())).is(200).says("Tide Clerk");
}
