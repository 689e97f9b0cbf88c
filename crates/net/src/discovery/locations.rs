//! Where to look for a card.

use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::quote_up_to;
use url::Url;

const WELL_KNOWN: [&str; 2] = [".well-known/agent-card.json", ".well-known/agent.json"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A `.json` URL: the card is there or nowhere.
    Exact,
    /// The given path, which is as likely to be the agent's endpoint as its card.
    GivenPath,
    WellKnown,
    /// Where a managed platform with such URLs keeps its cards.
    Platform,
    /// The origin's own card, which may belong to another agent.
    Origin,
}

pub fn locations(target: &Url) -> Vec<(Url, Role)> {
    if target.path().to_ascii_lowercase().ends_with(".json") {
        return vec![(target.clone(), Role::Exact)];
    }
    let below = |base: &str, role| {
        WELL_KNOWN.map(|name| {
            let mut url = target.clone();
            url.set_path(&format!("{base}/{name}"));
            (url, role)
        })
    };
    match target.path().trim_end_matches('/') {
        "" => below("", Role::WellKnown).into(),
        path => {
            // A platform refuses other paths in ways that would end the search, so its own place comes first.
            let first = platform_place(target, path).map(|url| (url, Role::Platform));
            let last = langgraph_place(target, path).map(|url| (url, Role::Origin));
            let own = [(target.clone(), Role::GivenPath)].into_iter().chain(below(path, Role::WellKnown));
            first.into_iter().chain(own).chain(last).chain(below("", Role::Origin)).collect()
        }
    }
}

/// Told by the path alone, since gateways and private endpoints give a platform other host names.
fn platform_place(target: &Url, path: &str) -> Option<Url> {
    let mut url = target.clone();
    let rest = match path.split('/').collect::<Vec<_>>()[..] {
        // AWS AgentCore. Its `/invocations` has the card at the usual place below it.
        [.., "runtimes", arn] if arn.starts_with("arn") => "/invocations/.well-known/agent-card.json",
        // Google's Agent Engine.
        [.., "reasoningEngines", _] => "/a2a/v1/card",
        [.., "reasoningEngines", _, "a2a"] => "/v1/card",
        // Microsoft Foundry.
        [.., "projects", _, "agents", _] => "/endpoint/protocols/a2a/agentCard/v1.0",
        [.., "endpoint", "protocols", "a2a"] => "/agentCard/v1.0",
        _ => return None,
    };
    url.set_path(&format!("{path}{rest}"));
    Some(url)
}

/// LangGraph has one card URL, and picks the assistant by its query.
fn langgraph_place(target: &Url, path: &str) -> Option<Url> {
    let is_uuid = |text: &str| text.len() == 36 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let (base, assistant) = path.rsplit_once("/a2a/").filter(|(_, assistant)| is_uuid(assistant))?;
    let mut url = target.clone();
    url.set_path(&format!("{base}/{}", WELL_KNOWN[0]));
    url.query_pairs_mut().append_pair("assistant_id", assistant);
    Some(url)
}

/// What to try when no location has a card.
pub fn lead(target: &Url) -> String {
    let path = target.path();
    if !path.to_ascii_lowercase().ends_with(".json") {
        return "If it is elsewhere, give its full URL.".to_owned();
    }
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut base = target.clone();
    base.set_path(folder.trim_end_matches("/.well-known"));
    let usual = if folder.ends_with("/.well-known") { "" } else { "Cards are usually below `.well-known`. " };
    format!("{usual}To search the usual places, give the base URL, {}.", quote_up_to(redact_url(&base).as_str(), 300))
}
