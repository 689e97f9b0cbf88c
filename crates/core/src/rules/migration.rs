//! Fields and shapes that belong to another version of the protocol than the card's own.

use super::prelude::*;
use super::shared::{STAND_IN, write_this};
use crate::card::Card;
use crate::card::convert::{Original, is_legacy_requirement, relocate};
use crate::card::endpoints::Endpoint;
use crate::card::fields::version_numbers;
use crate::card::legacy::{DEFAULT_TRANSPORT, DEFAULT_VERSION};
use crate::card::security::{self, Definition};
use crate::card::structure::{Misshapen, Reading, Stray};
use crate::card::upgrade::{map_items, requirement_as_v1};
use crate::report::Shape;
use std::collections::HashSet;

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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        for (object, form) in &facts.structure.misshapen {
            if let Misshapen::OldRequirement = form {
                let form = requirement_as_v1(object);
                let edit = is_legacy_requirement(object)
                    .then(|| Edit::replace(object, Piece::derived(&form, facts.card.root)));
                out.add(*object, "This requirement has the 0.3 form, so v1.0 clients see an empty one.")
                    .mend(Mend::safe(edit))
                    .fix(write_this(&form, "its entries in `schemes`, each with its scopes in `list`"));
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
    is_fixable: true,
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
    is_fixable: true,
    redundant_beside: STAND_IN,
    check: OnCard(&|facts, out| {
        for stray in &facts.structure.strays {
            let Reading::OtherVersion(name) = stray.reading else { continue };
            if facts.card.is_legacy() {
                out.add(stray, format!("`{name}` is a v1.0 field, but the card has the 0.3 shape."))
                    .mend(to_legacy(facts.card, stray, name));
            } else {
                out.add(stray, format!("`{name}` is a 0.3 field, and v1.0 clients ignore it."))
                    .mend(to_v1(facts, stray, name))
                    .fix(v1_advice(name));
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
    fix: r#"Add the version that the agent speaks. For 0.3, that is `"protocolVersion": "0.3.0"`, with a `preferredTransport`."#,
    example: in_card(r#""protocolVersion": null"#, r#""protocolVersion": "0.3.0""#),
    is_fixable: true,
    check: OnCard(&|facts, out| {
        let root = facts.card.root;
        if root.field("protocolVersion").is_none() {
            out.add(Place::Absent(root.id, "protocolVersion"), "The card does not say which A2A version it is for.")
                .mend(Mend::risky(
                    [Edit::set(root, DEFAULT_VERSION.0, DEFAULT_VERSION.1)].into_iter().chain(default_transport(root)),
                ));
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
    is_fixable: true,
    check: OnCard(&|facts, out| {
        let root = facts.card.root;
        let version = root.field_str("protocolVersion").and_then(version_numbers);
        if matches!(version.as_deref(), Some([0, 3, ..])) && root.field("preferredTransport").is_none() {
            out.add(Place::Absent(root.id, "preferredTransport"), "The card does not name the transport at `url`.")
                .mend(Mend::safe(default_transport(root)));
        }
    }),
    ..USUAL
};

fn default_transport(root: &Json) -> Option<Edit> {
    let (name, default) = DEFAULT_TRANSPORT;
    (root.field(name).is_none() && Card::new(root).sign_of_another_transport().is_none())
        .then(|| Edit::set(root, name, default))
}

fn to_legacy(card: Card, Stray { object, member, .. }: &Stray, name: &str) -> Option<Mend> {
    match name {
        "securityRequirements" => card.requirements_to_legacy(object, Original::Goes),
        "extendedAgentCard" => relocate(&member.value, card.root, "supportsAuthenticatedExtendedCard", Original::Goes),
        _ => None,
    }
    .map(Mend::safe)
}

/// A 0.3 field moves to its v1.0 place. Where it has none, it can go safely only if it says nothing new.
fn to_v1(facts: &Facts, Stray { object, member, .. }: &Stray, name: &str) -> Option<Mend> {
    let (card, value) = (facts.card, &member.value);
    let interfaces = || facts.endpoints.iter().filter(|endpoint| !endpoint.is_legacy);
    let release = |version: Option<&str>| Some(version_numbers(version?)?.get(..2)?.to_vec());
    let is_restated = match name {
        _ if value.is_null() => true,
        "security" => return card.requirements_to_v1(object, Original::Goes).map(Mend::safe),
        "supportsAuthenticatedExtendedCard" => {
            return card.to_capabilities(value, "extendedAgentCard", Original::Goes).map(Mend::safe);
        }
        "type" => return card.scheme_to_v1(object, Original::Goes).map(Mend::safe),
        "protocolVersion"
            if interfaces().next().is_some() && interfaces().all(|endpoint| endpoint.version.is_some()) =>
        {
            release(value.as_str())
                .is_some_and(|own| interfaces().any(|endpoint| release(endpoint.version).as_ref() == Some(&own)))
        }
        "preferredTransport" => interfaces().next()?.binding == value.as_str(),
        "transport" => object.field_str("protocolBinding")? == value.as_str()?,
        "stateTransitionHistory" => value.is_default(),
        "additionalInterfaces" if value.is_empty() => true,
        _ => return None,
    };
    Some(Mend::safe_if(is_restated, [Edit::Remove(value.id)]))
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
    match old.flows().count() {
        ..=1 => write_this(&old.as_v1(), &format!("its fields in `{}`, without `type`", old.wrapper.name)),
        _ => "Write one `oauth2SecurityScheme` for each flow, and an alternative for each in the requirements."
            .to_owned(),
    }
}

/// The schemes and requirement lists that are there only in the 0.3 form.
fn report_old_security(facts: &Facts, out: &mut Observations) {
    let card = facts.card;
    let original = if card.shape == Shape::Hybrid { Original::Stays } else { Original::Goes };
    for (object, form) in &facts.structure.misshapen {
        if let Misshapen::OldScheme(old) = form {
            out.add(*object, "This scheme has the 0.3 form, so v1.0 clients cannot tell what it is.")
                .mend(card.scheme_to_v1(object, original).map(Mend::safe))
                .fix(scheme_fix(*old));
        }
    }
    for stray in facts.structure.strays.iter().filter(|stray| matches!(stray.reading, Reading::OldRequirements)) {
        let form = map_items(&stray.member.value, requirement_as_v1).wrapped_in("securityRequirements");
        out.add(stray, "`security` is the 0.3 field, so v1.0 clients see no requirement.")
            .mend(card.requirements_to_v1(stray.object, original).map(Mend::safe))
            .fix(write_this(
                &form,
                "`securityRequirements`, with each requirement's entries in `schemes` and their scopes in `list`",
            ));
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
        if !owner.field_items("securityRequirements").is_empty() && !security::halves_agree(owner) {
            match owner.field("security") {
                Some(old) => {
                    out.add(Place::Name(old.id), "`security` and `securityRequirements` require different things.")
                }
                None => out
                    .add(Place::Absent(owner.id, "security"), "Without `security`, 0.3 clients see no requirement.")
                    .mend(card.requirements_to_legacy(owner, Original::Stays).map(Mend::safe)),
            };
        }
    }
}

fn compare_schemes(card: Card, out: &mut Observations) {
    for scheme in card.schemes() {
        if let [current, old] = security::definitions(&scheme.value).collect::<Vec<_>>()[..]
            && old.is_legacy
            && !current.agrees_with(old)
        {
            out.add(
                Place::Name(scheme.value.id),
                format!("The 0.3 and v1.0 copies of the scheme {} differ.", quote(&scheme.name)),
            );
        }
    }
}
