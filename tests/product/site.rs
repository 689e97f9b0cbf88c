//! `--output site=FOLDER`, and the attestations that are published with it.

use crate::support::*;
use std::collections::BTreeSet;

fn cards() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cards/a.json", card().to_string());
    sandbox.write("cards/b.json", card_with(json!({"name": "<script>alert(1)</script>", "version": null})).to_string());
    sandbox
}

fn agents(sandbox: &Sandbox) -> BTreeSet<String> {
    std::fs::read_dir(sandbox.path("cards/site/agents"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn addresses_last_while_other_targets_come_and_go() {
    let sandbox = cards();
    let publish = || sandbox.run("scan cards --output site=cards/site").text();
    publish().exits(1);
    let first = agents(&sandbox);
    assert_eq!(read_json(sandbox.path("cards/site/summary.json"))["targets"], 2);
    for (folder, result) in first.iter().zip(["pass", "fail"]) {
        assert_eq!(read_json(sandbox.path(&format!("cards/site/agents/{folder}/report.json")))["decision"], result);
        assert!(sandbox.read(&format!("cards/site/agents/{folder}/badge.svg")).contains(result));
        assert!(sandbox.read("cards/site/index.html").contains(&format!("agents/{folder}/index.html")));
        assert!(!sandbox.read(&format!("cards/site/agents/{folder}/index.html")).contains("<script"));
    }
    assert!(!sandbox.read("cards/site/index.html").contains("<script>"));
    std::fs::rename(sandbox.path("cards/b.json"), sandbox.path("cards/0.json")).unwrap();
    publish().says("2 targets");
    assert_eq!(agents(&sandbox).intersection(&first).collect::<Vec<_>>(), [first.first().unwrap()]);
}

#[test]
fn another_site_is_never_overwritten() {
    cards().write("docs/index.html", "mine").run("scan cards --output site=docs").gets_refused("another site");
}

#[test]
fn attestations_name_their_bundles_and_a_fleets_file_is_read_whole() {
    let sandbox = cards();
    let run = |line: &str| sandbox.run(line).text();
    run("keygen --key k.pem --jwks k.json").exits(0);
    run("scan cards --attest k.pem --attestation all.jsonl --bundle bundles").exits(1);
    run("verify-attestation all.jsonl --key k.json --bundle bundles")
        .exits(1)
        .says("1 passed, 1 failed")
        .says("is authentic: signed");
    run("scan cards/a.json --attest k.pem --attestation one.json --bundle b.json --fail-on low").exits(0);
    run("verify-attestation one.json --key k.json --bundle b.json").exits(0);
    run("verify-attestation one.json --key k.json --bundle bundles").exits(1).says("another bundle");

    run("scan cards --attest k.pem --attestation later.jsonl").exits(1);
    let passing = |name: &str| {
        run(&format!("verify-attestation {name} --key k.json --format json")).stdout.contains("\"missing\": 0")
    };
    let line = |name: &str, number| sandbox.read(name).lines().nth(number).unwrap().to_owned() + "\n";
    for number in 0..2 {
        sandbox.write("spliced.jsonl", line("all.jsonl", 0) + &line("later.jsonl", number));
        assert!(passing("later.jsonl") && !passing("spliced.jsonl"));
    }

    // Without the failure, what is left must not pass for the whole fleet.
    let is_of_a = |line: &&str| {
        sandbox
            .write("line", line)
            .run("verify-attestation line --key k.json --format json")
            .text()
            .stdout
            .contains("a.json")
    };
    sandbox.write(
        "cut.jsonl",
        sandbox.read("all.jsonl").lines().filter(is_of_a).map(|line| format!("{line}\n{line}\n")).collect::<String>(),
    );
    run("verify-attestation cut.jsonl --key k.json").exits(3).says("1 not scanned");
}
