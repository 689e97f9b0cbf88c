//! The rules that a policy file defines.

use crate::expression::{Assertion, Breach, Expression, Readings, Selection};
use crate::json::Place;
use crate::limits;
use crate::report::Severity;
use crate::rules::{AddedRule, Catalogue, Facts, Observations};
use crate::text::{quote, visible};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// As it is written, stored and digested.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Definition {
    pub id: String,
    pub severity: Severity,
    pub for_each: Option<String>,
    pub assert: String,
    pub message: String,
}

#[derive(Debug)]
pub struct CustomRule {
    pub definition: Definition,
    assertion: Assertion,
}

/// Where a definition's mistake is.
pub enum Part {
    Id,
    ForEach,
    Assert,
    Message,
}

impl CustomRule {
    pub fn compile(definition: Definition, earlier: &BTreeMap<String, Arc<Self>>) -> Result<Self, (Part, String)> {
        let Definition { id, for_each, assert, message, .. } = &definition;
        let is_plain = id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        if !is_plain || !(1..=64).contains(&id.len()) {
            return Err((Part::Id, "an `id` is up to 64 lower-case letters, digits and hyphens".to_owned()));
        }
        if earlier.contains_key(id) || Catalogue::default().find(id).is_some() || id.starts_with("inspection-") {
            return Err((Part::Id, format!("there is already a rule {}", quote(id))));
        }
        if earlier.len() == limits::CUSTOM_RULES {
            return Err((Part::Id, format!("a policy may have {} rules of its own", limits::CUSTOM_RULES)));
        }
        if !(1..=1000).contains(&message.len()) {
            return Err((Part::Message, "a `message` has from 1 to 1,000 bytes".to_owned()));
        }
        let for_each = for_each.as_deref().map(Selection::compile).transpose().map_err(|why| (Part::ForEach, why))?;
        let variables = if for_each.is_some() { &["card", "item", "key"][..] } else { &["card"] };
        let assertion =
            Expression::compile(assert, variables).and_then(|condition| Assertion::new(condition, for_each));
        Ok(Self { assertion: assertion.map_err(|why| (Part::Assert, why))?, definition })
    }

    fn check(&self, message: &str, facts: &Facts, out: &mut Observations) {
        let readings = facts.readings.get_or_init(|| Readings::of(facts.card));
        for Breach { item, error, is_for_legacy_clients } in self.assertion.breaches(readings) {
            let whose = if is_for_legacy_clients { " This is as clients read the card's 0.3 fields." } else { "" };
            let place = item.map_or(Place::Document, Place::Value);
            match error {
                None => _ = out.add(place, format!("{message}{whose}")),
                Some(why) => {
                    let observation = out.add(place, format!("The rule could not be evaluated: {why}.{whose}"));
                    observation.is_decisive = true;
                    observation.fix("Correct the card, or make the rule test with `has` for what a card may lack.");
                }
            }
        }
    }
}

pub fn add_all(catalogue: Catalogue, rules: &BTreeMap<String, Arc<CustomRule>>) -> Result<Catalogue, String> {
    rules.values().cloned().try_fold(catalogue, |catalogue, rule| {
        let Definition { id, severity, message, .. } = rule.definition.clone();
        // An odd backtick would turn what follows it in a report into literal text.
        let is_balanced = message.matches('`').count().is_multiple_of(2);
        let message = visible(&if is_balanced { message } else { message.replace('`', "'") }).into_owned();
        catalogue.with(AddedRule::on_facts(&id, severity, &message.clone(), move |facts, out| {
            rule.check(&message, facts, out)
        }))
    })
}
