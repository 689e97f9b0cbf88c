//! The authentication that a card declares.

use super::prelude::*;
use super::shared::guessed_name;
use crate::address;
use crate::card::Card;
use crate::card::endpoints::parse_web_address;
use crate::card::fields::{FieldType, Format};
use crate::card::security::{self, Definition};
use crate::card::structure::Reading;
use crate::json::Member;
use crate::report::Shape;
use crate::suggest::closest;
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
    redundant_beside: UNREADABLE_SCHEMES,
    check: OnCard(&|facts, out| {
        let card = facts.card;
        let declared: HashSet<&str> = card.schemes().iter().map(|scheme| &*scheme.name).collect();
        for owner in card.requirement_owners() {
            // A hybrid states each requirement twice.
            let mut reported = HashSet::new();
            for entry in required_schemes(card, owner)
                .filter(|entry| !declared.contains(&*entry.name) && reported.insert(&*entry.name))
            {
                let message = format!("The scheme {} is required but not declared.", quote(&entry.name));
                let near = closest(&entry.name, card.schemes().iter().take(16).map(|scheme| &*scheme.name));
                out.add(Place::Name(entry.value.id), message).fix =
                    near.map(|near| format!("Did you mean {}?", quote(near)));
            }
        }
    }),
    ..USUAL
};

