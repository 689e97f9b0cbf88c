//! Values of the right type that still say the wrong thing.

use super::fields;
use super::prelude::*;
use crate::address;
use crate::card::endpoints::{CORE_BINDINGS, core_binding, parse_absolute};
use crate::card::fields::{Field, Format, Kind, is_media_type};
use crate::card::{Card, v1};
use std::collections::HashSet;

pub const RULES: &[&Rule] = &[
    &NO_INTERFACE,
    &NOT_ALLOWED,
    &EMPTY,
    &UNDESCRIBED,
    &SKILL_ID_DUPLICATE,
    &EXTENSION_URI,
    &BINDING_MISSPELLED,
    &BINDING_UNKNOWN,
    &PROTOCOL_VERSION_INVALID,
    &PROTOCOL_VERSION_PATCH,
    &MEDIA_TYPE,
    &LINK,
    &AGENT_VERSION,
];

static NO_INTERFACE: Rule = Rule {
    id: "interface-none",
    severity: High,
    effect: Compliance,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §5.7, §8.3.1"),
    summary: "`supportedInterfaces` is empty, so no client can connect.",
    fix: "List at least one interface.",
    example: in_card(
        r#""supportedInterfaces": []"#,
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#,
    ),
};

pub static NOT_ALLOWED: Rule = Rule {
    id: "value-not-allowed",
    severity: High,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.5.2; 0.3 §5.5.3"),
    summary: "An API key's location, or a 0.3 scheme's `type`, is not one of the defined values.",
    fix: "Use `header`, `query` or `cookie`.",
    example: in_card(
        r#""securitySchemes": {"main": {"apiKeySecurityScheme": {"location": "body", "name": "key"}}}"#,
        r#""securitySchemes": {"main": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}}}"#,
    ),
};

static EMPTY: Rule = Rule {
    id: "field-empty",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.7"),
    summary: "A required list or value is empty. The v1.0 SDKs drop it when they publish the card.",
    fix: "Give it at least one real value.",
    example: in_card(r#""defaultInputModes": []"#, r#""defaultInputModes": ["text/plain"]"#),
};

static UNDESCRIBED: Rule = Rule {
    id: "description-empty",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.7"),
    summary: "A required description, display name or list of tags is empty.",
    fix: "Fill it in: clients and models choose an agent by these words.",
    example: in_card(r#""description": """#, r#""description": "Answers questions about tides.""#),
};

static SKILL_ID_DUPLICATE: Rule = Rule {
    id: "skill-id-duplicate",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.5; 0.3 §5.5.4"),
    summary: "Two skills share an `id`.",
    fix: "Give each skill its own `id`.",
    example: in_card(
        r#""skills": [{"id": "tide", "name": "High", "description": "High water.", "tags": ["sea"]}, {"id": "tide", "name": "Low", "description": "Low water.", "tags": ["sea"]}]"#,
        r#""skills": [{"id": "high", "name": "High", "description": "High water.", "tags": ["sea"]}, {"id": "low", "name": "Low", "description": "Low water.", "tags": ["sea"]}]"#,
    ),
};

static EXTENSION_URI: Rule = Rule {
    id: "extension-uri-missing",
    severity: Medium,
    effect: Compliance,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §4.4.4"),
    summary: "An extension has no `uri`, so no client can recognise or activate it.",
    fix: "Add the URI that identifies the extension.",
    example: in_card(
        r#""capabilities": {"extensions": [{"description": "Payments"}]}"#,
        r#""capabilities": {"extensions": [{"uri": "https://example.com/ext/pay/v1"}]}"#,
    ),
};

static BINDING_MISSPELLED: Rule = Rule {
    id: "binding-misspelled",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.6; 0.3 §5.5.5"),
    summary: "A core binding is spelled another way. Clients that compare names exactly skip the interface.",
    fix: "Write `JSONRPC`, `GRPC` or `HTTP+JSON`.",
    example: in_card(
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "json-rpc", "protocolVersion": "1.0"}]"#,
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#,
    ),
};

static BINDING_UNKNOWN: Rule = Rule {
    id: "binding-unknown",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §5.8; 0.3 §5.5.5"),
    summary: "A binding is neither a core binding nor a URI.",
    fix: "Write `JSONRPC`, `GRPC` or `HTTP+JSON`, or name a custom binding by its URI.",
    example: in_card(
        r#""supportedInterfaces": [{"url": "wss://agent.example.com/a2a", "protocolBinding": "WS", "protocolVersion": "1.0"}]"#,
        r#""supportedInterfaces": [{"url": "wss://agent.example.com/a2a", "protocolBinding": "https://example.com/ws/v1", "protocolVersion": "1.0"}]"#,
    ),
};

static PROTOCOL_VERSION_INVALID: Rule = Rule {
    id: "protocol-version-invalid",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §3.6"),
    summary: "A protocol version is not of the form `Major.Minor`.",
    fix: "Write the A2A version that the endpoint speaks, such as `1.0` or `0.3`.",
    example: in_card(
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "v1"}]"#,
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "0.3.0"}]"#,
    ),
};

static PROTOCOL_VERSION_PATCH: Rule = Rule {
    id: "protocol-version-patch",
    severity: Low,
    effect: Compliance,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §3.6"),
    summary: "An interface for 1.0 or later gives a patch number, which some servers refuse in `A2A-Version`.",
    fix: "Leave the patch number out.",
    example: in_card(
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0.0"}]"#,
        r#""supportedInterfaces": [{"url": "https://agent.example.com/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]"#,
    ),
};

