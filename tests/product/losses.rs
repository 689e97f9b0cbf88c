//! Files that no run may destroy.

use crate::support::*;

#[test]
fn keys_that_are_appended_at_once_are_all_kept() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for number in 0..12 {
            let run = sandbox.run(&format!("keygen --key {number}.pem --jwks keys.json --append"));
            scope.spawn(|| run.text().exits(0));
        }
    });
    assert_eq!(read_json(sandbox.path("keys.json"))["keys"].as_array().unwrap().len(), 12);
}

#[test]
fn no_output_replaces_keys_or_another_name_of_an_input() {
    let (signer, sandbox) = (Signer::es256(), Sandbox::new());
    sandbox.write("a.json", card().to_string()).write("private.jwk", signer.private_jwk().to_string());
    sandbox.write("set.json", key_set(&[&signer]).to_string()).write("ca.pem", authority_pem());
    std::fs::hard_link(sandbox.path("a.json"), sandbox.path("link.json")).unwrap();
    for file in ["private.jwk", "set.json", "ca.pem", "link.json"] {
        let before = sandbox.read(file);
        for output in ["--output json=", "a.json --output jsonl=", "--bundle=", "--resume="] {
            sandbox.run(&format!("scan a.json {output}{file}")).gets_refused("overwritten");
        }
        assert_eq!(sandbox.read(file), before);
    }
}

#[test]
fn two_runs_cannot_write_one_file() {
    let (server, sandbox) = (Server::https(), Sandbox::new());
    sandbox.write("a.json", card().to_string());
    let slow = server.reply("/c.json", Reply::never()).url("/c.json");
    for first in ["--output jsonl=run.jsonl", "--resume run.jsonl"] {
        let _ = std::fs::remove_file(sandbox.path("run.jsonl"));
        let mut run = sandbox.run("scan a.json --format jsonl").args([&slow]).flags(first).trusting();
        let mut child = run.start_and_read_lines(1);
        for second in ["a.json --output jsonl=run.jsonl", "--output jsonl=run.jsonl", "--resume run.jsonl"] {
            sandbox.run("scan a.json").flags(second).gets_refused("another run");
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(sandbox.read("run.jsonl").lines().count(), 1);
    }
}

#[test]
fn a_key_server_outage_does_not_replace_a_verified_bundle() {
    let (server, sandbox) = (signed_origin(&Signer::es256()), Sandbox::new());
    let run = |line: &str| sandbox.run(line).args([server.url("")]).trusting();
    run("scan --bundle b.json").json().has_verdict("verified");
    let approved = sandbox.read("b.json");
    server.reply(KEYS_PATH, Reply::status(503));
    run("scan --bundle b.json").json().has_verdict("key_unavailable").says("was kept");
    sandbox.run("scan absent.json --output json=b.json").text().exits(2).says("holds a bundle");
    assert_eq!(sandbox.read("b.json"), approved);
}

#[test]
fn no_output_replaces_a_key_in_binary_form() {
    let der = issue_certificate(0, 1).1.serialize_der();
    scan_card(&card()).file("--bundle", "key.der", der).gets_refused("never overwritten");
}
