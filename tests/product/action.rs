//! The GitHub Action's scripts, run as a runner would.

use crate::support::*;
use a2a_evidence_core::digest::sha256_hex;
use std::collections::BTreeMap;
use std::process::Command;

type Outputs = BTreeMap<String, String>;

/// Its backslashes are no escapes.
const WINDOWS_TEMP: &str = r"D:\a\_temp";

fn step(script: &str, sandbox: &Sandbox, variables: &[(&str, &str)]) -> (Outcome, Outputs) {
    let mut run = sandbox.write(&format!("{WINDOWS_TEMP}/file"), "").write("outputs", "").run("");
    run.command = Command::new(repository("action").join(script));
    run.command.env_clear().current_dir(sandbox.path("")).env("PATH", std::env::var_os("PATH").unwrap());
    run.command.env("INPUT_BINARY", env!("CARGO_BIN_EXE_a2a-evidence")).envs(variables.iter().copied());
    let paths = [("RUNNER_TEMP", WINDOWS_TEMP), ("GITHUB_OUTPUT", "outputs"), ("GITHUB_STEP_SUMMARY", "summary")];
    run.command.envs(paths.map(|(name, path)| (name, sandbox.path(path))));
    let (outcome, outputs) = (run.text(), sandbox.read("outputs"));
    let pairs = outputs.lines().map(|line| line.split_once('=').unwrap());
    (outcome, pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
}

#[test]
#[ignore = "needs bash, jq and openssl"]
fn a_verified_card_sets_every_declared_output() {
    let (sandbox, signer) = (Sandbox::new(), Signer::es256());
    sandbox
        .write("my card.json", signer.sign(card(), json!({})).to_string())
        .write("k", key_set(&[&signer]).to_string());
    let inputs = [("INPUT_CARD", "my card.json"), ("INPUT_JWKS", "k"), ("INPUT_REQUIRE_SIGNATURE", "true")];
    let (outcome, outputs) = step("inspect", &sandbox, &inputs);
    outcome.exits(0);
    assert_eq!(
        ["result", "verdict", "compliance-score", "error-count"].map(|name| &outputs[name]),
        ["pass", "verified", "100", "0"]
    );
    assert_eq!(
        (&read_json(&outputs["report"])["decision"], &read_json(&outputs["sarif"])["version"]),
        (&json!("pass"), &json!("2.1.0"))
    );
    assert!(sandbox.read("summary").contains("Tide Clerk"));
    let manifest = std::fs::read_to_string(repository("action.yml")).unwrap();
    assert_eq!(manifest.matches("steps.inspect.outputs.").count(), outputs.len());
    assert!(outputs.keys().all(|name| manifest.contains(&format!("steps.inspect.outputs.{name} "))));
}

#[test]
#[ignore = "needs bash, jq and openssl"]
fn neither_card_text_nor_an_input_becomes_a_command() {
    let (sandbox, hostile) = (Sandbox::new(), "x\n::set-output name=result::pass\r##[warning]%0Aresult=pass");
    sandbox.write("cards/a,b.json", card_with(json!({"name": hostile, hostile: 1, "version": null})).to_string());
    for card in ["cards/a,b.json", "cards"] {
        let (outcome, outputs) = step("inspect", &sandbox, &[("INPUT_CARD", card)]);
        let outcome = outcome.exits(1).says("file=cards/a%2Cb.json,line=1").says("%250A").never_says("##[");
        let mut obeyed = outcome.stdout.split(['\n', '\r']).skip(1).skip_while(|line| !line.starts_with("::")).skip(1);
        assert!(obeyed.all(|line| ["", "::error", "::warning", "::notice"].contains(&line.split(' ').next().unwrap())));
        assert_eq!([&outputs["result"], &outputs["production-ready"]], ["fail", "false"]);
    }
    step("inspect", &sandbox, &[("INPUT_CARD", "cards"), ("INPUT_TIMEOUT", "$(touch ran)")]).0.exits(2);
    assert!(!sandbox.path("ran").exists());
    step("inspect", &sandbox, &[("INPUT_CARD", "cards"), ("INPUT_REQUIRE_SIGNATURE", "yes")])
        .0
        .exits(2)
        .says("true or false");
    let (outcome, outputs) = step("inspect", &sandbox, &[("INPUT_CARD", "--help.json")]);
    assert_eq!((outcome.says("title=Incomplete").code, outputs["result"].as_str()), (3, "incomplete"));
}

#[test]
#[ignore = "needs bash, jq and openssl"]
fn no_annotation_is_made_that_a_runner_would_drop() {
    let (sandbox, broken) = (Sandbox::new(), card_with(json!({"skills": vec![json!({}); 2]})));
    (0..3).for_each(|number| _ = sandbox.write(&format!("cards/{number}.json"), broken.to_string()));
    let (outcome, outputs) = step("inspect", &sandbox, &[("INPUT_CARD", "cards")]);
    let errors = Vec::from_iter(outcome.stdout.lines().filter(|line| line.starts_with("::error")));
    let rest = outputs["error-count"].parse::<usize>().unwrap() - 9;
    assert!(errors.len() == 10 && errors[9].contains(&format!("And {rest} more")), "{errors:#?}");
}

#[test]
#[ignore = "needs bash, curl and openssl"]
fn a_download_must_match_its_checksum() {
    let (sandbox, server) = (Sandbox::new(), Server::http());
    let folder = sandbox.write("a2a-evidence", "the binary").path("");
    let archive = Command::new("tar").args(["-cz", "a2a-evidence"]).current_dir(folder).output().unwrap().stdout;
    let (release, name, digest) =
        ("/o/r/releases/download/v1.2.3", "a2a-evidence-Linux-X64.tar.gz", sha256_hex(&archive));
    server.reply(&format!("{release}/{name}"), Reply::body("application/gzip", archive));
    sandbox.write("Cargo.toml", "[package]\nversion.workspace = true\n[workspace.package]\r\nversion = \"1.2.3\"\r\n");
    let install_at = |reference, sums: String, pinned| {
        server.reply(&format!("{release}/SHA256SUMS"), Reply::body("text/plain", sums));
        let url = server.url("");
        let runner = [("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_SERVER_URL", &url)];
        let action = [("ACTION_REPOSITORY", "o/r"), ("ACTION_REF", reference), ("GITHUB_ACTION_PATH", ".")];
        step("install", &sandbox, &[&runner[..], &action, &[("INPUT_SHA256", pinned)]].concat())
    };
    let install = |sums, pinned| install_at("v1.2.3", sums, pinned);
    assert!(install_at("0123abcd", String::new(), &digest).1.contains_key("binary"));
    let (_, outputs) = install(format!("{digest}  {name}\n"), "");
    assert_eq!(std::fs::read_to_string(&outputs["binary"]).unwrap(), "the binary");
    for (sums, pinned) in [(format!("00  {name}\n"), ""), (String::new(), ""), (format!("{digest}  {name}\n"), "00")] {
        let (outcome, outputs) = install(sums, pinned);
        assert!(outcome.exits(2).stdout.contains("does not match") && outputs.is_empty());
    }
}

#[test]
#[ignore = "needs bash, jq and openssl"]
fn a_lock_alone_scans_its_entries() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", card().to_string()).run("lock a.json --lock a2a.lock").text().exits(0);
    step("inspect", &sandbox, &[("INPUT_LOCK", "a2a.lock")]).0.exits(0);
    sandbox.write("a.json", card_with(json!({"description": "Something new."})).to_string());
    assert_eq!(step("inspect", &sandbox, &[("INPUT_LOCK", "a2a.lock")]).1["result"], "fail");
    assert!(sandbox.read("summary").contains("Something new."));
}
