//! Fields and shapes that belong to another version of the protocol than the card's own.

use super::fields::{ONE_OF, SPELLED_TWICE};
use super::prelude::*;
use super::values::version_numbers;
use crate::card::endpoints::Endpoint;
use crate::card::fields::Message;
use crate::card::security::{self, Definition};
use crate::card::upgrade::requirement_as_v1;
use crate::card::{Shape, legacy, v1};
use crate::json::{Member, Value};
use crate::text::quote_up_to;
use std::collections::{BTreeSet, HashSet};

pub const RULES: &[&Rule] = &[
    &OLD_SECURITY,
    &HYBRID_MISMATCH,
    &VERSION_MISMATCH,
    &OTHER_VERSION,
    &OBSOLETE,
    &VERSION_ABSENT,
    &TRANSPORT_ABSENT,
];

static OLD_SECURITY: Rule = Rule {
    id: "security-old-shape",
    severity: High,
    effect: Compliance,
    scope: Scope::V1,
    basis: Cites("A2A 1.0 §4.4.1, §4.5.1"),
    summary: "A v1.0 card declares a scheme or requirement only in the 0.3 form, so v1.0 clients see none.",
    fix: "Write it in the v1.0 form.",
    example: in_card(
        r#""securitySchemes": {"main": {"type": "http", "scheme": "bearer"}}"#,
        r#""securitySchemes": {"main": {"httpAuthSecurityScheme": {"scheme": "bearer"}}}"#,
    ),
};

static HYBRID_MISMATCH: Rule = Rule {
    id: "hybrid-mismatch",
    severity: Medium,
    effect: Trust,
    scope: Scope::Hybrid,
    basis: Policy,
    summary: "The 0.3 and v1.0 halves of a card give different endpoints or authentication.",
    fix: "Generate both halves from one source.",
    example: in_card(
        r#""url": "https://agent.example.com/old", "security": [{"main": ["tides:read"]}]"#,
        r#""url": "https://agent.example.com/a2a", "security": [{"main": ["tides:read"]}]"#,
    ),
};

