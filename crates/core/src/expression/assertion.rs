//! A condition that must hold for a card, or for each of some of its values.

use super::compile::{Expression, parse};
use super::meter;
use super::reading::{Reading, Readings};
use crate::card::Card;
use crate::json::{self, Json, NodeId};
use crate::text::quote;
use cel::common::ast::Expr;
use cel::common::types::{CelBool, CelInt, CelList, CelMap, CelString};
use cel::common::value::{CowVal, Val};
use cel::context::VariableResolver;
use cel::{Context, ExecutionError};
use std::collections::HashSet;

#[derive(Debug)]
pub struct Assertion {
    condition: Expression,
    for_each: Option<Selection>,
}

/// An expression for a list or a map.
#[derive(Debug)]
pub struct Selection {
    expression: Expression,
    /// The fields from the card to it, if it is nothing more. A finding can then point at an item.
    path: Option<Vec<String>>,
}

/// One place where an assertion is false, or has no answer.
pub struct Breach {
    pub item: Option<NodeId>,
    pub error: Option<String>,
    /// Only when the 0.3 fields beside the v1.0 ones are read.
    pub is_for_legacy_clients: bool,
}

type Borrowed<'a> = &'a (dyn Val + 'a);

#[derive(Clone, Copy)]
struct Variables<'a> {
    card: Borrowed<'a>,
    key_and_item: Option<(Borrowed<'a>, Borrowed<'a>)>,
}

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        Some(CowVal::Borrowed(match name {
            "card" => self.card,
            "key" => self.key_and_item?.0,
            "item" => self.key_and_item?.1,
            _ => return None,
        }))
    }
}

impl Expression {
    fn evaluate<T>(&self, variables: Variables, read: impl FnOnce(Borrowed) -> Result<T, String>) -> Result<T, String> {
        let mut context = Context::with_env(self.environment.clone());
        context.set_variable_resolver(&variables);
        let result = meter::spend(1).and_then(|()| cel::Value::resolve_val(&self.tree, &context));
        match result {
            _ if meter::is_spent() => Err(TOO_COSTLY.to_owned()),
            Ok(value) => read(value.as_ref()),
            Err(ExecutionError::NoSuchKey(name)) => Err(format!("there is no {}", quote(&name))),
            // The other errors spell out values, which may be huge or secret.
            Err(_) => Err("a value is not of the type or range that the rule expects".to_owned()),
        }
    }
}

const TOO_COSTLY: &str = "it takes too many steps on this card";
const NOT_A_CONDITION: &str = "it gives neither `true` nor `false`";

impl Selection {
    pub fn compile(text: &str) -> Result<Self, String> {
        fn path_of(expression: &Expr) -> Option<Vec<String>> {
            match expression {
                Expr::Ident(_) => Some(Vec::new()),
                Expr::Select(select) => Some([path_of(&select.operand.expr)?, vec![select.field.clone()]].concat()),
                _ => None,
            }
        }
        Ok(Self { expression: Expression::compile(text, &["card"])?, path: path_of(&parse(text)?.expr) })
    }
}

impl Assertion {
    /// Tries it on an empty card, which shows some mistakes before any real one does.
    pub fn new(condition: Expression, for_each: Option<Selection>) -> Result<Self, String> {
        let (assertion, empty) = (Self { condition, for_each }, json::parse("{}").expect("valid JSON"));
        let errors = assertion.breaches(&Readings::of(Card::new(&empty))).into_iter().filter_map(|breach| breach.error);
        match errors.into_iter().find(|error| !error.starts_with("there is no")) {
            Some(error) => Err(format!("the rule cannot be evaluated: {error}")),
            None => Ok(assertion),
        }
    }

    pub fn breaches(&self, readings: &Readings) -> Vec<Breach> {
        let (mut breaches, mut seen) = (Vec::new(), HashSet::new());
        for (index, reading) in readings.0.iter().enumerate() {
            let mut note = |item, result: Result<bool, String>| {
                if result != Ok(true) && seen.insert((item, result.is_ok())) {
                    breaches.push(Breach { item, error: result.err(), is_for_legacy_clients: index > 0 });
                }
            };
            meter::start();
            if let Err(error) = self.check(reading, &mut note) {
                note(None, Err(error));
            }
        }
        breaches
    }

    fn holds(&self, variables: Variables) -> Result<bool, String> {
        let as_flag = |value: Borrowed| value.downcast_ref::<CelBool>().map(|flag| *flag.inner());
        self.condition.evaluate(variables, |value| as_flag(value).ok_or_else(|| NOT_A_CONDITION.to_owned()))
    }

    fn check(
        &self,
        reading: &Reading,
        note: &mut impl FnMut(Option<NodeId>, Result<bool, String>),
    ) -> Result<(), String> {
        let card = reading.value.as_deref().ok_or("the card has too many values")?;
        let Some(selection) = &self.for_each else {
            note(None, self.holds(Variables { card, key_and_item: None }));
            return Ok(());
        };
        let node = selection
            .path
            .as_ref()
            .and_then(|path| path.iter().try_fold(&reading.json, |node, field| node.field(field)));
        selection.expression.evaluate(Variables { card, key_and_item: None }, |selected| {
            for (key, item, node) in items(selected, node)? {
                let result = self.holds(Variables { card, key_and_item: Some((key.as_ref(), item)) });
                if meter::is_spent() {
                    return Err(TOO_COSTLY.to_owned());
                }
                note(node, result);
            }
            Ok(())
        })
    }
}

type Item<'a> = (Box<dyn Val + 'a>, Borrowed<'a>, Option<NodeId>);

/// Each index or name, with its value and its place in the card.
fn items<'a>(selected: Borrowed<'a>, node: Option<&Json>) -> Result<Vec<Item<'a>>, String> {
    if let Some(list) = selected.downcast_ref::<CelList>() {
        let place = |index: usize| Some(node?.items().get(index)?.id);
        let item = |(index, item): (usize, Borrowed<'a>)| -> Item {
            (Box::new(CelInt::from(index as i64)), item, place(index))
        };
        return Ok(list.inner().iter().map(AsRef::as_ref).enumerate().map(item).collect());
    }
    let map = selected.downcast_ref::<CelMap>().ok_or("`for_each` gives neither a list nor a map")?;
    let members = node.map_or(&[][..], Json::members).iter();
    let places: std::collections::HashMap<&str, NodeId> =
        members.map(|member| (&*member.name, member.value.id)).collect();
    let name_of =
        |key: &'a cel::common::types::CelMapKey| key.inner().downcast_ref::<CelString>().map_or("", CelString::inner);
    let mut entries: Vec<_> = map.inner().iter().collect();
    entries.sort_by_key(|(key, _)| name_of(key));
    Ok(entries
        .into_iter()
        .map(|(key, item)| (key.inner().clone_as_boxed(), item.as_ref(), places.get(name_of(key)).copied()))
        .collect())
}
