//! Advertised endpoints, judged by their text. None is contacted.

use super::prelude::*;
use crate::address;
use crate::card::endpoints::Endpoint;
use std::collections::{HashMap, HashSet};
use url::Url;

pub const RULES: &[&Rule] = &[
    &MALFORMED,
    &CREDENTIALS,
    &PLAIN_HTTP,
    &INTERNAL,
    &NOT_ALLOWED,
    &BIND_ADDRESS,
    &THE_CARD,
    &LOCAL,
    &OTHER_HOST,
    &DUPLICATE,
];

macro_rules! interface {
    ($url:literal) => {
        concat!(
            r#""supportedInterfaces": [{"url": ""#,
            $url,
            r#"", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#
        )
    };
}

static MALFORMED: Rule = Rule {
    id: "endpoint-malformed",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.6; 0.3 §5.6.1"),
    summary: "An endpoint is not an absolute URL that its binding can use.",
    fix: "Write the full URL, such as `https://agent.example.com/a2a`. A gRPC endpoint may be `host:port`.",
    example: in_card(interface!("/a2a"), interface!("https://agent.example.com/a2a")),
    check: OnCard(&|facts, out| {
        for (endpoint, url) in &facts.addresses {
            if let Err(why) = url {
                complain(endpoint, why, out);
            }
        }
    }),
    ..USUAL
};

static CREDENTIALS: Rule = Rule {
    id: "endpoint-credentials",
    severity: High,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §14.3; 0.3 §5.4"),
    summary: "An endpoint URL holds a user name, password or key.",
    fix: "Remove it from the URL, revoke it, and declare a security scheme.",
    example: in_card(
        interface!("https://clerk:tide@agent.example.com/a2a"),
        interface!("https://agent.example.com/@clerk?region=eu"),
    ),
    check: OnCard(&|facts, out| {
        let with_secret: HashSet<_> =
            facts.exposed.iter().filter(|found| found.is_credential()).map(|found| found.node).collect();
        for (endpoint, url) in &facts.addresses {
            let has_user = url.as_ref().is_ok_and(|url| !url.username().is_empty() || url.password().is_some());
            if has_user || with_secret.contains(&endpoint.node.id) {
                complain(endpoint, "holds a credential", out);
            }
        }
    }),
    ..USUAL
};

static PLAIN_HTTP: Rule = Rule {
    id: "endpoint-plain-http",
    severity: High,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §7.1; 0.3 §4.1"),
    summary: "A public endpoint is not encrypted.",
    fix: "Advertise the `https://` URL. Behind a TLS proxy, configure it, or make the server trust `X-Forwarded-Proto`.",
    example: in_card(interface!("http://agent.example.com/a2a"), interface!("http://localhost:9999/a2a")),
    check: OnCard(&|facts, out| {
        report_where(facts, |url| is_plain(url) && address::has_public_host(url), "is not encrypted", out)
    }),
    ..USUAL
};

static INTERNAL: Rule = Rule {
    id: "endpoint-internal",
    severity: High,
    effect: Trust,
    scope: Scope::Public,
    basis: Policy,
    summary: "A public card advertises a loopback, private, internal or bind address, which sends clients into their own network.",
    fix: "Advertise the public URL. Behind a proxy, configure it, or make the server trust `X-Forwarded-Host`.",
    example: in_card(
        interface!("https://agent.prod.svc.cluster.local/a2a"),
        interface!("https://agent.example.com/a2a"),
    ),
    check: OnCard(&|facts, out| {
        let complaint = "cannot be reached from the internet, where the card is published";
        report_where(facts, |url| !address::has_public_host(url), complaint, out);
    }),
    ..USUAL
};

static NOT_ALLOWED: Rule = Rule {
    id: "endpoint-host-not-allowed",
    severity: High,
    effect: Trust,
    scope: Scope::AllowedHosts,
    basis: Policy,
    summary: "An endpoint's host is not in the policy's `allowed_endpoint_hosts`.",
    fix: "Move the endpoint to an allowed host, or add its host to the policy.",
    example: in_words(
        "`https://agent.example.net/a2a` under `allowed_endpoint_hosts = [\"*.example.com\"]`",
        "`https://agent.example.com/a2a` under the same policy",
    ),
    check: OnCard(&|facts, out| {
        let allowed = || facts.terms.allowed_hosts.into_iter().flatten();
        let is_foreign = |url: &Url| !allowed().any(|pattern| address::host_matches(address::host_name(url), pattern));
        report_where(facts, is_foreign, "is on a host that the policy does not allow", out);
    }),
    ..USUAL
};

static BIND_ADDRESS: Rule = Rule {
    id: "endpoint-bind-address",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Policy,
    summary: "An endpoint is `0.0.0.0` or `[::]`: where a server listens, not where a client connects.",
    fix: "Advertise the name that clients use to reach the agent.",
    example: in_card(interface!("http://0.0.0.0:9999/"), interface!("http://127.0.0.1:9999/")),
    redundant_beside: &[("endpoint-internal", SamePlace)],
    check: OnCard(&|facts, out| {
        report_where(
            facts,
            |url| address::literal(url).is_some_and(|ip| ip.is_unspecified()),
            "is a bind address",
            out,
        );
    }),
    ..USUAL
};

