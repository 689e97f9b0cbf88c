//! The authentication that a card declares.

use super::prelude::*;
use super::signing;
use crate::address;
use crate::card::endpoints::parse_absolute;
use crate::card::fields::{Format, Kind};
use crate::card::security::{self, Definition};
use crate::card::{Card, Shape};
use crate::text::closest;
use std::collections::HashSet;

pub const RULES: &[&Rule] = &[
    &UNDECLARED,
    &MISSPELLED,
    &URL_INSECURE,
    &URL_MALFORMED,
    &KEY_IN_QUERY,
    &IMPLICIT_FLOW,
    &PASSWORD_FLOW,
    &NO_PKCE,
    &UNUSED,
    &OPEN_EXTENDED_CARD,
    &NONE,
];

macro_rules! flow {
    ($flow:literal) => {
        concat!(r#""securitySchemes": {"main": {"oauth2SecurityScheme": {"flows": {"#, $flow, "}}}}")
    };
}

const CLIENT_CREDENTIALS: &str =
    flow!(r#""clientCredentials": {"tokenUrl": "https://login.example.com/token", "scopes": {"read": "Read"}}"#);
const CODE_WITH_PKCE: &str = flow!(
    r#""authorizationCode": {"authorizationUrl": "https://login.example.com/authorize", "tokenUrl": "https://login.example.com/token", "scopes": {"read": "Read"}, "pkceRequired": true}"#
);
const BEARER_REQUIRED: &str = r#""securitySchemes": {"main": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}}, "securityRequirements": [{"schemes": {"main": {"list": ["read"]}}}]"#;

static UNDECLARED: Rule = Rule {
    id: "scheme-undeclared",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.1, §7.3; 0.3 §5.5.3"),
    summary: "A requirement names a scheme that `securitySchemes` does not declare.",
    fix: "Declare the scheme in `securitySchemes`, or correct its name.",
    example: in_card(r#""securityRequirements": [{"schemes": {"other": {"list": ["read"]}}}]"#, BEARER_REQUIRED),
};

pub static MISSPELLED: Rule = Rule {
    id: "security-misspelled",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.1; 0.3 §5.5"),
    summary: "The field that declares schemes or requirements is misspelled, so clients see no authentication.",
    fix: "Correct the name.",
    example: in_card(
        r#""securityRequirements": null, "securityRequirement": [{"schemes": {"main": {}}}]"#,
        BEARER_REQUIRED,
    ),
};

static URL_INSECURE: Rule = Rule {
    id: "auth-url-insecure",
    severity: High,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.5.4; RFC 6749 §3.1, §3.2"),
    summary: "A token, authorization or discovery URL on a public host is plain HTTP, or a public card gives an internal one.",
    fix: "Use a public `https://` URL: credentials are sent there.",
    example: in_card(
        flow!(r#""clientCredentials": {"tokenUrl": "http://login.example.com/token", "scopes": {"read": "Read"}}"#),
        CLIENT_CREDENTIALS,
    ),
};

static URL_MALFORMED: Rule = Rule {
    id: "auth-url-malformed",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.5; 0.3 §5.5.3"),
    summary: "A token, authorization or discovery URL is not an absolute web address.",
    fix: "Write the full `https://` URL.",
    example: in_card(
        flow!(r#""clientCredentials": {"tokenUrl": "/token", "scopes": {"read": "Read"}}"#),
        CLIENT_CREDENTIALS,
    ),
};

static KEY_IN_QUERY: Rule = Rule {
    id: "api-key-in-query",
    severity: Medium,
    effect: Trust,
    scope: Scope::Card,
    basis: Policy,
    summary: "An API key travels in the query string, where logs and proxies keep it.",
    fix: "Take the key in a header.",
    example: in_card(
        r#""securitySchemes": {"main": {"apiKeySecurityScheme": {"location": "query", "name": "key"}}}"#,
        r#""securitySchemes": {"main": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}}}"#,
    ),
};

static IMPLICIT_FLOW: Rule = Rule {
    id: "oauth-implicit-flow",
    severity: Medium,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.5.7; RFC 9700 §2.1.2"),
    summary: "The deprecated implicit flow exposes access tokens in URLs.",
    fix: "Use the authorization code flow with PKCE.",
    example: in_card(
        flow!(r#""implicit": {"authorizationUrl": "https://login.example.com/authorize"}"#),
        CODE_WITH_PKCE,
    ),
};

static PASSWORD_FLOW: Rule = Rule {
    id: "oauth-password-flow",
    severity: Medium,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.5.7; RFC 9700 §2.4"),
    summary: "The deprecated password flow hands the user's password to the client.",
    fix: "Use the authorization code flow with PKCE, the device code flow or client credentials.",
    example: in_card(flow!(r#""password": {"tokenUrl": "https://login.example.com/token"}"#), CLIENT_CREDENTIALS),
};

static NO_PKCE: Rule = Rule {
    id: "oauth-pkce-missing",
    severity: Low,
    effect: Trust,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §4.5.8"),
    summary: "An authorization code flow does not require PKCE.",
    fix: r#"Enforce PKCE at the authorization server, and add `"pkceRequired": true`."#,
    example: in_card(
        flow!(
            r#""authorizationCode": {"authorizationUrl": "https://login.example.com/authorize", "tokenUrl": "https://login.example.com/token", "scopes": {"read": "Read"}}"#
        ),
        CODE_WITH_PKCE,
    ),
};

static UNUSED: Rule = Rule {
    id: "scheme-unused",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §7.3"),
    summary: "No requirement uses a declared scheme, so clients will not send its credentials.",
    fix: "Require the scheme, on the card or on a skill, or remove it.",
    example: in_card(r#""securityRequirements": []"#, BEARER_REQUIRED),
};

static OPEN_EXTENDED_CARD: Rule = Rule {
    id: "extended-card-unprotected",
    severity: Low,
    effect: Trust,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §13.3"),
    summary: "The card offers an extended card, which needs authentication, but declares no scheme.",
    fix: "Declare the scheme that protects the extended card.",
    example: in_card(
        r#""capabilities": {"extendedAgentCard": true}, "securitySchemes": {}, "securityRequirements": []"#,
        r#""capabilities": {"extendedAgentCard": true}"#,
    ),
};

static NONE: Rule = Rule {
    id: "authentication-none",
    severity: Info,
    effect: Trust,
    scope: Scope::Card,
    basis: Policy,
    summary: "The card lets a caller in without authentication: it requires none, or one of its alternatives is empty.",
    fix: "Fine for an open agent. Otherwise declare a scheme and require it.",
    example: in_card(r#""securitySchemes": {}, "securityRequirements": []"#, BEARER_REQUIRED),
};

pub fn check(context: &Context, out: &mut Observations) {
    let card = context.card;
    check_urls(context, out);
    for scheme in card.schemes() {
        // A hybrid's second copy says the same, or `hybrid-mismatch` reports it.
        if let Some(definition) = security::definitions(&scheme.value).next() {
            check_definition(card, definition, out);
        }
    }
    check_anonymous_access(card, out);
    // Without readable schemes or requirements, anything said about their use would be an echo.
    let is_unreadable = card.root.field("securitySchemes").is_some_and(|schemes| !schemes.is_object());
    if is_unreadable || out.has(&MISSPELLED) || check_undeclared(card, out) {
        return;
    }
    if card.schemes().is_empty() {
        check_absence(card, out);
    } else if card.requirement_owners().all(has_readable_requirements) {
        let may_be_stripped = signing::may_have_lost_a_requirement(context);
        for scheme in card.unused_schemes().into_iter().filter(|_| !may_be_stripped) {
            out.add(
                &UNUSED,
                Place::Name(scheme.value.id),
                format!("No requirement uses the scheme {}.", quote(&scheme.name)),
            );
        }
    }
}

fn has_readable_requirements(owner: &Json) -> bool {
    ["security", "securityRequirements"].iter().all(|name| owner.field(name).is_none_or(Json::is_array))
        && security::requirements(owner)
            .all(|requirement| !requirement.schemes.is_empty() || requirement.node.is_empty())
}

fn check_urls(context: &Context, out: &mut Observations) {
    let mut seen = HashSet::new();
    let mut check = |node: &Json| {
        let Some(text) = node.as_str().filter(|text| !text.is_empty() && seen.insert(text.to_string())) else { return };
        let (rule, complaint) = match parse_absolute(text) {
            Err(why) => (&URL_MALFORMED, why),
            Ok(url) if !address::is_web(&url) => (&URL_MALFORMED, "is not an HTTP or HTTPS URL"),
            Ok(url) if !address::has_public_host(&url) && context.capture.is_public() => {
                (&URL_INSECURE, "is internal, but the card is public")
            }
            Ok(url) if address::has_public_host(&url) && url.scheme() == "http" => (&URL_INSECURE, "is not encrypted"),
            Ok(_) => return,
        };
        out.add(rule, node, format!("{} {complaint}.", quote(text)));
    };
    context
        .typed
        .iter()
        .filter(|value| matches!(value.kind, Kind::Text(Format::AuthUrl)))
        .for_each(|value| check(value.node));
    if !context.card.is_legacy() {
        // The v1.0 table does not reach into a scheme's 0.3 copy, which 0.3 clients act on.
        let definitions = context.card.schemes().iter().flat_map(|scheme| security::definitions(&scheme.value));
        for old in definitions.filter(|definition| definition.is_legacy) {
            let copy = old.as_v1();
            copy.each_value(&mut |name, node| {
                if name.is_some_and(|name| name.ends_with("Url")) {
                    check(node);
                }
            });
        }
    }
}

fn check_definition(card: Card, definition: Definition, out: &mut Observations) {
    if let Some(location) = definition.key_location().filter(|location| location.as_str() == Some("query")) {
        out.add(&KEY_IN_QUERY, location, "This API key is sent in the query string.");
    }
    if let Some(flow) = definition.flow("implicit") {
        out.add(&IMPLICIT_FLOW, Place::Name(flow.id), "The implicit flow is deprecated.");
    }
    if let Some(flow) = definition.flow("password") {
        out.add(&PASSWORD_FLOW, Place::Name(flow.id), "The password flow is deprecated.");
    }
    if let Some(flow) = definition.flow("authorizationCode").filter(|flow| flow.is_object())
        && !definition.is_legacy
        && !card.is_legacy()
        && !flow.field("pkceRequired").is_some_and(Json::is_true)
    {
        out.add(&NO_PKCE, Place::Name(flow.id), "This flow does not require PKCE.");
    }
}

/// Whether any requirement names an undeclared scheme.
fn check_undeclared<'a>(card: Card<'a>, out: &mut Observations) -> bool {
    let declared: HashSet<&str> = card.schemes().iter().map(|scheme| &*scheme.name).collect();
    // A hybrid states each owner's requirement twice.
    let mut reported = HashSet::new();
    let of_owner = |owner: &'a Json<'a>| security::requirements(owner).map(move |requirement| (owner.id, requirement));
    for (owner, requirement) in card.requirement_owners().flat_map(of_owner) {
        if card.shape == Shape::Legacy && !requirement.is_legacy {
            continue;
        }
        // An entry of another type is a wrong shape, and its name is probably not a scheme's.
        let entries = requirement.schemes.iter().filter(|entry| !requirement.is_legacy || entry.value.is_array());
        for entry in entries.filter(|entry| !declared.contains(&*entry.name) && reported.insert((owner, &*entry.name)))
        {
            let message = format!("The scheme {} is required but not declared.", quote(&entry.name));
            let observation = out.add(&UNDECLARED, Place::Name(entry.value.id), message);
            if let Some(near) = closest(&entry.name, card.schemes().iter().take(16).map(|scheme| &*scheme.name)) {
                observation.fix(format!("Did you mean {}?", quote(near)));
            }
        }
    }
    !reported.is_empty()
}

fn check_absence(card: Card, out: &mut Observations) {
    let root = card.root;
    let extended = match card.shape {
        Shape::Legacy => root.field("supportsAuthenticatedExtendedCard"),
        _ => root.field("capabilities").and_then(|capabilities| capabilities.field("extendedAgentCard")),
    };
    if let Some(flag) = extended.filter(|flag| flag.is_true()) {
        out.add(&OPEN_EXTENDED_CARD, flag, "An extended card needs authentication, but no scheme is declared.");
    }
}

fn check_anonymous_access(card: Card, out: &mut Observations) {
    let Some(opening) = card.anonymous_access() else { return };
    let name = if card.is_legacy() { "security" } else { "securityRequirements" };
    if opening.id != card.root.id {
        out.add(&NONE, opening, "This alternative names no scheme, so it lets a caller in without authentication.")
            .fix("Fine for an open agent. Otherwise remove the alternative.");
    } else if card.schemes().is_empty() {
        out.add(&NONE, Place::Absent(opening.id, "securitySchemes"), "The card declares no authentication.");
    } else {
        out.add(
            &NONE,
            Place::Absent(opening.id, name),
            "The card does not require any of its schemes of every caller.",
        );
    }
}