static VERSION_MISMATCH: Rule = Rule {
    id: "protocol-version-mismatch",
    severity: Medium,
    effect: Compliance,
    scope: Scope::Legacy,
    basis: Cites("A2A 1.0 §8.3.1"),
    summary: "A card in the 0.3 shape claims version 1.0 or later.",
    fix: "List the endpoint in `supportedInterfaces`, or declare the 0.x version that the agent speaks.",
    example: in_card(r#""protocolVersion": "1.0""#, r#""protocolVersion": "0.3""#),
};

static OTHER_VERSION: Rule = Rule {
    id: "field-other-version",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 1.0 §4.4, appendix A"),
    summary: "A field belongs to the other version of the card, so this version's clients ignore it.",
    fix: "Use the field of the card's own version.",
    example: in_card(r#""supportsAuthenticatedExtendedCard": true"#, r#""capabilities": {"extendedAgentCard": true}"#),
};

static OBSOLETE: Rule = Rule {
    id: "field-obsolete",
    severity: Low,
    effect: Compliance,
    scope: Scope::Card,
    basis: Cites("A2A 0.3 §5.5.3"),
    summary: "`authentication` dates from before A2A 0.2. No current client reads it.",
    fix: "Declare authentication in `securitySchemes` with a requirement that uses it, or remove the member.",
    example: in_card(
        r#""authentication": {"schemes": ["Bearer"]}"#,
        r#""securitySchemes": {"main": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}}"#,
    ),
};

static VERSION_ABSENT: Rule = Rule {
    id: "protocol-version-absent",
    severity: Low,
    effect: Compliance,
    scope: Scope::Legacy,
    basis: Cites("A2A 0.3 §5.5"),
    summary: "A card in the 0.3 shape has no `protocolVersion`. Clients assume 0.3.0.",
    fix: r#"Add `"protocolVersion": "0.3.0"`, or the version that the agent speaks."#,
    example: in_card(r#""protocolVersion": null"#, r#""protocolVersion": "0.3.0""#),
};

static TRANSPORT_ABSENT: Rule = Rule {
    id: "transport-absent",
    severity: Info,
    effect: Compliance,
    scope: Scope::Legacy,
    basis: Cites("A2A 0.3 §5.6.1"),
    summary: "A 0.3 card has no `preferredTransport`. Clients assume JSON-RPC.",
    fix: r#"Add `"preferredTransport": "JSONRPC"`, or the transport at `url`."#,
    example: in_card(r#""preferredTransport": null"#, r#""preferredTransport": "JSONRPC""#),
};

/// The messages whose fields changed: v1.0, then 0.3.
static COUNTERPARTS: [(&Message, &Message); 4] = [
    (&v1::CARD, &legacy::CARD),
    (&v1::CAPABILITIES, &legacy::CAPABILITIES),
    (&v1::SKILL, &legacy::SKILL),
    (&v1::INTERFACE, &legacy::INTERFACE),
];

pub fn check(context: &Context, out: &mut Observations) {
    match context.card.shape {
        Shape::Legacy => check_legacy_version(context.card.root, out),
        Shape::Hybrid => check_halves(context, out),
        Shape::V1 => {}
    }
}

fn check_legacy_version(root: &Json, out: &mut Observations) {
    let Some(node) = root.field("protocolVersion") else {
        out.add(
            &VERSION_ABSENT,
            Place::Absent(root.id, "protocolVersion"),
            "The card does not say which A2A version it is for.",
        );
        return;
    };
    let version = node.as_str().unwrap_or_default();
    match version_numbers(version).as_deref() {
        Some([(1..), _, ..]) => {
            out.add(
                &VERSION_MISMATCH,
                node,
                format!("The card claims {}, but v1.0 clients find no interface in it.", quote(version)),
            );
        }
        Some([0, 3, ..]) if root.field("preferredTransport").is_none() => {
            out.add(
                &TRANSPORT_ABSENT,
                Place::Absent(root.id, "preferredTransport"),
                "The card does not name the transport at `url`.",
            );
        }
        _ => {}
    }
}

fn check_halves(context: &Context, out: &mut Observations) {
    let identity = |address: &'_ str, binding| (address.trim_end_matches('/').to_owned(), binding);
    let (old, current): (Vec<_>, Vec<_>) = context.endpoints.iter().partition(|endpoint| endpoint.is_legacy);
    let listed: HashSet<_> = current
        .iter()
        .flat_map(|endpoint: &&Endpoint| {
            [identity(endpoint.address, endpoint.core_binding()), identity(endpoint.address, None)]
        })
        .collect();
    for endpoint in old.iter().filter(|_| !listed.is_empty()) {
        if !listed.contains(&identity(endpoint.address, None)) {
            let message = format!(
                "0.3 clients are sent to {}, which `supportedInterfaces` does not list.",
                quote(endpoint.address)
            );
            out.add(&HYBRID_MISMATCH, endpoint.node, message);
        } else if !listed.contains(&identity(endpoint.address, endpoint.core_binding())) {
            let message = format!(
                "0.3 clients use {} at {}, but `supportedInterfaces` lists another binding there.",
                quote(endpoint.binding.unwrap_or_default()),
                quote(endpoint.address)
            );
            out.add(&HYBRID_MISMATCH, endpoint.node, message);
        }
    }
    for owner in context.card.requirement_owners() {
        let half = |is_legacy| -> BTreeSet<_> {
            let requirements = security::requirements(owner).filter(|requirement| requirement.is_legacy == is_legacy);
            requirements.map(|requirement| requirement.meaning()).collect()
        };
        if !half(false).is_empty() && half(false) != half(true) {
            match owner.field("security") {
                Some(old) => out.add(
                    &HYBRID_MISMATCH,
                    Place::Name(old.id),
                    "`security` and `securityRequirements` require different things.",
                ),
                None => out.add(
                    &HYBRID_MISMATCH,
                    Place::Absent(owner.id, "security"),
                    "Without `security`, 0.3 clients see no requirement.",
                ),
            };
        }
    }
    for scheme in context.card.schemes() {
        if let [current, old] = security::definitions(&scheme.value).collect::<Vec<_>>()[..]
            && old.is_legacy
            && shared_form(current.as_v1()) != shared_form(old.as_v1())
        {
            let message = format!("The 0.3 and v1.0 copies of the scheme {} differ.", quote(&scheme.name));
            out.add(&HYBRID_MISMATCH, Place::Name(scheme.value.id), message);
        }
    }
}

/// A scheme without its prose and the fields that 0.3 cannot express.
fn shared_form(scheme: Json) -> Vec<u8> {
    fn shared<'a>(node: &'a Json<'a>) -> Json<'a> {
        let member = |member: &'a Member<'a>| {
            let is_prose_or_new = ["description", "pkceRequired", "deviceCode"].contains(&&*member.name);
            let is_left_out = is_prose_or_new || (member.name == "scopes" && member.value.is_empty());
            (!is_left_out).then(|| Member::new(&member.name, shared(&member.value)))
        };
        if node.is_object() { node.keep_members(member) } else { node.clone() }
    }
    shared(&scheme).to_jcs()
}

/// Accounts for a member that its message does not define. False if no version does.
pub fn check_member(
    context: &Context,
    object: &Json,
    counterpart: Option<&Message>,
    member: &Member,
    out: &mut Observations,
) -> bool {
    let card = context.card;
    let place = Place::Name(member.value.id);
    if object.id == card.root.id && member.name == "authentication" {
        out.add(&OBSOLETE, place, "`authentication` was replaced in A2A 0.2, and clients ignore it.");
        return true;
    }
    let Some(field) = counterpart.and_then(|other| other.field_spelled(&member.name)) else {
        return false;
    };
    let name = field.name;
    if card.shape == Shape::Hybrid && member.name != name && object.get(name).is_some() {
        out.add(&SPELLED_TWICE, place, format!("`{name}` is given again as {}.", quote(&member.name)));
    } else if card.shape == Shape::Hybrid && !member.value.is_null() && !field.kind.fits(&member.value) {
        let message = format!("`{name}` is {}, so 0.3 clients refuse the card.", member.value.type_name());
        out.add(&HYBRID_MISMATCH, &member.value, message).fix(format!("Write {}.", field.kind.type_name()));
    } else if card.is_legacy() {
        out.add(&OTHER_VERSION, place, format!("`{name}` is a v1.0 field, but the card has the 0.3 shape."));
    } else if name == "security"
        && !member.value.items().is_empty()
        && object.field_items("securityRequirements").is_empty()
    {
        let old: Vec<Json> = member.value.items().iter().map(requirement_as_v1).collect();
        let form = show_wrapped("securityRequirements", &member.value.with(Value::Array(old.into())));
        out.add(old_security_rule(context), place, "`security` is the 0.3 field, so v1.0 clients see no requirement.")
            .fix(format!("Write it as in {form}."));
    } else if card.shape == Shape::V1 {
        out.add(&OTHER_VERSION, place, format!("`{name}` is a 0.3 field, and v1.0 clients ignore it."))
            .fix(v1_advice(name));
    }
    true
}

/// The same object in the other version.
pub fn counterpart(object: &Json, message: &Message) -> Option<&'static Message> {
    if message.is(&v1::SCHEME) {
        return legacy::declared_scheme(object);
    }
    let mut pairs = COUNTERPARTS.iter().flat_map(|&(current, old)| [(current, old), (old, current)]);
    pairs.find(|(own, _)| own.is(message)).map(|(_, other)| other)
}

fn v1_advice(name: &str) -> &'static str {
    match name {
        "protocolVersion" => {
            r#"Remove it. Each entry of `supportedInterfaces` has its own `"protocolVersion": "1.0"`."#
        }
        "preferredTransport" | "additionalInterfaces" => {
            "Remove it. `supportedInterfaces` lists every endpoint, the preferred one first."
        }
        "supportsAuthenticatedExtendedCard" => r#"Write `"capabilities": {"extendedAgentCard": true}`."#,
        "transport" => "Remove it. `protocolBinding` replaces it.",
        "security" => "Remove it. `securityRequirements` replaces it.",
        _ => "Remove it.",
    }
}

/// A hybrid that offers nothing newer than 0.3 has no v1.0 client to mislead.
fn old_security_rule(context: &Context) -> &'static Rule {
    if context.has_v1_clients { &OLD_SECURITY } else { &OTHER_VERSION }
}

/// Reports a v1.0 scheme or requirement that has another shape altogether. True if it does.
pub fn check_old_security_object(context: &Context, object: &Json, message: &Message, out: &mut Observations) -> bool {
    if message.is(&v1::REQUIREMENT)
        && object.field("schemes").is_none()
        && object.members().iter().any(|entry| entry.name != "schemes")
    {
        let form = show(&requirement_as_v1(object));
        out.add(&OLD_SECURITY, object, "This requirement has the 0.3 form, so v1.0 clients see an empty one.")
            .fix(format!("Write {form}."));
        return true;
    }
    if !message.is(&v1::SCHEME) || object.is_empty() {
        return false;
    }
    match security::definitions(object).next() {
        Some(definition) if !definition.is_legacy => return false,
        Some(old) => out
            .add(
                old_security_rule(context),
                object,
                "This scheme has the 0.3 form, so v1.0 clients cannot tell what it is.",
            )
            .fix(scheme_fix(old)),
        None if object.get("scheme").is_some_and(|inner| inner.get("$case").is_some()) => out
            .add(&ONE_OF, object, "This scheme is the JavaScript SDK's in-memory form, not the A2A wire format.")
            .fix("Publish the result of `AgentCard.toJSON(card)`."),
        None => out
            .add(&ONE_OF, object, "This scheme has none of the members that say what kind it is.")
            .fix(r#"Wrap it in one, as in `{"httpAuthSecurityScheme": {"scheme": "Bearer"}}`."#),
    }
    true
}

fn scheme_fix(old: Definition) -> String {
    let flows = old.body.field("flows").map_or(0, |flows| flows.members().len());
    let split = if flows > 1 { ", but as one scheme for each flow: v1.0 allows only one" } else { "" };
    format!("Write {}{split}.", show(&old.as_v1()))
}

pub fn show_wrapped(name: &str, value: &Json) -> String {
    show(&value.clone().wrapped_in(name))
}

fn show(value: &Json) -> String {
    quote_up_to(&String::from_utf8_lossy(&value.to_jcs()), 400)
}
