//! The documented rules of GitHub, GitLab and pre-commit, which no test can run on.

use crate::formats::sample_documents;
use crate::support::*;
use std::collections::HashSet;

fn text_of(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

/// Holds a log to "SARIF support for code scanning", and returns its run.
#[track_caller]
fn as_github_takes_it(log: &str) -> Value {
    let run = serde_json::from_str::<Value>(log).unwrap()["runs"][0].take();
    let (rules, results) = (run["tool"]["driver"]["rules"].as_array().unwrap(), run["results"].as_array().unwrap());
    assert!(log.len() < 10_000_000 && results.len() <= 25_000 && run["invocations"][0]["executionSuccessful"] == true);
    for rule in rules {
        for text in ["shortDescription", "fullDescription", "help"].map(|name| rule[name]["text"].as_str().unwrap()) {
            assert!((1..=1024).contains(&text.len()), "{rule}");
        }
        let score = rule["properties"]["security-severity"].as_str().map(|score| score.parse::<f32>().unwrap());
        assert_eq!(
            score.is_some_and(|score| score > 0.0 && score <= 10.0),
            rule["properties"]["tags"][0] == "security"
        );
    }
    let mut alerts = HashSet::new();
    for result in results {
        let place = &result["locations"][0]["physicalLocation"];
        let uri = place["artifactLocation"]["uri"].as_str().unwrap();
        assert!(uri.starts_with("file:///") || !(uri.contains(':') || uri.starts_with('/')), "{uri}");
        let corners = ["startLine", "startColumn", "endLine", "endColumn"];
        assert!(corners.iter().all(|name| place["region"][name].as_u64() >= Some(1)), "{result}");
        assert!(
            rules.iter().any(|rule| rule["id"] == result["ruleId"]) && result["suppressions"].is_null(),
            "{result}"
        );
        assert!(alerts.insert((
            uri,
            &result["ruleId"],
            result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap()
        )));
        // Or more than 25,000 of them would fit in the log.
        assert!(result.to_string().len() > 360 || results.len() < 100, "{result}");
    }
    run
}

fn rule_ids(run: &Value) -> Vec<&str> {
    run["results"].as_array().unwrap().iter().map(|result| result["ruleId"].as_str().unwrap()).collect()
}

#[test]
fn code_scanning_takes_every_kind_of_log() {
    let runs = Vec::from_iter(sample_documents("sarif").iter().map(|log| as_github_takes_it(log)));
    assert!(!rule_ids(&runs[1]).contains(&"field-type"), "a waived finding would be an open alert");
    for incomplete in [2, 3, 4, 6] {
        assert!(rule_ids(&runs[incomplete]).contains(&"inspection-incomplete"), "{incomplete}");
    }
}

#[test]
fn a_finding_at_a_url_is_ranked_and_names_it() {
    let server = Server::https();
    server.serve(CARD_PATH, &card());
    let run =
        as_github_takes_it(&scan(server.url("")).trusting().flags("--require-signature --format sarif").text().stdout);
    let (result, rules) = (&run["results"][0], run["tool"]["driver"]["rules"].as_array().unwrap());
    assert!(result["message"]["text"].as_str().unwrap().contains(&server.url("")));
    assert!(result["locations"][0].to_string().contains("\"remote/127.0.0.1_"), "{result}");
    let rule = rules.iter().find(|rule| rule["id"] == "signature-required").unwrap();
    assert!(rule["properties"]["security-severity"].as_str() >= Some("7.0"), "{rule}");
}

fn flooded_card() -> String {
    card_with(json!({"skills": vec![json!({}); 9000], "defaultInputModes": vec![1; 9000], "defaultOutputModes": vec!["text"; 9000]})).to_string()
}

#[test]
fn a_flood_of_findings_fits_and_hides_no_other_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", flooded_card()).write("z.json", card_for("http://agent.example.com").to_string());
    for (targets, notice) in [("a.json", "findings."), ("a.json z.json", "1 target.")] {
        let outcome = sandbox.run("scan --format sarif --output junit=j.xml").flags(targets).text().exits(1);
        let run = as_github_takes_it(&outcome.stdout);
        assert!(run["invocations"].to_string().contains(notice) && sandbox.read("j.xml").len() < 1_000_000);
        assert!(["field-missing", "field-type"].iter().all(|rule| rule_ids(&run).contains(rule)));
        assert_eq!(rule_ids(&run).contains(&"endpoint-plain-http"), targets.contains('z'));
    }
}

#[test]
fn a_large_fleet_fits_gitlab_with_every_target_and_its_failures_whole() {
    let (sandbox, folder) = (Sandbox::new(), "a-folder-with-a-long-name-".repeat(9));
    (0..800).for_each(|number| _ = sandbox.write(&format!("{folder}/{number}.json"), card().to_string()));
    sandbox.write(&format!("{folder}/z.json"), card_with(json!({"name": 1})).to_string());
    let xml = sandbox.run("scan --format junit").args([&folder]).text().exits(1).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suites = Vec::from_iter(document.root_element().children().filter(|node| node.is_element()));
    let cases = |index: usize| suites[index].attribute("tests").unwrap().parse::<usize>().unwrap();
    assert!(xml.len() < 30_000_000 && suites.len() == 801, "{} bytes", xml.len());
    assert_eq!((cases(799), cases(800), suites[800].attribute("failures")), (1, cases(0), Some("1")));
}

#[test]
fn workflows_pin_their_actions_and_ask_for_what_they_need() {
    let all = [".github/workflows/ci.yml", ".github/workflows/release.yml", "docs/pipelines.md", "docs/locking.md"]
        .map(text_of)
        .concat();
    for action in all.split("uses: ").skip(1).filter_map(|rest| rest.split_whitespace().next()) {
        let is_pinned = action.split_once('@').is_some_and(|(_, commit)| commit.len() == 40 || commit == "COMMIT");
        assert!(is_pinned || action == "./", "{action}");
    }
    assert!(!all.contains("ubuntu-22.04"), "those runners end in April 2027");
    assert!(all.contains("security-events: write") && all.contains("actions: read"));
}

#[test]
fn the_pre_commit_hook_builds_with_the_lock_file() {
    assert!(text_of(".pre-commit-hooks.yaml").contains("\n  language: python\n"));
    assert!(text_of("pyproject.toml").contains("\nlocked = true\n"));
}
