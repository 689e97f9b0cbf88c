//! `--catalog`.

use crate::support::*;

const CARD: &str = "application/a2a-agent-card+json";
const CATALOG: &str = "application/ai-catalog+json";

fn reports(run: Run) -> Vec<Value> {
    serde_json::from_str::<Value>(&run.flags("--format json").text().stdout).unwrap()["reports"]
        .as_array()
        .unwrap()
        .clone()
}

fn outcomes(reports: &[Value]) -> Vec<&str> {
    reports
        .iter()
        .map(|report| report["decision"].as_str().or(report["incomplete"]["reason"].as_str()).unwrap())
        .collect()
}

#[test]
fn either_well_known_path_leads_to_listed_inline_and_nested_cards() {
    for path in ["/.well-known/ard.json", "/.well-known/ai-catalog.json"] {
        let server = Server::https();
        server.serve("/a.json", &card()).serve("/b.json", &card());
        server.serve(
            "/more.json",
            &json!({"entries": [{"mediaType": "a2a-agent", "url": "b.json"}, {"type": CATALOG, "url": path}]}),
        );
        server.serve(
            path,
            &json!({"entries": [
                {"identifier": "urn:air:example.net:a", "type": CARD, "url": server.url("/a.json")},
                {"identifier": "urn:air:example.com:inline", "type": "application/json", "data": card()},
                {"type": "application/mcp-server+json", "url": "/mcp.json"},
                {"type": CARD, "url": "file:///etc/hostname"},
                {"type": CATALOG, "url": "/more.json"},
            ]}),
        );
        let run = || Run::new("scan --catalog").args([server.url("")]).trusting();
        let found = reports(run().flags("--allow-private"));
        assert_eq!(outcomes(&found), ["pass", "pass", "invalid_target", "pass"]);
        let is_mismatch = |report: &Value| report["findings"].to_string().contains("catalog-publisher-mismatch");
        assert_eq!(found.iter().map(is_mismatch).collect::<Vec<_>>(), [true, false, false, false]);
        assert_eq!(outcomes(&reports(run())), ["address_refused", "pass", "invalid_target", "address_refused"]);
    }
}

#[test]
fn endless_nesting_ends_incomplete_and_credentials_stay_at_home() {
    let (server, elsewhere) = (Server::https(), Server::https());
    let card_url = elsewhere.serve(CARD_PATH, &card()).url(CARD_PATH);
    server.handle(move |request| {
        Reply::json(&json!({"entries": [{"type": CARD, "url": card_url}, {"type": CATALOG, "url": format!("/x{}", request.path)}]}))
    });
    let run =
        Run::new("scan --allow-private --bearer-token a-long-token --catalog").args([server.url("/c.json")]).trusting();
    assert_eq!(outcomes(&reports(run)), ["pass", "invalid_target"]);
    assert!(
        server.requests().len() == 5
            && server.requests().iter().all(|request| request.headers.contains_key("authorization"))
    );
    assert!(!elsewhere.requests()[0].headers.contains_key("authorization"));
}

#[test]
fn what_is_no_catalog_or_lists_no_card_is_refused() {
    Run::new("scan").file("--catalog", "c.json", card().to_string()).gets_refused("not a catalog");
    Run::new("scan").file("--catalog", "c.json", r#"{"entries": []}"#).gets_refused("lists no Agent Card");
    let many = json!({"entries": vec![json!({"type": CARD, "data": {}}); 10_001]});
    Run::new("scan").file("--catalog", "c.json", many.to_string()).gets_refused("more than 10000");
}
