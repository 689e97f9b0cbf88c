//! Many targets: lists, folders, shards, resuming, and the summary.

use crate::support::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

/// The fleet's JSON document, checked against its schemas.
fn fleet(run: Run, code: i32) -> Value {
    let document: Value = serde_json::from_str(&run.flags("--format json").text().exits(code).stdout).unwrap();
    let validator =
        |name| jsonschema::validator_for(&read_json(repository(&format!("schemas/{name}.schema.json")))).unwrap();
    validator("summary").validate(&document["summary"]).unwrap();
    let reports = validator("report");
    document["reports"].as_array().unwrap().iter().for_each(|report| reports.validate(report).unwrap());
    document
}

fn column(document: &Value, pointer: &str) -> Vec<String> {
    let cell = |report: &Value| report.pointer(pointer).and_then(Value::as_str).unwrap_or("-").to_owned();
    document["reports"].as_array().unwrap().iter().map(cell).collect()
}

/// A server with `count` cards, and a list of their URLs.
fn registry(count: usize, reply: &Reply) -> (Server, String) {
    let server = Server::https();
    let list = (0..count)
        .map(|n| format!("/{n}.json"))
        .map(|path| server.reply(&path, reply.clone()).url(&path) + "\n")
        .collect();
    (server, list)
}

fn listing(list: &str) -> Run {
    Run::new("scan --allow-private").file("--targets", "list.txt", list).trusting()
}

#[test]
fn a_failure_outranks_an_incomplete_scan() {
    let sandbox = Sandbox::new();
    sandbox.write("good.json", card().to_string()).write("bad.json", "{}");
    fleet(sandbox.run("scan good.json good.json"), 0);
    fleet(sandbox.run("scan good.json absent.json"), 3);
    let document = fleet(sandbox.run("scan absent.json bad.json - good.json").stdin(card().to_string()), 1);
    assert_eq!(column(&document, "/decision"), ["-", "fail", "pass", "pass"]);
    let summary = &document["summary"];
    assert_eq!(summary["decisions"], json!({"pass": 2, "fail": 1, "incomplete": 1}));
    assert_eq!(
        (&summary["verdicts"], &summary["rules"]["field-missing"]),
        (&json!({"unsigned": 3}), &json!({"cards": 1, "failed": 1}))
    );
}

#[test]
fn a_folder_means_its_cards_and_not_the_files_beside_them() {
    let sandbox = Sandbox::new();
    for name in ["b.json", "a/.well-known/agent-card.json", "a/Z.JSON"] {
        sandbox.write(&format!("cards/{name}"), card().to_string());
    }
    for name in ["README.md", ".git/x.json", "a/.well-known/jwks.json", "old.bundle.json"] {
        sandbox.write(&format!("cards/{name}"), "{}");
    }
    fleet(sandbox.run("scan cards --output json=cards/report.json"), 0);
    let document = fleet(sandbox.run("scan cards --output json=cards/report.json"), 0);
    assert_eq!(
        column(&document, "/source/target"),
        ["cards/a/.well-known/agent-card.json", "cards/a/Z.JSON", "cards/b.json"]
    );
    assert_eq!(read_json(sandbox.path("cards/report.json")), document);
    sandbox.run("scan cards --output json=cards/b.json").gets_refused("overwritten");
    sandbox.write("none/a.txt", "").run("scan none").gets_refused("no .json card");
}

#[test]
fn a_list_may_have_comments_and_bad_lines_but_no_private_address() {
    let server = signed_origin(&Signer::es256());
    let list =
        format!("\u{feff}# agents\r\n\r\n  {}/#part  # ours\r\nftp://me:url-secret@x\r\ncard.json\r\n", server.url(""));
    let sandbox = Sandbox::new();
    sandbox.write("ci/list.txt", list).write("ci/card.json", card().to_string()).write("empty.txt", "# none\n");
    let run = || sandbox.run("scan --targets ci/list.txt").env("HTTPS_PROXY", server.url("")).trusting();
    assert_eq!(column(&fleet(run(), 3), "/incomplete/reason"), ["address_refused", "invalid_target", "-"]);
    assert_eq!(server.connections(), 0);
    assert_eq!(column(&fleet(run().flags("--allow-private"), 3), "/decision"), ["pass", "-", "pass"]);
    run().text().says("Line 4").never_says("url-secret");
    sandbox.run("scan --targets empty.txt").gets_refused("no target");
}

