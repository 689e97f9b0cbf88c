//! How the card was served.

use super::prelude::*;
use crate::address;
use crate::capture::{Capture, Certificate, Delivery, SourceKind};
use jiff::{SignedDuration, Timestamp};

pub const RULES: &[&Rule] = &[
    &PLAIN_HTTP,
    &REDIRECT,
    &CERTIFICATE,
    &CONTENT_TYPE,
    &BYTE_ORDER_MARK,
    &OLD_PATH,
    &CACHING,
    &OTHER_VERSION_FAILS,
    &OTHER_VERSION_DIFFERS,
];

pub static OTHER_VERSION_FAILS: Rule = Rule {
    id: "other-version-fails",
    severity: High,
    effect: Gate,
    scope: Scope::OtherVersion,
    basis: Policy,
    summary: "The card that a request without `A2A-Version` gets, inspected like any card, fails the policy. Waive or \
        adjust the rule that it breaks.",
    fix: "Correct that card. The report's `otherVersion` has its findings.",
    example: in_words("A signature is required, and only the card for v1.0 clients has one.", "Both cards are signed."),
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
};

pub fn check_other_version(context: &Context, out: &mut Observations) {
    for departure in context.departures {
        out.add(&OTHER_VERSION_DIFFERS, Place::Document, format!("In the card for 0.3 clients: {departure}"));
    }
}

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
};

/// The requested and the final origin, quoted, when they differ.
pub fn origin_change(capture: &Capture) -> Option<(String, String)> {
    let (requested, reached) = (capture.requested_url.as_ref()?.origin(), capture.card_url()?.origin());
    (requested != reached).then(|| (quote(&requested.ascii_serialization()), quote(&reached.ascii_serialization())))
}

/// `key_finding_covers_redirect`: `key-other-origin` already reports any change of origin.
pub fn check(capture: &Capture, key_finding_covers_redirect: bool, out: &mut Observations) {
    if capture.kind == SourceKind::Extended {
        return;
    }
    let delivery = capture.delivery();
    let Some(first_url) = delivery.map(|delivery| &delivery.url).or(capture.requested_url.as_ref()) else { return };
    let mut hops = std::iter::once(first_url).chain(delivery.iter().flat_map(|delivery| &delivery.redirects));
    if let Some(plain) = hops.find(|url| url.scheme() == "http" && !address::is_loopback(url)) {
        out.add(&PLAIN_HTTP, Place::Document, format!("{} is plain HTTP.", quote(plain.as_str())));
    }
    if first_url.path().ends_with("/.well-known/agent.json") {
        out.add(&OLD_PATH, Place::Document, "The card is at the deprecated path `.well-known/agent.json`.");
    }
    let (Some(delivery), Ok(document)) = (delivery, &capture.card) else { return };
    if let Some((requested, reached)) = origin_change(capture).filter(|_| !key_finding_covers_redirect) {
        out.add(&REDIRECT, Place::Document, format!("The request to {requested} was redirected to {reached}."));
    }
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(&document.bytes) {
        out.add(
            &BYTE_ORDER_MARK,
            Place::Document,
            format!("The response starts with a {} byte-order mark.", encoding.name()),
        );
    }
    check_headers(delivery, out);
    if let Some(certificate) =
        delivery.certificate.as_ref().filter(|certificate| is_expiring(certificate, capture.retrieved_at))
    {
        out.add(
            &CERTIFICATE,
            Place::Document,
            format!("The server's certificate expires at {}.", certificate.not_after),
        );
    }
}

fn check_headers(delivery: &Delivery, out: &mut Observations) {
    match delivery.header("content-type") {
        _ if delivery.is_json() => {}
        Some(other) => _ = out.add(&CONTENT_TYPE, Place::Document, format!("The card is served as {}.", quote(other))),
        None => _ = out.add(&CONTENT_TYPE, Place::Document, "The card is served without a content type."),
    }
    let cache_control = delivery.header("cache-control");
    let needs_no_validator = cache_control.is_some_and(|directives| directives.contains("no-store"));
    let has_validator = needs_no_validator || delivery.header("etag").or(delivery.header("last-modified")).is_some();
    let lacking = match (cache_control, has_validator) {
        (Some(_), true) => return,
        (Some(_), false) => "no `ETag`",
        (None, true) => "no `Cache-Control`",
        (None, false) => "neither `Cache-Control` nor `ETag`",
    };
    out.add(&CACHING, Place::Document, format!("The response has {lacking}."));
}

/// Short-lived certificates are always near their end, so the warning scales with the lifetime.
fn is_expiring(certificate: &Certificate, now: Timestamp) -> bool {
    let lifetime = certificate.not_after.duration_since(certificate.not_before);
    certificate.not_after.duration_since(now) < SignedDuration::from_hours(14 * 24).min(lifetime / 4)
}
