//! Walks two normalised cards, and classifies each difference. What has no rule needs review.

use super::access;
use super::change::{Change, Changes};
use super::harmless::{is_common_media_type, is_version_step};
use super::pair::{Pair, Side};
use crate::card::endpoints::parse_absolute;
use crate::card::{exposure, v1};
use crate::json::Json;
use crate::report::Class::{self, Breaking, Harmless, Review, Security};
use crate::secrets;
use crate::text::quote;
use std::collections::{HashMap, HashSet};

/// Which changes to the endpoints count. One half of a hybrid need not list those of the other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Endpoints {
    All,
    Added,
    Removed,
}

pub fn cards<'a>(old: &'a Json<'a>, new: &'a Json<'a>, counted: Endpoints, out: &mut Changes) {
    let card = Pair { old: Some(old), new: Some(new), name: "", parent: new.id };
    for field in card.members() {
        match field.name {
            "supportedInterfaces" if field.can_be(Json::is_array) => endpoints(field, counted, out),
            "securitySchemes" if field.can_be(Json::is_object) => schemes(field, out),
            "securityRequirements" | "security_requirements" | "security" => {
                requirements(field, [None; 2], "the card", out)
            }
            "capabilities" if field.can_be(Json::is_object) => capabilities(field, out),
            "skills" if field.can_be(Json::is_array) => skills(field, card, out),
            "defaultInputModes" | "defaultOutputModes" => modes(field, "the card", out),
            "version" if steps_forward(field) => out.field(Harmless, field, "the card"),
            "supportedInterfaces" | "securitySchemes" => out.field(Security, field, "the card"),
            _ => out.field(Review, field, "the card"),
        }
    }
}

fn steps_forward(version: Pair) -> bool {
    let [old, new] = [version.old, version.new].map(|side| side.and_then(Json::as_str));
    old.zip(new).is_some_and(|(old, new)| is_version_step(old, new))
}

impl Changes {
    /// Records `pair` if its sides differ.
    fn add(&mut self, class: Class, pair: Pair, subject: &str) {
        let verb = match (pair.old, pair.new) {
            _ if !pair.differs() => return,
            (None, _) => "was added",
            (_, None) => "was removed",
            _ => "changed",
        };
        self.describe(class, pair, format!("{subject} {verb}."));
    }

    fn describe(&mut self, class: Class, pair: Pair, message: String) {
        let shown = |side: Side| side.map(|value| show(pair.name, value));
        let owners = [&v1::CARD, &v1::SKILL, &v1::CAPABILITIES];
        self.push(class, || Change {
            lost_field: owners
                .iter()
                .find_map(|owner| owner.field(pair.name))
                .filter(|_| pair.new.is_none())
                .map(|field| field.name),
            before: shown(pair.old),
            after: shown(pair.new),
            ..Change::new(class, pair.node(), message)
        });
    }

    fn field(&mut self, class: Class, pair: Pair, owner: &str) {
        if pair.differs() {
            self.add(class, pair, &format!("{} of {owner}", quote(pair.name)));
        }
    }
}

pub fn show(name: &str, value: &Json) -> String {
    let named = value.clone().wrapped_in(name);
    if exposure::find(&named).iter().any(|found| found.is_credential()) {
        return "(withheld: it holds a credential)".to_owned();
    }
    secrets::mask(&String::from_utf8_lossy(&value.to_jcs())).into_owned()
}