#[test]
fn a_typed_target_does_not_open_the_way_for_a_listed_one() {
    let (server, list) = registry(1, &Reply::json(&card()));
    let run = scan(list.trim()).flags("--per-host 1").file("--targets", "list.txt", &list).trusting();
    assert_eq!(column(&fleet(run, 3), "/incomplete/reason"), ["-", "address_refused"]);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn toml_gives_each_target_its_keys_policy_and_credentials() {
    let signer = Signer::es256();
    let (one, two, sandbox) = (signed_origin(&signer), signed_origin(&signer), Sandbox::new());
    let toml = format!(
        "[[targets]]\ntarget = \"{}\"\nbearer_token_env = \"ONE\"\njwks = \"keys.json\"\n\n\
         [[targets]]\ntarget = \"{}\"\napi_key_env = \"TWO\"\n\n\
         [[targets]]\ntarget = \"card.json\"\npolicy = \"strict\"\nbaseline = \"card.json\"\n",
        one.url(""),
        two.url("")
    );
    sandbox
        .write("ci/fleet.toml", &toml)
        .write("ci/keys.json", signer.jwk().to_string())
        .write("ci/card.json", card().to_string());
    let run = || sandbox.run("scan --targets ci/fleet.toml --allow-private").env("ONE", "one-secret").trusting();
    run().gets_refused("line 6: the variable `TWO` is not set");
    let document = fleet(run().env("TWO", "X-Key: two-secret"), 1);
    assert_eq!(column(&document, "/signature/signatures/0/key/source"), ["supplied", "jku", "-"]);
    assert_eq!(column(&document, "/policy/name"), ["default", "default", "strict"]);
    let sent = |server: &Server| {
        ["authorization", "x-key"].map(|name| server.requests()[0].headers.get(name).cloned().unwrap_or_default())
    };
    assert_eq!([sent(&one), sent(&two)], [["Bearer one-secret", ""], ["", "two-secret"]]);

    sandbox.write("ci/fleet.toml", toml.replace("jwks =", "keys ="));
    run().gets_refused("line 4: unknown field `keys`");
}

#[test]
fn shared_credentials_need_one_origin() {
    let (server, list) = registry(2, &Reply::json(&card()));
    listing(&format!("{list}https://127.0.0.1:1/")).env("A2A_EVIDENCE_BEARER_TOKEN", "t").gets_refused("one origin");
    assert_eq!(server.connections(), 0);
    fleet(listing(&list).flags("--bearer-token t"), 0);
}

#[test]
fn a_key_set_is_fetched_once_for_each_full_url() {
    let (signer, server) = (Signer::es256(), Server::https());
    server.reply("/keys", Reply::json(&key_set(&[&signer])).after(Duration::from_millis(100)));
    let card_url = |n: usize| {
        let signed = signer.sign(card(), json!({"jku": server.url(&format!("/keys?v={}", n % 2))}));
        server.serve(&format!("/{n}.json"), &signed).url(&format!("/{n}.json\n"))
    };
    fleet(listing(&(0..30).map(card_url).collect::<String>()).flags("--require-signature"), 0);
    let key_requests = || server.paths().iter().filter(|path| path.starts_with("/keys")).count();
    assert_eq!(key_requests(), 2);
    server.reply("/keys", Reply::status(404));
    fleet(listing(&(0..30).map(card_url).collect::<String>()).flags("--require-signature"), 1);
    assert_eq!(key_requests(), 4);
}

#[test]
fn a_host_is_limited_and_waiting_for_it_costs_no_budget() {
    let (server, list) = registry(24, &Reply::json(&card()).after(Duration::from_millis(250)));
    let started = std::time::Instant::now();
    fleet(listing(&list).flags("--per-host 2 --timeout 1"), 0);
    assert!(started.elapsed() >= Duration::from_millis(24 / 2 * 250), "more than two were asked at once");
    assert!(server.connections() < 12, "connections were not shared");
}

#[test]
fn results_stream_past_a_stalled_target_and_an_interrupted_run_resumes() {
    let (stalled, stalled_list) = registry(1, &Reply::never());
    let (healthy, healthy_list) = registry(5, &Reply::json(&card()));
    let mut first = listing(&format!("{stalled_list}{healthy_list}"))
        .flags("--format jsonl --output jsonl=run.jsonl --output json=run.json");
    let mut child = first.command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.as_mut().unwrap()).lines().take(5).count(), 5);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().code(), Some(3));
    let sandbox = first.sandbox;
    assert_eq!(read_json(sandbox.path("run.json"))["summary"]["missing"], 1);
    sandbox.run("merge run.jsonl").text().exits(3).says("1 not scanned");

    stalled.serve("/0.json", &card());
    sandbox.write("run.jsonl", sandbox.read("run.jsonl") + "{\"schemaVersion\":\"1\",\"to");
    let resume = || sandbox.run("scan --allow-private --targets list.txt --resume run.jsonl").trusting();
    assert_eq!(column(&fleet(resume(), 0), "/decision"), ["pass"; 6]);
    assert_eq!((healthy.requests().len(), sandbox.read("run.jsonl").lines().count()), (5, 6));
    sandbox.run("merge run.jsonl").text().exits(0);

    assert_eq!(column(&fleet(resume().flags("--require-signature"), 1), "/decision"), ["fail"; 6]);
    assert_eq!(sandbox.read("run.jsonl").lines().count(), 6);
}

