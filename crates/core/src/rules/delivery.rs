//! How the card was served.

use super::prelude::*;
use super::shared::report_nested;
use crate::address;
use crate::report::Certificate;
use jiff::{SignedDuration, Timestamp};

static OTHER_PUBLISHER: Rule = Rule {
    id: "catalog-publisher-mismatch",
    severity: Medium,
    effect: Trust,
    scope: Scope::Catalogued,
    basis: Policy,
    summary: "A catalog lists the card under one publisher's domain, and the card is on another. For an inline card, its endpoints count.",
    fix: "Check that the publisher really runs this agent, or correct the entry's `identifier`.",
    example: in_words("`urn:air:example.net:tides` for a card on `agent.example.com`.", "`urn:air:example.com:tides`."),
    check: OnCard(&|facts, out| {
        let Some(publisher) = &facts.capture.publisher else { return };
        let homes: Vec<&url::Url> = match facts.capture.card_url() {
            Some(url) => vec![url],
            None => facts.addresses.iter().filter_map(|(_, url)| url.as_ref().ok()).collect(),
        };
        let is_foreign = |host: &&str| host != publisher && !address::is_below(host, publisher);
        if let Some(host) = homes.into_iter().map(address::host_name).find(is_foreign) {
            out.add(
                Place::Document,
                format!(
                    "The catalog names {} as the publisher, but the agent is on {}.",
                    quote(publisher),
                    quote(host)
                ),
            );
        }
    }),
    ..USUAL
};

pub const RULES: &[&Rule] = &[
    &OTHER_PUBLISHER,
    &PLAIN_HTTP,
    &REDIRECT,
    &BYTE_ORDER_MARK,
    &CONTENT_TYPE,
    &CERTIFICATE,
    &OLD_PATH,
    &CACHING,
    &OTHER_VERSION_FAILS,
    &OTHER_VERSION_DIFFERS,
];

static OTHER_VERSION_FAILS: Rule = Rule {
    id: "other-version-fails",
    severity: High,
    effect: Gate,
    scope: Scope::OtherVersion,
    basis: Policy,
    summary: "The card that a request without `A2A-Version` gets, inspected like any card, fails the policy. Waive or \
        adjust the rule that it breaks.",
    fix: "Correct that card. The report's `otherVersion` has its findings.",
    example: in_words("A signature is required, and only the card for v1.0 clients has one.", "Both cards are signed."),
    check: OnCard(&|facts, out| facts.other_version.into_iter().for_each(|report| report_nested(report, out))),
    ..USUAL
};

static OTHER_VERSION_DIFFERS: Rule = Rule {
    id: "other-version-differs",
    severity: Medium,
    effect: Trust,
    scope: Scope::OtherVersion,
    basis: Policy,
    summary: "The card that a request without `A2A-Version` gets has another endpoint origin, or other authentication.",
    fix: "Generate both cards from one source.",
    example: in_words("Only the card for v1.0 clients requires a token.", "Both require it."),
    check: OnCard(&|facts, out| {
        for departure in facts.departures {
            out.add(Place::Document, format!("In the card for 0.3 clients: {departure}"));
        }
    }),
    ..USUAL
};

static PLAIN_HTTP: Rule = Rule {
    id: "served-plain-http",
    severity: High,
    effect: Trust,
    scope: Scope::Published,
    basis: Cites("A2A 1.0 §7.1, §14.3"),
    summary: "The card, or a redirect to it, travels over plain HTTP beyond loopback, where anyone on the path can replace it.",
    fix: "Publish the card over HTTPS, and give clients the `https://` URL.",
    example: in_words(
        "http://agent.example.com/.well-known/agent-card.json",
        "https://agent.example.com/.well-known/agent-card.json",
    ),
    check: OnDocument(&|document, out| {
        if let Some(plain) = document.capture.hops().find(|url| url.scheme() == "http" && !address::is_loopback(url)) {
            out.add(Place::Document, format!("{} is plain HTTP.", quote(plain.as_str())));
        }
    }),
    ..USUAL
};

static REDIRECT: Rule = Rule {
    id: "redirect-cross-origin",
    severity: Medium,
    effect: Trust,
    scope: Scope::Served,
    basis: Policy,
    summary: "The card was redirected to another origin, which now decides what it says.",
    fix: "Serve the card from the requested origin, or give clients the final URL.",
    example: in_words("Location: https://cdn.example.net/card.json", "Location: /v2/card.json"),
    redundant_beside: &[("key-other-origin", Anywhere)],
    check: OnDocument(&|document, out| {
        if let Some(origins) = document.capture.origin_change() {
            let [requested, reached] = origins.map(|origin| quote(&origin.to_string()));
            out.add(Place::Document, format!("The request to {requested} was redirected to {reached}."));
        }
    }),
    ..USUAL
};

