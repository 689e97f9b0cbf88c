//! Values of the right type that still say the wrong thing.

use super::prelude::*;
use super::shared::how_to_type_a_scheme;
use crate::card::endpoints::Binding;
use crate::card::fields::{FieldType, Format, is_media_type, version_numbers};
use crate::card::spellings::{media_type_called, media_type_suggested_by};
use crate::card::structure::Blank;
use crate::card::{legacy, v1};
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
    check: OnCard(&|facts, out| report_blanks(facts, Blank::NoInterface, out)),
    ..USUAL
};

static NOT_ALLOWED: Rule = Rule {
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for (scheme, declared) in facts.untyped_schemes().filter_map(|scheme| Some((scheme, scheme.get_set("type")?))) {
            let shown = declared.as_str().map_or(declared.type_name().to_owned(), quote);
            out.add(declared, format!("The scheme's type is {shown}, which 0.3 does not define."))
                .mend(known_type(scheme, declared))
                .fix(how_to_type_a_scheme());
        }
        report_blanks(facts, Blank::NoLocation, out);
        const PLACES: [&str; 3] = ["header", "query", "cookie"];
        for (node, text) in facts.texts(Format::KeyLocation).filter(|(_, text)| !PLACES.contains(text)) {
            let meant = PLACES.into_iter().find(|place| place.eq_ignore_ascii_case(text));
            out.add(node, format!("{} is not a place for an API key.", quote(text)))
                .mend(meant.map(|place| Mend::safe([Edit::replace(node, place)])));
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| report_blanks(facts, Blank::Dropped, out)),
    ..USUAL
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
    check: OnCard(&|facts, out| report_blanks(facts, Blank::Undescribed, out)),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        let mut ids = HashSet::with_capacity(facts.card.skills().len());
        for node in facts.card.skills().iter().filter_map(|skill| skill.get("id")) {
            if let Some(id) = node.as_str().filter(|id| !id.is_empty() && !ids.insert(*id)) {
                out.add(node, format!("An earlier skill also has the ID {}.", quote(id)));
            }
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for (extension, _) in facts.structure.objects.iter().filter(|(_, message)| message.is(&v1::EXTENSION)) {
            if extension.field("uri").is_none_or(Json::is_empty) {
                out.add(Place::Absent(extension.id, "uri"), "This extension has no `uri`.");
            }
        }
    }),
    ..USUAL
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for (node, text) in facts.texts(Format::Binding) {
            if let Some(core) = Binding::spelled(text).map(Binding::name).filter(|name| *name != text) {
                out.add(node, format!("{} is not how clients spell this binding.", quote(text)))
                    .mend(Mend::safe([Edit::replace(node, core)]))
                    .fix(format!("Write `{core}`."));
            }
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for (node, text) in
            facts.texts(Format::Binding).filter(|(_, text)| Binding::spelled(text).is_none() && !text.contains(':'))
        {
            out.add(node, format!("{} is not a binding that clients know.", quote(text)));
        }
    }),
    ..USUAL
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for (node, text) in facts.texts(Format::ProtocolVersion) {
            if !matches!(version_numbers(text).as_deref(), Some([_, _] | [_, _, _])) {
                let bare = text.trim().trim_start_matches(['v', 'V']);
                let meant = match version_numbers(bare).as_deref() {
                    // That would make a 0.3 card claim a version that it cannot have.
                    Some([(1..), ..]) if facts.card.is_legacy() => None,
                    Some([_, _] | [_, _, _]) => Some(Mend::safe([Edit::replace(node, bare)])),
                    Some([1]) => Some(Mend::risky([Edit::replace(node, "1.0")])),
                    _ => None,
                };
                out.add(node, format!("{} is not an A2A version.", quote(text))).mend(meant);
            }
        }
    }),
    ..USUAL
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for (node, text) in facts.texts(Format::ProtocolVersion) {
            if let Some([major @ (1..), minor, _]) = version_numbers(text).as_deref() {
                let short = format!("{major}.{minor}");
                out.add(node, format!("{} has a patch number.", quote(text)))
                    .mend(Mend::safe([Edit::replace(node, &*short)]))
                    .fix(format!("Write `{short}`."));
            }
        }
    }),
    ..USUAL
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for list in
            facts.typed.iter().filter(|value| matches!(value.kind, FieldType::List(FieldType::Text(Format::MediaType))))
        {
            let modes = || list.node.items().iter().filter_map(|node| Some((node, node.as_str()?)));
            let mut listed: Option<HashSet<&str>> = None;
            for (node, text) in modes().filter(|(_, text)| !is_media_type(text)) {
                let observation = out.add(node, format!("{} is not a media type.", quote(text)));
                let Some(meant) = media_type_called(text).or(media_type_suggested_by(text)) else { continue };
                let is_new = listed.get_or_insert_with(|| modes().map(|(_, text)| text).collect()).insert(meant);
                let edit = if is_new { Edit::replace(node, meant) } else { Edit::Remove(node.id) };
                observation
                    .mend(Mend::safe_if(media_type_called(text).is_some(), [edit]))
                    .fix(format!("Write `{meant}`."));
            }
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for (node, text) in
            facts.texts(Format::AgentVersion).filter(|(_, text)| !text.contains(|c: char| c.is_ascii_digit()))
        {
            out.add(node, format!("{} holds no number.", quote(text)));
        }
    }),
    ..USUAL
};

/// For a type in another case, or the name of an HTTP scheme in its place.
fn known_type(scheme: &Json, declared: &Json) -> Option<Mend> {
    let name = declared.as_str()?;
    let has_its_fields = |kind: &&legacy::SchemeType| {
        kind.message.fields.iter().all(|field| !field.is_required() || scheme.get_set(field.name).is_some())
    };
    if let Some(kind) =
        legacy::SCHEMES.iter().find(|kind| kind.name.eq_ignore_ascii_case(&name.replace(['_', '-'], "")))
    {
        return Some(kind).filter(has_its_fields).map(|kind| Mend::safe([Edit::replace(declared, kind.name)]));
    }
    let is_http =
        ["bearer", "basic"].iter().any(|http| http.eq_ignore_ascii_case(name)) && scheme.get("scheme").is_none();
    is_http.then(|| Mend::risky([Edit::replace(declared, "http"), Edit::set(scheme, "scheme", name)]))
}

fn report_blanks(facts: &Facts, blank: Blank, out: &mut Observations) {
    for (node, name) in facts.blanks(blank) {
        out.add(node, format!("`{name}` is empty."));
    }
}
