//! The rules that a policy can name: the built-in ones, and any that are added at run time.

use super::facts::Facts;
use super::observation::Observations;
use super::rule::{Basis, Check, Rule, USUAL};
use super::{
    baseline, content, delivery, document, endpoints, fields, gate, links, live, migration, security, signatures,
    signing, strays, values,
};
use crate::advice::Advice;
use crate::card::Card;
use crate::report::Severity;
use crate::suggest::closest;
use crate::text::quote;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

struct Topic {
    title: &'static str,
    rules: &'static [&'static Rule<'static>],
}

static TOPICS: &[Topic] = &[
    Topic { title: "Document", rules: document::RULES },
    Topic { title: "Fields", rules: fields::RULES },
    Topic { title: "Other members", rules: strays::RULES },
    Topic { title: "Values", rules: values::RULES },
    Topic { title: "Versions", rules: migration::RULES },
    Topic { title: "Endpoints", rules: endpoints::RULES },
    Topic { title: "Links", rules: links::RULES },
    Topic { title: "Declared security", rules: security::RULES },
    Topic { title: "Signatures", rules: signatures::RULES },
    Topic { title: "Signing practice", rules: signing::RULES },
    Topic { title: "Delivery", rules: delivery::RULES },
    Topic { title: "Content", rules: content::RULES },
    Topic { title: "Live checks", rules: live::RULES },
    Topic { title: "Baseline", rules: baseline::RULES },
    Topic { title: "Policy", rules: gate::RULES },
];

/// By default, the built-in rules.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    added: Vec<Arc<AddedRule>>,
}

type AddedCheck = dyn Fn(&Facts, &mut Observations) + Send + Sync;

/// A rule that is made at run time. It applies to every card.
pub struct AddedRule {
    id: String,
    severity: Severity,
    summary: String,
    check: Box<AddedCheck>,
}

/// A rule in a catalogue.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The heading that it is listed under.
    pub topic: &'static str,
    definition: Definition<'a>,
}

#[derive(Clone, Copy)]
enum Definition<'a> {
    BuiltIn(&'static Rule<'static>),
    Added(&'a AddedRule),
}

impl AddedRule {
    /// `check` reports what it finds in a card.
    pub fn new(
        id: &str,
        severity: Severity,
        summary: &str,
        check: impl Fn(Card, &mut Observations) + Send + Sync + 'static,
    ) -> Self {
        Self::on_facts(id, severity, summary, move |facts, out| check(facts.card, out))
    }

    pub(crate) fn on_facts(
        id: &str,
        severity: Severity,
        summary: &str,
        check: impl Fn(&Facts, &mut Observations) + Send + Sync + 'static,
    ) -> Self {
        Self { id: id.to_owned(), severity, summary: summary.to_owned(), check: Box::new(check) }
    }
}

impl fmt::Debug for AddedRule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.id)
    }
}

impl<'a> Entry<'a> {
    /// Its metadata, scope and check.
    pub fn rule(self) -> Rule<'a> {
        *self.borrowed()
    }

    /// The same without a copy, for loops over every rule.
    #[inline]
    pub(crate) fn borrowed(self) -> Cow<'a, Rule<'a>> {
        match self.definition {
            Definition::BuiltIn(rule) => Cow::Borrowed(rule),
            Definition::Added(AddedRule { id, severity, summary, check }) => Cow::Owned(Rule {
                id,
                severity: *severity,
                summary,
                fix: "Change the card to meet this rule of the policy, or waive it.",
                basis: Basis::Policy,
                check: Check::OnCard(&**check),
                ..USUAL
            }),
        }
    }

    /// One of its texts, for a report that outlives the catalogue.
    pub(crate) fn text(self, pick: impl for<'r> Fn(&Rule<'r>) -> &'r str) -> Cow<'static, str> {
        match self.definition {
            Definition::BuiltIn(rule) => pick(rule).into(),
            Definition::Added(_) => pick(&self.rule()).to_owned().into(),
        }
    }
}

impl Catalogue {
    /// This catalogue and one more rule, unless its ID is taken.
    pub fn with(mut self, rule: AddedRule) -> Result<Self, String> {
        if self.find(&rule.id).is_some() {
            return Err(format!("there is already a rule {}", quote(&rule.id)));
        }
        self.added.push(rule.into());
        Ok(self)
    }

    /// Every rule, by topic.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let of_topic = |topic: &'static Topic| {
            topic.rules.iter().map(|rule| Entry { topic: topic.title, definition: Definition::BuiltIn(rule) })
        };
        TOPICS.iter().flat_map(of_topic).chain(self.added())
    }

    pub(crate) fn added(&self) -> impl Iterator<Item = Entry<'_>> {
        self.added.iter().map(|rule| Entry { topic: "Your own", definition: Definition::Added(rule) })
    }

    /// The same, without their topics.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        self.entries().map(Entry::rule)
    }

    /// The rule with this ID.
    pub fn find(&self, id: &str) -> Option<Rule<'_>> {
        self.rules().find(|rule| rule.id == id)
    }

    /// The rule with this ID, or a message that suggests one.
    pub fn lookup(&self, id: &str) -> Result<Rule<'_>, String> {
        self.find(id).ok_or_else(|| match closest(id, self.rules().map(|rule| rule.id)) {
            Some(near) => format!("there is no rule {}; did you mean `{near}`?", quote(id)),
            None => format!("there is no rule {}; {}", quote(id), Advice::ListRules),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A static fix has to spell its phrase out, and a changed one would lose its flag unnoticed.
    #[test]
    fn fixes_hold_the_phrases_that_interfaces_reword() {
        for advice in [Advice::AddToLock, Advice::CardItself, Advice::GiveUrl, Advice::SupplyKey] {
            assert!(Catalogue::default().rules().any(|rule| rule.fix.contains(advice.phrase())), "{advice:?}");
        }
    }

    #[test]
    fn redundancy_names_real_rules_and_is_never_mutual() {
        let catalogue = Catalogue::default();
        for rule in catalogue.rules() {
            for (id, _) in rule.redundant_beside {
                let other = catalogue.lookup(id).unwrap();
                assert!(other.redundant_beside.iter().all(|(back, _)| *back != rule.id), "{id}");
            }
        }
    }
}