static CERTIFICATE: Rule = Rule {
    id: "certificate-expiring",
    severity: Medium,
    effect: Trust,
    scope: Scope::Https,
    basis: Policy,
    summary: "The server's certificate has less than 14 days and less than a quarter of its lifetime left.",
    fix: "Renew the certificate, and check why automatic renewal has not.",
    example: in_words("A 90-day certificate with 3 days left.", "A 6-day certificate with 3 days left."),
    check: OnDocument(&|document, out| {
        let certificate = document.capture.delivery().and_then(|delivery| delivery.certificate.as_ref());
        if let Some(certificate) =
            certificate.filter(|certificate| is_expiring(certificate, document.capture.retrieved_at))
        {
            out.add(Place::Document, format!("The server's certificate expires at {}.", certificate.not_after));
        }
    }),
    ..USUAL
};

static CONTENT_TYPE: Rule = Rule {
    id: "content-type",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Served,
    basis: Cites("RFC 8259 §11"),
    summary: "The card is not served as JSON.",
    fix: "Serve it with `Content-Type: application/json`.",
    example: in_words("Content-Type: text/plain", "Content-Type: application/json; charset=utf-8"),
    check: OnDocument(&|document, out| {
        let Some(delivery) = document.capture.delivery().filter(|delivery| !delivery.is_json()) else { return };
        match delivery.header("content-type") {
            Some(other) => out.add(Place::Document, format!("The card is served as {}.", quote(other))),
            None => out.add(Place::Document, "The card is served without a content type."),
        };
    }),
    ..USUAL
};

static BYTE_ORDER_MARK: Rule = Rule {
    id: "served-byte-order-mark",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Served,
    basis: Cites("RFC 8259 §8.1"),
    summary: "The served card starts with a byte-order mark, which many JSON parsers refuse.",
    fix: "Save the card as UTF-8 without a byte-order mark.",
    example: in_words("The body starts with the bytes EF BB BF 7B.", "The body starts with 7B, an opening brace."),
    check: OnDocument(&|document, out| {
        if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(document.bytes) {
            out.add(Place::Document, format!("The response starts with a {} byte-order mark.", encoding.name()));
        }
    }),
    ..USUAL
};

static OLD_PATH: Rule = Rule {
    id: "path-deprecated",
    severity: Low,
    effect: Compliance,
    scope: Scope::Published,
    basis: Cites("A2A 1.0 §8.2; 0.3 §5.3"),
    summary: "The card is at `/.well-known/agent.json`, where current clients do not look.",
    fix: "Serve it at `/.well-known/agent-card.json`. The old path may stay as an alias.",
    example: in_words("/.well-known/agent.json", "/.well-known/agent-card.json"),
    check: OnDocument(&|document, out| {
        if document.capture.hops().next().is_some_and(|first| first.path().ends_with("/.well-known/agent.json")) {
            out.add(Place::Document, "The card is at the deprecated path `.well-known/agent.json`.");
        }
    }),
    ..USUAL
};

static CACHING: Rule = Rule {
    id: "caching-headers",
    severity: Low,
    effect: Compliance,
    scope: Scope::Served,
    basis: Cites("A2A 1.0 §8.6.1"),
    summary: "The response lacks `Cache-Control`, or a validator such as `ETag`.",
    fix: "Send `Cache-Control: max-age=300`, or whatever suits your releases, and an `ETag`.",
    example: in_words(
        "Content-Type: application/json",
        "Content-Type: application/json\nCache-Control: max-age=300\nETag: \"2.4.0\"",
    ),
    check: OnDocument(&|document, out| {
        let Some(delivery) = document.capture.delivery() else { return };
        let cache_control = delivery.header("cache-control");
        let needs_no_validator = cache_control.is_some_and(|directives| directives.contains("no-store"));
        let has_validator =
            needs_no_validator || delivery.header("etag").or(delivery.header("last-modified")).is_some();
        let lacking = match (cache_control, has_validator) {
            (Some(_), true) => return,
            (Some(_), false) => "no `ETag`",
            (None, true) => "no `Cache-Control`",
            (None, false) => "neither `Cache-Control` nor `ETag`",
        };
        out.add(Place::Document, format!("The response has {lacking}."));
    }),
    ..USUAL
};

/// Short-lived certificates are always near their end, so the warning scales with the lifetime.
fn is_expiring(certificate: &Certificate, now: Timestamp) -> bool {
    let lifetime = certificate.not_after.duration_since(certificate.not_before);
    certificate.not_after.duration_since(now) < SignedDuration::from_hours(14 * 24).min(lifetime / 4)
}