static THE_CARD: Rule = Rule {
    id: "endpoint-is-card",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.6; 0.3 §5.6.1"),
    summary: "An endpoint is the address of a card, where no agent answers calls.",
    fix: "Advertise the URL at which the agent takes requests.",
    example: in_card(
        interface!("https://agent.example.com/.well-known/agent-card.json"),
        interface!("https://agent.example.com/"),
    ),
    check: OnCard(&|facts, out| {
        // An agent may answer a GET at its own endpoint with its card, so only a file's name tells.
        let is_this_file = |url: &Url| url.path().ends_with(".json") && facts.capture.urls().any(|own| own == url);
        let is_a_card = |url: &Url| ["/agent-card.json", "/agent.json"].iter().any(|name| url.path().ends_with(name));
        report_where(facts, |url| is_a_card(url) || is_this_file(url), "is the card itself, not the agent", out);
    }),
    ..USUAL
};

static LOCAL: Rule = Rule {
    id: "endpoint-local",
    severity: Low,
    effect: Trust,
    scope: Scope::Card,
    basis: Policy,
    summary: "A card that is not known to be public has a loopback endpoint, or an unencrypted internal one.",
    fix: "Fine for development. Before publishing, advertise a public `https://` URL.",
    example: in_card(interface!("http://localhost:9999/"), interface!("https://agent.corp.internal/a2a")),
    redundant_beside: &[("endpoint-internal", SamePlace), ("endpoint-bind-address", SamePlace)],
    check: OnCard(&|facts, out| {
        report_where(facts, address::is_loopback, "can be reached only from the agent's own machine", out);
        let is_internal = |url: &Url| !address::is_loopback(url) && !address::has_public_host(url);
        report_where(facts, |url| is_plain(url) && is_internal(url), "is internal and not encrypted", out);
    }),
    ..USUAL
};

static OTHER_HOST: Rule = Rule {
    id: "endpoint-other-host",
    severity: Low,
    effect: Trust,
    scope: Scope::AnyHostAllowed,
    basis: Advisory,
    summary: "An endpoint is on another host or port than the card, which says nothing about who runs it. Google's ADK \
        refuses an endpoint off the card's origin.",
    fix: "Check that it belongs to the publisher. `allowed_endpoint_hosts` in a policy records the answer.",
    example: in_card(interface!("https://agent.example.net/a2a"), interface!("https://agent.example.com:443/a2a")),
    check: OnCard(&|facts, out| {
        let own = facts.capture.card_url().map_or("", address::host_name);
        let complaint = format!("is not on the card's host, {}", quote(own));
        report_where(facts, |url| address::host_name(url) != own && address::has_public_host(url), &complaint, out);
        let Some(card_url) = facts.capture.card_url() else { return };
        let is_on_another_port = |url: &Url| {
            url.scheme() == card_url.scheme() && address::host_name(url) == own && url.port() != card_url.port()
        };
        let complaint = "is on another port than the card, so Google's ADK refuses it";
        report_where(facts, |url| is_on_another_port(url) && address::has_public_host(url), complaint, out);
    }),
    ..USUAL
};

static DUPLICATE: Rule = Rule {
    id: "interface-duplicate",
    severity: Low,
    effect: Compliance,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §8.3.1"),
    summary: "An interface is listed twice with the same URL, binding, version and tenant.",
    fix: "Remove the later entry.",
    example: in_card(
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}, {"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#,
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}, {"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "0.3"}]"#,
    ),
    is_fixable: true,
    check: OnCard(&|facts, out| {
        let mut seen = HashMap::new();
        for &Endpoint { node, address, binding, version, tenant, .. } in
            facts.endpoints.iter().filter(|endpoint| !endpoint.is_legacy)
        {
            let Some(interface) = facts.card.root.path_to(node.id).nth(2) else { continue };
            let first = *seen.entry((address, binding, version, tenant)).or_insert(interface);
            if first.id != interface.id {
                out.add(node, "This interface repeats an earlier one.")
                    .mend(Mend::safe_if(interface.equals(first), [Edit::Remove(interface.id)]));
            }
        }
    }),
    ..USUAL
};

fn report_where(facts: &Facts, is_wrong: impl Fn(&Url) -> bool, complaint: &str, out: &mut Observations) {
    for (endpoint, _) in facts.addresses.iter().filter(|(_, url)| url.as_ref().is_ok_and(&is_wrong)) {
        complain(endpoint, complaint, out);
    }
}

fn complain(endpoint: &Endpoint, complaint: &str, out: &mut Observations) {
    out.add(endpoint.node, format!("The endpoint {} {complaint}.", quote(endpoint.address)));
}

fn is_plain(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "ws")
}
