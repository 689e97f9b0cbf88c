//! The edits that give a card the v1.0 form, or both forms, without changing what it says.

use super::{FixError, Form};
use crate::card::convert::{Original, relocate};
use crate::card::endpoints::Endpoint;
use crate::card::fields::version_numbers;
use crate::card::{Card, legacy, v1};
use crate::json::{Edit, Json, Piece};
use crate::report::Shape;
use crate::text::quote;
use std::collections::HashSet;

const INTERFACES: &str = "supportedInterfaces";
const OLD_EXTENDED: &str = "supportsAuthenticatedExtendedCard";

/// None when the card has that form. They may be only the first step towards it.
pub fn edits(card: Card, form: Form) -> Result<Vec<Edit>, FixError> {
    if let Some(split) = card.with_single_flows() {
        return Ok(changed_parts(card, &split));
    }
    let original = if form == Form::V1 { Original::Goes } else { Original::Stays };
    let mut edits = match (card.shape, form) {
        (Shape::V1, Form::V1) => Vec::new(),
        (Shape::V1, Form::Hybrid) => legacy_endpoints(card)?,
        (Shape::Hybrid, Form::Hybrid) => Vec::new(),
        _ => v1_endpoints(card, original)?,
    };
    let mut convert = |node: &Json, conversion: Option<Vec<Edit>>| {
        edits.extend(
            conversion
                .ok_or_else(|| obstacle(card, node, "is malformed, or contradicts its form in the other version"))?,
        );
        Ok(())
    };
    for owner in card.requirement_owners() {
        convert(owner.field("security").unwrap_or(owner), card.requirements_to_v1(owner, original))?;
        if form == Form::Hybrid {
            convert(
                owner.field("securityRequirements").unwrap_or(owner),
                card.requirements_to_legacy(owner, original),
            )?;
        }
    }
    for scheme in card.schemes().iter().map(|scheme| &scheme.value) {
        convert(scheme, card.scheme_to_v1(scheme, original))?;
        if form == Form::Hybrid {
            convert(scheme, card.scheme_to_legacy(scheme, original))?;
        }
    }
    match (
        card.root.field(OLD_EXTENDED),
        card.root.field("capabilities").and_then(|flags| flags.field("extendedAgentCard")),
    ) {
        (Some(old), _) => convert(old, card.to_capabilities(old, "extendedAgentCard", original))?,
        (None, Some(flag)) if form == Form::Hybrid => convert(flag, relocate(flag, card.root, OLD_EXTENDED, original))?,
        _ => {}
    }
    Ok(edits)
}

fn obstacle(card: Card, node: &Json, why: &str) -> FixError {
    FixError::NotConvertible(format!("{} {why}; correct that first", quote(&card.root.pointer_to(node.id))))
}

fn changed_parts(card: Card, split: &Json) -> Vec<Edit> {
    let owners = card.requirement_owners().zip(Card::new(split).requirement_owners());
    let members = owners.flat_map(|(old, new)| old.members().iter().zip(new.members()));
    let changed = members.filter(|(old, new)| old.name != "skills" && !new.value.shares_all_with(&old.value));
    changed.map(|(old, new)| Edit::replace(&old.value, Piece::derived(&new.value, card.root))).collect()
}

/// What tells interfaces apart. `0.3` and `0.3.0` are one version.
fn identity<'a>(interface: &'a Json) -> (Option<&'a str>, Option<&'a str>, Option<Vec<u32>>) {
    (
        interface.field_str("url"),
        interface.field_str("protocolBinding"),
        release(interface.field_str("protocolVersion")),
    )
}

fn release(version: Option<&str>) -> Option<Vec<u32>> {
    Some(version_numbers(version?)?.into_iter().take(2).collect())
}

