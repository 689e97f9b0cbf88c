//! The manual's commands, run as written.

use crate::support::*;
use std::path::Path;
use std::process::Command;

fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

/// Runs each line in a shell. The example origin is a loopback server that serves `public/`.
fn follow(page: &str) {
    let (sandbox, server) = (Sandbox::new(), Server::https());
    sandbox.write("ca.pem", authority_pem());
    assert!(
        Command::new("cp").arg("-r").args([repository("testvectors"), sandbox.path("")]).status().unwrap().success()
    );
    let binaries = Path::new(env!("CARGO_BIN_EXE_a2a-evidence")).parent().unwrap();
    let script = code_blocks(page, "sh").concat();
    assert!(script.contains("a2a-evidence "));
    for line in script.lines() {
        let mut shell = Command::new("sh");
        shell.env_clear().env("PATH", format!("{}:/usr/bin:/bin", binaries.display())).env("SSL_CERT_FILE", "ca.pem");
        let output = shell
            .current_dir(sandbox.path(""))
            .args(["-c", &line.replace("https://agent.example.com", &server.url(""))])
            .output()
            .unwrap();
        let expected = line.split_once("# exit ").map_or(0, |(_, code)| code.parse().unwrap());
        assert_eq!(
            output.status.code(),
            Some(expected),
            "{line}\n{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
        for path in [CARD_PATH, KEYS_PATH] {
            if let Ok(bytes) = std::fs::read(sandbox.path(&format!("public{path}"))) {
                server.reply(path, Reply::body("application/json", bytes));
            }
        }
    }
}

#[test]
fn the_release_walk_through() {
    follow("docs/publishing.md");
}

#[test]
fn attesting() {
    follow("docs/evidence.md");
}

#[test]
fn what_only_a_baseline_can_show() {
    follow("docs/diff.md");
}

#[test]
fn the_sample_policy_loads() {
    assert_eq!(
        scan_card(&card()).policy(&code_blocks("docs/policy.md", "toml")[0]).json().report["policy"]["name"],
        "release"
    );
}