#[test]
fn resuming_never_damages_another_file_or_mixes_up_masked_urls() {
    let server = Server::https();
    server.reply_in_turn("/card.json", [Reply::status(503), Reply::json(&card())]);
    let run = listing(&format!("{0}?agent=a\n{0}?agent=b\n", server.url("/card.json")))
        .flags("--per-host 1 --resume run.jsonl");
    let sandbox = run.sandbox.clone();
    run.text().exits(3).says("agent=***#1").says("agent=***#2 `Tide");
    sandbox.write("run.jsonl", sandbox.read("run.jsonl").lines().nth(1).unwrap());
    sandbox.run("scan --allow-private --targets list.txt --resume run.jsonl").trusting().text().exits(0);
    assert_eq!(server.paths(), ["/card.json?agent=a", "/card.json?agent=b", "/card.json?agent=a"]);

    let journal = sandbox.write("card.json", card().to_string()).write("notes.txt", "notes").read("run.jsonl");
    sandbox.run("scan card.json --resume run.jsonl").gets_refused("not a target of this run");
    sandbox.run("scan card.json --resume notes.txt").gets_refused("not a report");
    assert_eq!((sandbox.read("run.jsonl"), sandbox.read("notes.txt")), (journal, "notes".to_owned()));
}

#[test]
fn shards_split_by_host_and_merge_only_when_whole() {
    let sandbox = Sandbox::new();
    sandbox
        .write("list.txt", (0..40).map(|n| format!("https://host{}.example/{n}.json\n", n % 10)).collect::<String>());
    (0..9).for_each(|n| _ = sandbox.write(&format!("cards/{n}.json"), card().to_string()));
    let hosts_of = |shard: usize| {
        let output =
            sandbox.run(&format!("scan --offline --targets list.txt --format jsonl --shard {shard}/3")).text().stdout;
        (0..10)
            .filter(|host| output.matches(&format!("\"target\":\"https://host{host}.")).count() == 4)
            .collect::<Vec<_>>()
    };
    // Fixed: a matrix must split the same way on every machine and release.
    assert_eq!([1, 2, 3].map(hosts_of), [vec![0, 5, 7, 9], vec![2, 4, 6, 8], vec![1, 3]]);

    (1..=3).for_each(|shard| {
        _ = sandbox.run(&format!("scan cards --shard {shard}/3 --output jsonl={shard}.jsonl")).text().exits(0)
    });
    let (whole, merged) = (fleet(sandbox.run("scan cards"), 0), fleet(sandbox.run("merge 3.jsonl 1.jsonl 2.jsonl"), 0));
    assert_eq!(
        (&merged["summary"], column(&merged, "/source/target")),
        (&whole["summary"], column(&whole, "/source/target"))
    );
    fleet(sandbox.run("merge 1.jsonl 2.jsonl"), 3);
    sandbox.run("merge 1.jsonl 1.jsonl").gets_refused("twice");
    sandbox.run("scan cards --shard 0/3").gets_refused("from 1");
}

