//! 0.3 fields that a server adds to a signed v1.0 card, for older clients.

use super::coverage::{meaningful, missing_from};
use crate::card::Card;
use crate::card::endpoints::Endpoint;
use crate::json::{Json, Member};
use crate::report::{Profile, Shape};

const INTERFACES: &str = "supportedInterfaces";

/// 0.3 has no way to say this, so a restatement cannot. `*` is any scheme.
const ONLY_IN_V1: [&str; 6] =
    ["securitySchemes", "*", "oauth2SecurityScheme", "flows", "authorizationCode", "pkceRequired"];

/// Whether clients of both versions read exactly what is `signed`: no more, and no less.
pub fn only_restates(card: Card, signed: &Json) -> bool {
    if card.shape != Shape::Hybrid {
        return false;
    }
    let (Some(current), Some(legacy)) = (card.v1_reading(), card.legacy_reading()) else { return false };
    // With no v1.0 interface it is a 0.3 card, and one that none of its own clients can verify.
    card.endpoints().iter().any(Endpoint::is_v1)
        && is_plain_legacy_card(card)
        && says_the_same(&current, signed)
        && [signed, &without(signed, &ONLY_IN_V1)]
            .iter()
            .any(|signed| says_the_same(&without(&legacy, &[INTERFACES]), &without(signed, &[INTERFACES])))
        && lists_the_same_interfaces(&legacy, signed)
}

/// 0.3 clients disagree about snake_case names and wrong types, so such a card has no one reading.
fn is_plain_legacy_card(card: Card) -> bool {
    Card { shape: Shape::Legacy, ..card }.typed_values().iter().all(|value| {
        let is_misspelled = |name: &str| {
            value.message().and_then(|message| message.field_spelled(name)).is_some_and(|field| field.name != name)
        };
        value.kind.fits(value.node) && !value.node.members().iter().any(|member| is_misspelled(&member.name))
    })
}

fn says_the_same(reading: &Json, signed: &Json) -> bool {
    let specification_form = Profile::Specification.select(reading);
    let content = meaningful(Card { root: reading, shape: Shape::V1 }, &specification_form);
    let mut different = Vec::new();
    missing_from(&content, signed, &mut different);
    missing_from(signed, &content, &mut different);
    different.is_empty()
}

fn without<'a>(object: &'a Json<'a>, path: &[&str]) -> Json<'a> {
    object.keep_members(|member| match path {
        [name] if member.name == *name => None,
        [name, rest @ ..] if member.value.is_object() && (*name == "*" || member.name == *name) => {
            Some(Member::new(&member.name, without(&member.value, rest)))
        }
        _ => Some(member.clone()),
    })
}

/// The 0.3 fields must list the signed interfaces of their version, all of them and in order.
fn lists_the_same_interfaces(legacy: &Json, signed: &Json) -> bool {
    let mut restated: Vec<&Json> = legacy.field_items(INTERFACES).iter().collect();
    // 0.3 recommends repeating the main endpoint among the additional ones.
    if restated.get(1).is_some_and(|second| second.to_jcs() == restated[0].to_jcs()) {
        restated.remove(1);
    }
    let of_version = |interface: &&Json| version_of(interface) == version_of(restated[0]);
    let offered = signed.field_items(INTERFACES).iter().filter(of_version);
    offered.map(without_version).eq(restated.iter().copied().map(without_version))
}

/// `0.3` and `0.3.0` are one version.
fn version_of<'a>(interface: &'a Json) -> Option<&'a str> {
    let version = interface.get_str("protocolVersion")?;
    Some(version.strip_suffix(".0").filter(|short| short.contains('.')).unwrap_or(version))
}

fn without_version(interface: &Json) -> Vec<u8> {
    without(interface, &["protocolVersion"]).to_jcs()
}
