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
    let mut folder = sandbox.path("");
    for line in script.lines() {
        let mut shell = Command::new("sh");
        shell
            .env_clear()
            .env("PATH", format!("{}:/usr/bin:/bin", binaries.display()))
            .env("SSL_CERT_FILE", sandbox.path("ca.pem"));
        let output = shell
            .current_dir(&folder)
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
        folder.extend(line.split_once("&& cd ").map(|(_, entered)| entered));
        for path in [CARD_PATH, KEYS_PATH] {
            if let Ok(bytes) = std::fs::read(folder.join(format!("public{path}"))) {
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

#[test]
fn the_readme() {
    let (script, origin) = (code_blocks("README.md", "sh").concat(), signed_origin(&Signer::es256()));
    let [example, gate, "cargo test"] = script.lines().collect::<Vec<_>>()[..] else {
        panic!("a command is not tested")
    };
    let mut example = Run::new(example.strip_prefix("cargo run --release -- ").unwrap());
    example.command.current_dir(repository(""));
    example.text().exits(1).says(&code_blocks("README.md", "text")[0]);
    let gate = gate.strip_prefix("a2a-evidence ").unwrap().replace("https://agent.example.com", &origin.url(""));
    Run::new(&gate).trusting().text().exits(0);
}

#[test]
fn the_policy_that_skips_signatures_passes_a_tampered_card() {
    let signer = Signer::es256();
    let tampered = patched(signer.sign(card(), json!({})), json!({"name": "Another"}));
    let server = signed_origin(&signer);
    let scan = || scan(server.serve(CARD_PATH, &tampered).url("")).trusting();
    scan().json().exits(1);
    scan().policy(&code_blocks("docs/other-tools.md", "toml")[0]).json().exits(0).has_verdict("does_not_verify");
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| Some(line.strip_prefix('#')?.trim_start_matches('#').trim()));
    headings
        .map(|heading| heading.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
        .collect()
}

#[test]
fn links_lead_somewhere() {
    let docs = std::fs::read_dir(repository("docs")).unwrap().map(|page| page.unwrap().path());
    for page in docs.chain(["README.md", "SECURITY.md", "CHANGELOG.md"].map(repository)) {
        let text = std::fs::read_to_string(&page).unwrap();
        for event in pulldown_cmark::Parser::new(&text) {
            let pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { dest_url: link, .. }) = event else {
                continue;
            };
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let is_there =
                || target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|own| own == anchor));
            assert!(link.starts_with("https:") || is_there(), "{link} in {}", page.display());
        }
    }
}