#[test]
fn conflicts_are_pointed_out_and_decide_nothing() {
    let (signer, sandbox) = (Signer::es256(), Sandbox::new());
    sandbox.write("keys.json", signer.jwk().to_string());
    let conflicts = |sites: [(&str, &str, &str); 2]| {
        let table = |(host, endpoint, organization): (&str, &str, &str)| {
            let provider = json!({"provider": {"organization": organization, "url": "https://example.com"}});
            sandbox.write(
                &format!("{host}.json"),
                signer.sign(patched(card_for(endpoint), provider), json!({})).to_string(),
            );
            format!("[[targets]]\ntarget = \"{host}.json\"\nurl = \"https://{host}\"\n")
        };
        let document = fleet(
            sandbox
                .write("fleet.toml", sites.map(table).concat())
                .run("scan --offline --targets fleet.toml --jwks keys.json"),
            0,
        );
        document["summary"]["conflicts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|conflict| conflict["kind"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let (rpc, other_rpc) = ("https://rpc.example.com/", "https://rpc.example.com/other");
    assert_eq!(conflicts([("a.example.com", rpc, "Acme"), ("b.example.com", other_rpc, "ACME")]), [""; 0]);
    assert_eq!(
        conflicts([("a.example.com", rpc, "Acme"), ("b.example.com", "https://RPC.example.com:443", "Acme")]),
        ["endpoint"]
    );
    assert_eq!(conflicts([("a.github.io", rpc, "Acme"), ("b.github.io", other_rpc, "Other")]), ["key", "name"]);
}

#[test]
fn each_target_gets_its_bundle_and_attestation() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", card().to_string()).write("b.json", "{}").run("keygen --key k.pem --jwks k.jwks").text();
    sandbox.run("scan a.json b.json --attest k.pem").gets_refused("--attestation");
    sandbox.run("scan a.json b.json --baseline a.json").gets_refused("one target");
    sandbox.run("scan a.json b.json --bundle saved --attest k.pem --attestation all.jsonl").text().exits(1);
    sandbox.run("replay saved/1-b.bundle.json").json().exits(1).says("matches");
    let verify = |line| sandbox.write("one.dsse", line).run("verify-attestation one.dsse --key k.jwks").json().code;
    assert_eq!(sandbox.read("all.jsonl").lines().map(verify).sum::<i32>(), 1);
}

#[test]
fn a_resumed_pass_does_not_outlive_its_card_keys_or_url() {
    let (signer, sandbox, server) = (Signer::es256(), Sandbox::new(), Server::https());
    let signed = signer.sign(card(), json!({})).to_string();
    let resume = || sandbox.run("scan a.json --jwks k.json --resume r.jsonl").text();
    for (file, change) in
        [("a.json", "{".to_owned()), ("k.json", patched(signer.jwk(), json!({"revoked": true})).to_string())]
    {
        sandbox.write("a.json", &signed).write("k.json", signer.jwk().to_string());
        resume().exits(0);
        sandbox.write(file, change);
        resume().exits(1);
    }
    server.reply_in_turn("/c.json", [Reply::json(&card()), Reply::json(&json!({}))]);
    for (query, code) in [("good", 0), ("bad", 1)] {
        sandbox
            .run("scan --resume u.jsonl")
            .args([server.url(&format!("/c.json?agent={query}"))])
            .trusting()
            .text()
            .exits(code);
    }
}

#[test]
fn a_fleet_overwrites_no_baseline_and_a_refused_merge_no_output() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", card().to_string()).write("ok/a.json", card().to_string()).write("all.jsonl", "kept");
    sandbox.write("t.toml", "[[targets]]\ntarget = \"a.json\"\nbaseline = \"ok/a.json\"");
    sandbox.run("scan --targets t.toml --bundle ok").gets_refused("overwritten");
    sandbox.run("scan --targets t.toml --output json=ok/a.json").gets_refused("overwritten");
    sandbox.run("merge a.json --output jsonl=all.jsonl").gets_refused("not a report");
    assert_eq!(sandbox.read("all.jsonl"), "kept");
}

#[test]
fn a_certificate_that_held_for_one_host_is_checked_again_for_the_next() {
    let (certificate, key) = issue_certificate(-1, 89);
    let servers = ["127.0.0.1", "127.0.0.3", "127.0.0.2"].map(|address| {
        let key = rcgen::KeyPair::from_pem(&key.serialize_pem()).unwrap();
        Server::start(address, Some((certificate.clone(), key)))
    });
    let list = String::from_iter(servers.iter().map(|server| server.serve(CARD_PATH, &card()).url("\n")));
    let result = fleet(listing(&list).flags("--concurrency 1 --retries 0"), 3);
    assert_eq!(column(&result, "/status"), ["complete", "incomplete", "complete"]);
    assert!(servers[1].requests().is_empty());
}
