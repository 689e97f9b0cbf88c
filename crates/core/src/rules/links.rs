//! The documentation, icon and provider links, judged by their text. None is contacted.

use super::prelude::*;
use crate::address;
use crate::card::endpoints::parse_web_address;
use crate::card::fields::Format;
use url::Url;

pub const RULES: &[&Rule] = &[&INTERNAL, &PLAIN_HTTP, &LINK];

static INTERNAL: Rule = Rule {
    id: "link-internal",
    severity: Medium,
    effect: Trust,
    scope: Scope::Public,
    basis: Policy,
    summary: "A public card links to a loopback, private or internal address, which sends registries and readers into their own network.",
    fix: "Link to a public `https://` URL.",
    example: in_card(r#""iconUrl": "http://10.0.0.5/icon.png""#, r#""iconUrl": "https://example.com/icon.png""#),
    check: OnCard(&|facts, out| {
        report_where(
            facts,
            |url| !address::has_public_host(url),
            "cannot be reached from the internet, where the card is published",
            out,
        );
    }),
    ..USUAL
};

static PLAIN_HTTP: Rule = Rule {
    id: "link-plain-http",
    severity: Low,
    effect: Trust,
    scope: Scope::Card,
    basis: Policy,
    summary: "A link to a public host is not encrypted.",
    fix: "Link to the `https://` URL.",
    example: in_card(
        r#""documentationUrl": "http://example.com/docs""#,
        r#""documentationUrl": "https://example.com/docs""#,
    ),
    check: OnCard(&|facts, out| {
        report_where(facts, |url| url.scheme() == "http" && address::has_public_host(url), "is not encrypted", out);
    }),
    ..USUAL
};

static LINK: Rule = Rule {
    id: "link-invalid",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.1; 0.3 §5.5"),
    summary: "A documentation, icon or provider link is not a web address.",
    fix: "Write an absolute `https://` URL.",
    example: in_card(r#""documentationUrl": "/docs""#, r#""documentationUrl": "https://example.com/docs""#),
    check: OnCard(&|facts, out| {
        for (node, text) in facts.texts(Format::Link).filter(|(_, text)| !text.starts_with("data:image/")) {
            if let Err(why) = parse_web_address(text) {
                out.add(node, format!("{} {why}.", quote(text)));
            }
        }
    }),
    ..USUAL
};

fn report_where(facts: &Facts, is_wrong: impl Fn(&Url) -> bool, complaint: &str, out: &mut Observations) {
    for (node, text) in
        facts.texts(Format::Link).filter(|(_, text)| parse_web_address(text).is_ok_and(|url| is_wrong(&url)))
    {
        out.add(node, format!("The link {} {complaint}.", quote(text)));
    }
}