fn endpoints(list: Pair, counted: Endpoints, out: &mut Changes) {
    let identity = |interface: &Json| {
        let parts =
            ["url", "protocolBinding", "protocolVersion", "tenant"].map(|name| interface.get(name).map(Json::to_jcs));
        parts.map(Option::unwrap_or_default).join(&b'\n')
    };
    let in_order = |side: Side| {
        let mut seen = HashSet::new();
        side.map_or(&[][..], Json::items)
            .iter()
            .map(identity)
            .filter(|key| seen.insert(key.clone()))
            .collect::<Vec<_>>()
    };
    let (old_order, new_order) = (in_order(list.old), in_order(list.new));
    let (old_keys, new_keys): (HashSet<_>, HashSet<_>) = (old_order.iter().collect(), new_order.iter().collect());
    let destination = |interface: &Json| {
        let address = interface.get_str("url").unwrap_or_default();
        (
            parse_absolute(address).map_or(address.to_owned(), |url| url.origin().ascii_serialization()),
            interface.get_str("tenant").map(str::to_owned),
        )
    };
    let old_destinations: HashSet<_> = list.old.iter().flat_map(|old| old.items()).map(destination).collect();
    let mut pairs: Vec<Pair> = list.elements("url", identity).collect();
    if counted == Endpoints::All {
        version_moves(&mut pairs, |interface| new_keys.contains(&identity(interface)), out);
    }
    for pair in pairs {
        let subject = format!("The endpoint {}", quote(pair.name));
        // 0.3 cards repeat their main endpoint among the additional ones.
        let is_repeat = |interface: &Json, others: &HashSet<&Vec<u8>>| {
            others.contains(&identity(interface))
                && interface.members().iter().all(|member| v1::INTERFACE.field(&member.name).is_some())
        };
        match (pair.old, pair.new) {
            (None, Some(new)) if counted == Endpoints::Removed || is_repeat(new, &old_keys) => {}
            (Some(old), None) if counted == Endpoints::Added || is_repeat(old, &new_keys) => {}
            // 0.3 has no place for the custom members of a main endpoint.
            (Some(_), Some(new)) if counted == Endpoints::Added && is_repeat(new, &old_keys) => {}
            (Some(old), Some(_)) if counted == Endpoints::Removed && is_repeat(old, &new_keys) => {}
            (None, Some(new)) if !old_destinations.contains(&destination(new)) => out.add(Security, pair, &subject),
            (_, None) => out.add(Breaking, pair, &subject),
            _ => out.add(Review, pair, &subject),
        }
    }
    let kept = |order: &[Vec<u8>], others: &HashSet<&Vec<u8>>| {
        order.iter().filter(|key| others.contains(key)).cloned().collect::<Vec<_>>()
    };
    if counted == Endpoints::All && kept(&old_order, &new_keys) != kept(&new_order, &old_keys) {
        let preferred = |side: Side| side.and_then(|list| list.items().first()).map(destination);
        let class = if preferred(list.old) == preferred(list.new) { Review } else { Security };
        out.add(class, list, "The order of preference among the endpoints");
    }
}

/// Takes out each endpoint that is gone and is back under another protocol version, and reports the two as one.
fn version_moves(pairs: &mut Vec<Pair>, is_still_listed: impl Fn(&Json) -> bool, out: &mut Changes) {
    let place =
        |interface: &Json| ["url", "protocolBinding", "tenant"].map(|name| interface.get(name).map(Json::to_jcs));
    let added = pairs.iter().filter(|pair| pair.old.is_none()).filter_map(|pair| pair.new);
    let mut added: HashMap<_, _> = added.map(|interface| (place(interface), interface)).collect();
    let mut moved = HashSet::new();
    // What was added comes last.
    pairs.retain(|pair| match (pair.old, pair.new) {
        (Some(old), None) if !is_still_listed(old) => {
            let Some(new) = added.remove(&place(old)) else { return true };
            let [from, to] = [old, new].map(|side| quote(side.get_str("protocolVersion").unwrap_or_default()));
            let message = format!(
                "The endpoint {} moved from A2A {from} to {to}. Clients that speak only {from} can no longer call it.",
                quote(pair.name)
            );
            out.describe(Breaking, Pair { new: Some(new), ..*pair }, message);
            moved.insert(std::ptr::from_ref(new));
            false
        }
        (None, Some(new)) => !moved.contains(&std::ptr::from_ref(new)),
        _ => true,
    });
}

fn schemes(map: Pair, out: &mut Changes) {
    fn definition(pair: Pair, is_scope: bool, owner: &str, out: &mut Changes) {
        let is_prose = if is_scope { pair.old.is_some() && pair.new.is_some() } else { pair.name == "description" };
        if pair.are_objects() || (pair.name == "scopes" && pair.can_be(Json::is_object)) {
            pair.members().for_each(|member| definition(member, pair.name == "scopes", owner, out));
        } else {
            out.field(if is_prose { Review } else { Security }, pair, owner);
        }
    }
    for scheme in map.members() {
        if scheme.are_objects() && scheme.members().all(|part| part.are_objects()) {
            scheme
                .members()
                .for_each(|part| definition(part, false, &format!("the scheme {}", quote(scheme.name)), out));
        } else {
            out.add(Security, scheme, &format!("The scheme {}", quote(scheme.name)));
        }
    }
}