static MISSPELLED: Rule = Rule {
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::MisspelledSecurity(name) = stray.reading {
                out.add(stray, format!("{} looks like a misspelling of `{name}`.", quote(&stray.member.name)))
                    .mend(guessed_name(stray, name))
                    .fix(format!("Rename it to `{name}`."));
            }
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        each_auth_url(facts, |place, text| {
            let Ok(url) = parse_web_address(text) else { return };
            if !address::has_public_host(&url) && facts.capture.is_public() {
                out.add(place, format!("{} is internal, but the card is public.", quote(text)));
            } else if address::has_public_host(&url) && url.scheme() == "http" {
                out.add(place, format!("{} is not encrypted.", quote(text)));
            }
        });
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        each_auth_url(facts, |place, text| {
            if let Err(why) = parse_web_address(text) {
                out.add(place, format!("{} {why}.", quote(text)));
            }
        });
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for location in in_each_scheme(facts.card, |scheme| {
            scheme.key_location().filter(|location| location.as_str() == Some("query"))
        }) {
            out.add(location, "This API key is sent in the query string.");
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for flow in in_each_scheme(facts.card, |scheme| scheme.flow("implicit")) {
            out.add(Place::Name(flow.id), "The implicit flow is deprecated.");
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for flow in in_each_scheme(facts.card, |scheme| scheme.flow("password")) {
            out.add(Place::Name(flow.id), "The password flow is deprecated.");
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for flow in in_each_scheme(facts.card, |scheme| {
            scheme.flow("authorizationCode").filter(|flow| flow.is_object() && !scheme.is_legacy)
        }) {
            if !flow.field("pkceRequired").is_some_and(Json::is_true) {
                out.add(Place::Name(flow.id), "This flow does not require PKCE.");
            }
        }
    }),
    ..USUAL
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
    redundant_beside: &[
        ("requirement-possibly-removed", SamePlace),
        ("scheme-undeclared", Anywhere),
        ("security-misspelled", Anywhere),
    ],
    check: OnCard(&|facts, out| {
        // A requirement that cannot be read may be the one that uses it.
        if facts.card.requirement_owners().all(has_readable_requirements) {
            for scheme in facts.card.unused_schemes() {
                out.add(
                    Place::Name(scheme.value.id),
                    format!("No requirement uses the scheme {}.", quote(&scheme.name)),
                );
            }
        }
    }),
    ..USUAL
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
    redundant_beside: &[
        ("scheme-undeclared", Anywhere),
        ("security-misspelled", Anywhere),
        ("field-type", At(is_about_schemes)),
    ],
    check: OnCard(&|facts, out| {
        let root = facts.card.root;
        let extended = match facts.card.shape {
            Shape::Legacy => root.field("supportsAuthenticatedExtendedCard"),
            _ => root.field("capabilities").and_then(|capabilities| capabilities.field("extendedAgentCard")),
        };
        if let Some(flag) = extended.filter(|flag| flag.is_true() && facts.card.schemes().is_empty()) {
            out.add(flag, "An extended card needs authentication, but no scheme is declared.");
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        let card = facts.card;
        let Some(opening) = card.anonymous_access() else { return };
        if opening.id != card.root.id {
            out.add(opening, "This alternative names no scheme, so it lets a caller in without authentication.")
                .fix("Fine for an open agent. Otherwise remove the alternative.");
        } else if card.schemes().is_empty() {
            out.add(Place::Absent(opening.id, "securitySchemes"), "The card declares no authentication.");
        } else {
            let name = if card.is_legacy() { "security" } else { "securityRequirements" };
            out.add(Place::Absent(opening.id, name), "The card does not require any of its schemes of every caller.");
        }
    }),
    ..USUAL
};

fn has_readable_requirements(owner: &Json) -> bool {
    ["security", "securityRequirements"].iter().all(|name| owner.field(name).is_none_or(Json::is_array))
        && security::requirements(owner)
            .all(|requirement| !requirement.schemes.is_empty() || requirement.node.is_empty())
}

/// When the schemes cannot be read, every name is undeclared.
const UNREADABLE_SCHEMES: &[(&str, Overlap)] =
    &[("security-misspelled", At(is_about_schemes)), ("field-type", At(is_about_schemes))];

/// `securitySchemes` itself, under any spelling.
fn is_about_schemes(pointer: &str) -> bool {
    pointer.strip_prefix('/').is_some_and(|name| !name.contains('/') && closest(name, ["securitySchemes"]).is_some())
}

/// The entries of an owner's requirements, as far as the card's clients read them.
fn required_schemes<'a>(card: Card, owner: &'a Json<'a>) -> impl Iterator<Item = &'a Member<'a>> {
    let is_legacy_card = card.is_legacy();
    let read = security::requirements(owner).filter(move |requirement| requirement.is_legacy || !is_legacy_card);
    // An entry of another type is a wrong shape, and its name is probably not a scheme's.
    read.flat_map(|requirement| {
        requirement.schemes.iter().filter(move |entry| !requirement.is_legacy || entry.value.is_array())
    })
}

/// The first value that `pick` finds in each scheme. A hybrid defines a scheme twice.
fn in_each_scheme<'a>(
    card: Card<'a>,
    pick: impl Fn(Definition<'a>) -> Option<&'a Json<'a>>,
) -> impl Iterator<Item = &'a Json<'a>> {
    card.schemes().iter().filter_map(move |scheme| security::definitions(&scheme.value).find_map(&pick))
}

/// Visits each distinct token, authorization or discovery URL.
fn each_auth_url(facts: &Facts, mut visit: impl FnMut(Place, &str)) {
    let mut seen = HashSet::new();
    let mut once = |node: &Json| {
        if let Some(text) = node.as_str().filter(|text| !text.is_empty() && seen.insert(text.to_string())) {
            visit(node.into(), text);
        }
    };
    facts
        .typed
        .iter()
        .filter(|value| matches!(value.kind, FieldType::Text(Format::AuthUrl)))
        .for_each(|value| once(value.node));
    if facts.card.is_legacy() {
        return;
    }
    // The v1.0 table does not reach into a scheme's 0.3 copy, which 0.3 clients act on.
    let definitions = facts.card.schemes().iter().flat_map(|scheme| security::definitions(&scheme.value));
    for old in definitions.filter(|definition| definition.is_legacy) {
        old.as_v1().each_value(&mut |name, node| {
            if name.is_some_and(|name| name.ends_with("Url")) {
                once(node);
            }
        });
    }
}