static MEDIA_TYPE: Rule = Rule {
    id: "media-type-invalid",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4.1; 0.3 §5.5"),
    summary: "An input or output mode is not a media type.",
    fix: "Write a media type, such as `text/plain` or `application/json`.",
    example: in_card(
        r#""defaultInputModes": ["text"]"#,
        r#""defaultInputModes": ["text/plain; charset=utf-8", "image/*"]"#,
    ),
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
};

static AGENT_VERSION: Rule = Rule {
    id: "version-unordered",
    severity: Info,
    effect: Compliance,
    scope: Scope::Card,
    basis: Advisory,
    summary: "The agent's `version` holds no number, so clients cannot tell releases apart.",
    fix: "Use a version that changes with each release, such as `1.4.0`.",
    example: in_card(r#""version": "latest""#, r#""version": "2027.01""#),
};

pub fn check(context: &Context, out: &mut Observations) {
    let card = context.card;
    for value in context.typed.iter().filter(|value| value.kind.fits(value.node)) {
        let Some(field) = value.field else { continue };
        let is_blank = value.node.as_str().map_or(value.node.is_empty(), |text| text.trim().is_empty());
        match (value.kind, value.node.as_str()) {
            (Kind::Text(_) | Kind::List(_), _) if is_blank && !value.is_element => {
                check_blank(card, field, value.node, out)
            }
            (Kind::Text(format), Some(text)) => check_text(card, format, text, value.node, out),
            (Kind::Message(message), _)
                if message.is(&v1::EXTENSION) && value.node.field("uri").is_none_or(Json::is_empty) =>
            {
                out.add(&EXTENSION_URI, Place::Absent(value.node.id, "uri"), "This extension has no `uri`.");
            }
            _ => {}
        }
    }
    let mut ids = HashSet::new();
    for node in card.skills().iter().filter_map(|skill| skill.get("id")) {
        if let Some(id) = node.as_str().filter(|id| !id.is_empty() && !ids.insert(*id)) {
            out.add(&SKILL_ID_DUPLICATE, node, format!("An earlier skill also has the ID {}.", quote(id)));
        }
    }
}

fn check_blank(card: Card, field: &Field, node: &Json, out: &mut Observations) {
    let name = field.name;
    let rule = match field.kind {
        _ if !field.is_required() => return,
        Kind::Text(Format::Endpoint) => return,
        Kind::Text(Format::KeyLocation) => &NOT_ALLOWED,
        Kind::Text(Format::Prose) | Kind::List(Kind::Text(Format::Prose)) => &UNDESCRIBED,
        Kind::List(_) if name == "supportedInterfaces" => &NO_INTERFACE,
        Kind::List(_) | Kind::Text(Format::Link | Format::AgentVersion) => &EMPTY,
        _ if card.is_legacy() => &EMPTY,
        _ => {
            let message = format!("The required field `{name}` is empty, which v1.0 reads as absent.");
            return out.add(&fields::MISSING, node, message).fix("Give it a value.");
        }
    };
    out.add(rule, node, format!("`{name}` is empty."));
}

fn check_text(card: Card, format: Format, text: &str, node: &Json, out: &mut Observations) {
    let mut report = |rule, complaint: &str, better: Option<&str>| {
        let observation = out.add(rule, node, format!("{} {complaint}.", quote(text)));
        observation.fix = better.map(|better| format!("Write `{better}`."));
    };
    match format {
        Format::MediaType if !is_media_type(text) => {
            report(&MEDIA_TYPE, "is not a media type", likely_media_type(text))
        }
        Format::KeyLocation if !["header", "query", "cookie"].contains(&text) => {
            report(&NOT_ALLOWED, "is not a place for an API key", None);
        }
        Format::Binding if !CORE_BINDINGS.contains(&text) => match core_binding(text) {
            Some(core) => report(&BINDING_MISSPELLED, "is not how clients spell this binding", Some(core)),
            None if !text.contains(':') => report(&BINDING_UNKNOWN, "is not a binding that clients know", None),
            None => {}
        },
        Format::ProtocolVersion => match version_numbers(text).as_deref() {
            Some([major, minor, _]) if *major >= 1 && !card.is_legacy() => {
                report(&PROTOCOL_VERSION_PATCH, "has a patch number", Some(&format!("{major}.{minor}")));
            }
            Some([_, _] | [_, _, _]) => {}
            _ => report(&PROTOCOL_VERSION_INVALID, "is not an A2A version", None),
        },
        Format::AgentVersion if !text.contains(|c: char| c.is_ascii_digit()) => {
            report(&AGENT_VERSION, "holds no number", None)
        }
        Format::Link if !text.starts_with("data:image/") => match parse_absolute(text) {
            Ok(url) if address::is_web(&url) => {}
            Ok(_) => report(&LINK, "is not an HTTP or HTTPS URL", None),
            Err(why) => report(&LINK, why, None),
        },
        _ => {}
    }
}

pub fn version_numbers(text: &str) -> Option<Vec<u32>> {
    text.split('.').map(|part| part.parse().ok().filter(|_| !part.starts_with('+'))).collect()
}

fn likely_media_type(text: &str) -> Option<&'static str> {
    match text {
        "text" => Some("text/plain"),
        "json" | "data" => Some("application/json"),
        "markdown" => Some("text/markdown"),
        "image" => Some("image/*"),
        "audio" => Some("audio/*"),
        "video" => Some("video/*"),
        _ => None,
    }
}