/// `inherited` is what applies on each side where the list is absent.
fn requirements<'a>(list: Pair<'a>, inherited: [Side<'a>; 2], owner: &str, out: &mut Changes) {
    let alternatives =
        |side: Side| side.map(|list| (list.is_array(), list.items().iter().map(Json::to_jcs).collect::<HashSet<_>>()));
    if !list.can_be(Json::is_array) || alternatives(list.old) != alternatives(list.new) {
        let subject = format!("The authentication requirement of {owner}");
        // Under another name, a list is not what clients read.
        let is_read = list.name == "securityRequirements";
        match is_read.then(|| access::shift(list.old.or(inherited[0]), list.new.or(inherited[1]))).flatten() {
            Some(shift) => out.describe(Security, list, format!("{subject} {shift}.")),
            None => out.add(Security, list, &subject),
        }
    }
}

fn capabilities(object: Pair, out: &mut Changes) {
    for field in object.members() {
        let subject = format!("The capability {}", quote(field.name));
        match (field.name, field.new) {
            ("extensions", _) if field.can_be(Json::is_array) => extensions(field, out),
            ("streaming" | "pushNotifications", Some(flag)) if flag.is_true() => out.add(Harmless, field, &subject),
            ("streaming" | "pushNotifications" | "extendedAgentCard", None) => out.add(Breaking, field, &subject),
            _ => out.add(Review, field, &subject),
        }
    }
}

fn by_member(name: &str) -> impl Fn(&Json) -> Vec<u8> {
    move |item| item.get(name).unwrap_or(item).to_jcs()
}

fn extensions(list: Pair, out: &mut Changes) {
    for extension in list.elements("uri", by_member("uri")) {
        if extension.are_objects() {
            for field in extension.members() {
                let class = if field.name == "required" && field.new.is_some() { Breaking } else { Review };
                out.field(class, field, &format!("the extension {}", quote(extension.name)));
            }
        } else {
            let breaks = extension.new.is_none_or(|new| new.get("required").is_some());
            out.add(
                if breaks { Breaking } else { Review },
                extension,
                &format!("The extension {}", quote(extension.name)),
            );
        }
    }
}

fn skills<'a>(list: Pair<'a>, card: Pair<'a>, out: &mut Changes) {
    let defaults = ["defaultInputModes", "defaultOutputModes"]
        .map(|name| [card.old, card.new].map(|side| side?.get(name).filter(|list| list.to_jcs().len() <= 1024)));
    let inherited = [card.old, card.new].map(|side| side?.get("securityRequirements"));
    for skill in list.elements("id", by_member("id")) {
        if !skill.are_objects() {
            out.add(
                if skill.new.is_none() { Breaking } else { Review },
                skill,
                &format!("The skill {}", quote(skill.name)),
            );
            continue;
        }
        let owner = format!("the skill {}", quote(skill.name));
        for field in skill.members() {
            match field.name {
                "securityRequirements" | "security_requirements" | "security" => {
                    requirements(field, inherited, &owner, out)
                }
                "inputModes" | "outputModes" => {
                    // A skill without modes of its own has the card's. A huge list is not compared again for each skill.
                    let [old, new] = defaults[usize::from(field.name == "outputModes")];
                    modes(Pair { old: field.old.or(old), new: field.new.or(new), ..field }, &owner, out);
                }
                _ => out.field(Review, field, &owner),
            }
        }
    }
}

fn modes(list: Pair, owner: &str, out: &mut Changes) {
    let elements = || list.elements("", Json::to_jcs);
    let is_plain_addition = |pair: Pair| pair.new.and_then(Json::as_str).is_some_and(is_common_media_type);
    let class = if elements().any(|pair| pair.new.is_none()) {
        Breaking
    } else if list.old.is_some()
        && list.can_be(Json::is_array)
        && elements().filter(|pair| pair.old.is_none()).all(is_plain_addition)
    {
        Harmless
    } else {
        Review
    };
    out.field(class, list, owner);
}