/// Lists the 0.3 endpoints as interfaces, each with the version that the card claims.
fn v1_endpoints(card: Card, original: Original) -> Result<Vec<Edit>, FixError> {
    let (root, reading) = (card.root, card.legacy_reading());
    let listed = root.field(INTERFACES);
    if let Some(list) = listed.filter(|list| card.is_legacy() || !list.is_array()) {
        return Err(obstacle(card, list, "is misspelled or is no array"));
    }
    let old = reading.as_ref().map_or(&[][..], |reading| reading.field_items(INTERFACES));
    if let Some(broken) = old.iter().find(|interface| {
        !matches!(identity(interface), (Some(_), Some(_), _)) || interface.get_str("protocolVersion").is_none()
    }) {
        return Err(obstacle(card, broken, "is an endpoint without a usable URL, transport or version"));
    }
    let listed = listed.map_or(&[][..], Json::items);
    if let Some(sign) = card.sign_of_another_transport().filter(|_| card.is_legacy()) {
        return Err(obstacle(
            card,
            sign,
            "suggests another transport than JSON-RPC, which clients assume without `preferredTransport`",
        ));
    }
    let place = |interface| {
        (
            Json::field_str(interface, "url").map(|url| url.trim_end_matches('/')),
            Json::field_str(interface, "protocolBinding"),
        )
    };
    let places: HashSet<_> = listed.iter().map(place).collect();
    if let Some(unlisted) = old.iter().find(|interface| !listed.is_empty() && !places.contains(&place(interface))) {
        return Err(obstacle(card, unlisted, "is an endpoint that `supportedInterfaces` does not list"));
    }
    let mut seen: HashSet<_> = listed.iter().map(identity).collect();
    let new: Vec<Piece> = old
        .iter()
        .filter(|interface| seen.insert(identity(interface)) || interface.members().len() > 3)
        .map(|interface| Piece::derived(interface, root))
        .collect();
    let has_new = !new.is_empty();
    let interfaces = Piece::Array(listed.iter().map(Piece::from).chain(new).collect());
    if original == Original::Stays {
        return Ok(vec![Edit::set(root, INTERFACES, interfaces)]);
    }
    let is_connection_field =
        |name: &str| legacy::CARD.field_spelled(name).is_some_and(|field| CONNECTION_FIELDS.contains(&field.name));
    let mut gone: Vec<&Json> =
        root.members().iter().filter(|member| is_connection_field(&member.name)).map(|member| &member.value).collect();
    let mut edits = Vec::new();
    match root.get("url").filter(|_| card.is_legacy()) {
        Some(url) => {
            gone.retain(|value| value.id != url.id);
            edits.extend(Edit::rename(root, url, INTERFACES).into_iter().chain([Edit::replace(url, interfaces)]));
        }
        None => edits.extend(has_new.then(|| Edit::set(root, INTERFACES, interfaces))),
    }
    edits.extend(gone.into_iter().map(|value| Edit::Remove(value.id)));
    Ok(edits)
}

const CONNECTION_FIELDS: [&str; 4] = ["url", "preferredTransport", "protocolVersion", "additionalInterfaces"];

/// Restates the interfaces that speak 0.x. No other may be offered to those clients.
fn legacy_endpoints(card: Card) -> Result<Vec<Edit>, FixError> {
    let (root, endpoints) = (card.root, card.endpoints());
    let is_usable = |endpoint: &&Endpoint| {
        !endpoint.is_legacy && !endpoint.is_v1() && endpoint.tenant.is_none() && endpoint.binding.is_some()
    };
    let Some(first) = endpoints.iter().find(is_usable) else {
        let why = "it has no interface for A2A 0.3 that 0.3 clients could call; if the agent speaks 0.3, list such an interface first";
        return Err(FixError::NotConvertible(why.to_owned()));
    };
    if let Some(leftover) = CONNECTION_FIELDS.iter().find_map(|name| root.field(name)) {
        return Err(obstacle(card, leftover, "is a 0.3 field that would be overwritten"));
    }
    let transport = |endpoint: &Endpoint| Piece::from(endpoint.binding.unwrap_or_default());
    let others =
        endpoints.iter().filter(is_usable).skip(1).filter(|other| release(other.version) == release(first.version));
    let restated = |other: &Endpoint| {
        let members = root.path_to(other.node.id).nth(2).map_or(&[][..], Json::members);
        let custom = members.iter().filter(|member| {
            [&v1::INTERFACE, &legacy::INTERFACE].iter().all(|table| table.field_spelled(&member.name).is_none())
        });
        Piece::object(
            [("url", other.node.into()), ("transport", transport(other))]
                .into_iter()
                .chain(custom.map(|member| (&*member.name, Piece::from(&member.value)))),
        )
    };
    let others: Vec<Piece> = others.map(restated).collect();
    let values = [
        Some(first.node.into()),
        Some(transport(first)),
        first.version.map(Piece::from),
        (!others.is_empty()).then_some(Piece::Array(others)),
    ];
    Ok(CONNECTION_FIELDS
        .into_iter()
        .zip(values)
        .filter_map(|(name, value)| Some(Edit::set(root, name, value?)))
        .collect())
}
