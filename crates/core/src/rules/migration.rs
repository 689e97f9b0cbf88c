//! Fields and shapes that belong to another version of the protocol than the card's own.

use super::prelude::*;
use super::shared::{STAND_IN, quote_json};
use crate::card::Card;
use crate::card::endpoints::Endpoint;
use crate::card::fields::version_numbers;
use crate::card::security::{self, Definition};
use crate::card::structure::{Misshapen, Reading};
use crate::card::upgrade::{map_items, requirement_as_v1};
use crate::json::Member;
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
    check: OnCard(&|facts, out| {
        for (object, form) in &facts.structure.misshapen {
            if let Misshapen::OldRequirement = form {
                out.add(*object, "This requirement has the 0.3 form, so v1.0 clients see an empty one.")
                    .fix(format!("Write {}.", quote_json(&requirement_as_v1(object))));
            }
        }
        if facts.has_v1_clients {
            report_old_security(facts, out);
        }
    }),
    ..USUAL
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
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            if let Reading::MistypedForLegacyClients(field) = stray.reading {
                let value = &stray.member.value;
                out.add(value, format!("`{}` is {}, so 0.3 clients refuse the card.", field.name, value.type_name()))
                    .fix(format!("Write {}.", field.kind.type_name()));
            }
        }
        compare_endpoints(facts.endpoints, out);
        compare_requirements(facts.card, out);
        compare_schemes(facts.card, out);
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        if let Some(node) = facts.card.root.field("protocolVersion")
            && let Some(version) = node.as_str()
            && let Some([(1..), _, ..]) = version_numbers(version).as_deref()
        {
            out.add(node, format!("The card claims {}, but v1.0 clients find no interface in it.", quote(version)));
        }
    }),
    ..USUAL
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
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            let Reading::OtherVersion(name) = stray.reading else { continue };
            if facts.card.is_legacy() {
                out.add(stray, format!("`{name}` is a v1.0 field, but the card has the 0.3 shape."));
            } else {
                out.add(stray, format!("`{name}` is a 0.3 field, and v1.0 clients ignore it.")).fix(v1_advice(name));
            }
        }
        // Without v1.0 clients, the old form misleads nobody.
        if !facts.has_v1_clients {
            report_old_security(facts, out);
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        for stray in facts.structure.strays.iter().filter(|stray| matches!(stray.reading, Reading::Obsolete)) {
            out.add(stray, "`authentication` was replaced in A2A 0.2, and clients ignore it.");
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        let root = facts.card.root;
        if root.field("protocolVersion").is_none() {
            out.add(Place::Absent(root.id, "protocolVersion"), "The card does not say which A2A version it is for.");
        }
    }),
    ..USUAL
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
    check: OnCard(&|facts, out| {
        let root = facts.card.root;
        let version = root.field_str("protocolVersion").and_then(version_numbers);
        if matches!(version.as_deref(), Some([0, 3, ..])) && root.field("preferredTransport").is_none() {
            out.add(Place::Absent(root.id, "preferredTransport"), "The card does not name the transport at `url`.");
        }
    }),
    ..USUAL
};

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

fn scheme_fix(old: Definition) -> String {
    let flows = old.body.field("flows").map_or(0, |flows| flows.members().len());
    let split = if flows > 1 { ", but as one scheme for each flow: v1.0 allows only one" } else { "" };
    format!("Write {}{split}.", quote_json(&old.as_v1()))
}

/// The schemes and requirement lists that are there only in the 0.3 form.
fn report_old_security(facts: &Facts, out: &mut Observations) {
    for (object, form) in &facts.structure.misshapen {
        if let Misshapen::OldScheme(old) = form {
            out.add(*object, "This scheme has the 0.3 form, so v1.0 clients cannot tell what it is.")
                .fix(scheme_fix(*old));
        }
    }
    for stray in facts.structure.strays.iter().filter(|stray| matches!(stray.reading, Reading::OldRequirements)) {
        let form = map_items(&stray.member.value, requirement_as_v1).wrapped_in("securityRequirements");
        out.add(stray, "`security` is the 0.3 field, so v1.0 clients see no requirement.")
            .fix(format!("Write it as in {}.", quote_json(&form)));
    }
}

fn compare_endpoints(endpoints: &[Endpoint], out: &mut Observations) {
    let identity = |address: &'_ str, binding| (address.trim_end_matches('/').to_owned(), binding);
    let (old, current): (Vec<&Endpoint>, Vec<_>) = endpoints.iter().partition(|endpoint| endpoint.is_legacy);
    let both =
        |endpoint: &&Endpoint| [identity(endpoint.address, endpoint.core_binding()), identity(endpoint.address, None)];
    let listed: HashSet<_> = current.iter().flat_map(both).collect();
    if listed.is_empty() {
        return;
    }
    for endpoint in old {
        let address = quote(endpoint.address);
        if !listed.contains(&identity(endpoint.address, None)) {
            out.add(
                endpoint.node,
                format!("0.3 clients are sent to {address}, which `supportedInterfaces` does not list."),
            );
        } else if !listed.contains(&identity(endpoint.address, endpoint.core_binding())) {
            let binding = quote(endpoint.binding.unwrap_or_default());
            out.add(
                endpoint.node,
                format!(
                    "0.3 clients use {binding} at {address}, but `supportedInterfaces` lists another binding there."
                ),
            );
        }
    }
}

fn compare_requirements(card: Card, out: &mut Observations) {
    for owner in card.requirement_owners() {
        let half = |is_legacy| -> BTreeSet<_> {
            let requirements = security::requirements(owner).filter(|requirement| requirement.is_legacy == is_legacy);
            requirements.map(|requirement| requirement.meaning()).collect()
        };
        if !half(false).is_empty() && half(false) != half(true) {
            match owner.field("security") {
                Some(old) => {
                    out.add(Place::Name(old.id), "`security` and `securityRequirements` require different things.")
                }
                None => {
                    out.add(Place::Absent(owner.id, "security"), "Without `security`, 0.3 clients see no requirement.")
                }
            };
        }
    }
}

fn compare_schemes(card: Card, out: &mut Observations) {
    for scheme in card.schemes() {
        if let [current, old] = security::definitions(&scheme.value).collect::<Vec<_>>()[..]
            && old.is_legacy
            && shared_form(current.as_v1()) != shared_form(old.as_v1())
        {
            out.add(
                Place::Name(scheme.value.id),
                format!("The 0.3 and v1.0 copies of the scheme {} differ.", quote(&scheme.name)),
            );
        }
    }
}
