//! From the text of an expression to a checked and metered tree.

use super::meter;
use crate::card::v1;
use crate::limits;
use crate::suggest::closest;
use crate::text::quote;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::common::types::{CelBool, CelInt, CelString, DYN_TYPE, INT_TYPE, STRING_TYPE};
use cel::common::value::CowVal;
use cel::{Env, IdedExpr};
use regex_lite::Regex;
use std::sync::{Arc, LazyLock};

/// No expression can spell these names.
const WHOLE: &str = "@whole";
const LENGTH: &str = "@length";
const MATCHES: &str = "@matches";

const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/// Their cost can be the product of their arguments' sizes.
const UNBOUNDED: [&str; 4] = ["format", "indexOf", "lastIndexOf", "replace"];

static WITHOUT_PATTERNS: LazyLock<Arc<Env>> = LazyLock::new(|| environment(Vec::new()));

pub struct Expression {
    pub(super) tree: IdedExpr,
    pub(super) environment: Arc<Env>,
}

impl std::fmt::Debug for Expression {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.tree.fmt(formatter)
    }
}

/// The crate's own `matches` would compile its pattern at every call.
fn environment(patterns: Vec<Regex>) -> Arc<Env> {
    let (mut environment, patterns) = (Env::stdlib(), std::panic::AssertUnwindSafe(patterns));
    let declared = [
        environment.add_extension(cel::extensions::strings),
        environment.add_overload(WHOLE, WHOLE, vec![DYN_TYPE], meter::whole),
        environment.add_overload(LENGTH, LENGTH, vec![DYN_TYPE], meter::length),
        environment.add_overload_with(MATCHES, MATCHES, vec![STRING_TYPE, INT_TYPE], move |arguments| {
            let text = arguments[0].downcast_ref::<CelString>().map_or("", CelString::inner);
            let pattern = &patterns[arguments[1].downcast_ref::<CelInt>().map_or(0, |index| *index.inner() as usize)];
            meter::spend(text.len() * (1 + pattern.as_str().len() / 32))?;
            Ok(CowVal::Owned(Box::new(CelBool::from(pattern.is_match(text)))))
        }),
    ];
    assert!(declared.iter().all(Result::is_ok), "the functions have distinct names");
    environment.into()
}

impl Expression {
    pub fn compile(text: &str, variables: &[&str]) -> Result<Self, String> {
        let mut tree = parse(text)?;
        let mut compiler =
            Compiler { variables: variables.iter().map(|name| (*name).to_owned()).collect(), patterns: Vec::new() };
        compiler.visit(&mut tree)?;
        let environment =
            if compiler.patterns.is_empty() { WITHOUT_PATTERNS.clone() } else { environment(compiler.patterns) };
        Ok(Self { tree, environment })
    }
}

pub fn parse(text: &str) -> Result<IdedExpr, String> {
    if text.len() > limits::EXPRESSION_BYTES {
        return Err(format!("an expression may have {} bytes", limits::EXPRESSION_BYTES));
    }
    WITHOUT_PATTERNS.parser().max_recursion_depth(32).parse(text).map_err(|errors| match errors.errors.first() {
        Some(first) => format!("the CEL is not valid at column {}: {}", first.pos.1, first.msg),
        None => "the CEL is not valid".to_owned(),
    })
}

struct Compiler {
    /// Those in scope.
    variables: Vec<String>,
    patterns: Vec<Regex>,
}

impl Compiler {
    /// For a value that may be read to its end.
    fn visit(&mut self, node: &mut IdedExpr) -> Result<(), String> {
        self.visit_parts(node)?;
        let is_read = match &node.expr {
            // The macros' own variables hold only what was already counted.
            Expr::Ident(name) => !name.starts_with('@') && self.variables.contains(name),
            Expr::Select(select) => !select.test,
            Expr::Call(call) => call.func_name == operators::INDEX,
            _ => false,
        };
        if is_read {
            wrap(node, WHOLE);
        }
        Ok(())
    }

    /// For a value that is only looked into.
    fn visit_parts(&mut self, node: &mut IdedExpr) -> Result<(), String> {
        match &mut node.expr {
            Expr::Ident(name)
                if name.starts_with('@') || self.variables.contains(name) || TYPE_NAMES.contains(&&**name) =>
            {
                Ok(())
            }
            Expr::Ident(name) if name == "item" || name == "key" => Err(format!("`{name}` needs `for_each`")),
            Expr::Ident(name) => Err(format!("there is no variable {}; the card is `card`", quote(name))),
            Expr::Select(select) => {
                if select.operand.expr == Expr::Ident("card".into()) {
                    check_field(&select.field)?;
                }
                self.visit_parts(&mut select.operand)
            }
            Expr::Call(call) => self.visit_call(call),
            Expr::Comprehension(each) => {
                self.visit_parts(&mut each.iter_range)?;
                wrap(&mut each.iter_range, LENGTH);
                // `optMap` becomes a loop over nothing, with the rule's own text in its start and its result.
                self.visit(&mut each.accu_init)?;
                let outer = self.variables.len();
                self.variables.extend([each.iter_var.clone(), each.accu_var.clone()]);
                let result = self.visit(&mut each.loop_step).and_then(|()| self.visit(&mut each.result));
                self.variables.truncate(outer);
                result
            }
            Expr::List(list) => list.elements.iter_mut().try_for_each(|element| self.visit(element)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => self.visit(&mut entry.key).and_then(|()| self.visit(&mut entry.value)),
                EntryExpr::StructField(_) => Ok(()),
            }),
            Expr::Literal(_) => Ok(()),
            Expr::Struct(_) | Expr::Unspecified => Err("there are no message types; write a map".to_owned()),
        }
    }

    fn visit_call(&mut self, call: &mut CallExpr) -> Result<(), String> {
        let name = call.func_name.clone();
        let is_operator = !name.starts_with(|c: char| c.is_ascii_alphabetic());
        if name == "matches" {
            self.compile_pattern(call)?;
        } else if UNBOUNDED.contains(&&*name) {
            return Err(format!(
                "`{name}` is left out, since a hostile card could make it slow; try `contains` or `matches`"
            ));
        } else if !is_operator && WITHOUT_PATTERNS.function(&name).is_none() {
            return Err(format!("there is no function {}", quote(&name)));
        }
        // Such a test reads no more of the card's value than the literal is long.
        let has_literal = call.args.iter().any(|argument| matches!(argument.expr, Expr::Literal(_)));
        let is_cheap =
            has_literal && [operators::EQUALS, operators::NOT_EQUALS, "startsWith", "endsWith"].contains(&&*name);
        for (index, operand) in call.target.as_deref_mut().into_iter().chain(&mut call.args).enumerate() {
            if is_cheap || (index == 0 && name == operators::INDEX) {
                self.visit_parts(operand)?
            } else {
                self.visit(operand)?
            }
        }
        Ok(())
    }

    fn compile_pattern(&mut self, call: &mut CallExpr) -> Result<(), String> {
        call.args.splice(..0, call.target.take().map(|target| *target));
        let [_, IdedExpr { expr: Expr::Literal(literal), .. }] = &mut call.args[..] else {
            return Err("`matches` takes a pattern that is written out, as in `card.name.matches('^A')`".to_owned());
        };
        let LiteralValue::String(pattern) = literal else { return Err("a pattern is a string".to_owned()) };
        self.patterns.push(Regex::new(pattern.inner()).map_err(|error| format!("the pattern is not valid: {error}"))?);
        *literal = LiteralValue::Int((self.patterns.len() as i64 - 1).into());
        call.func_name = MATCHES.to_owned();
        Ok(())
    }
}

/// A card may have any other member, but one that is nearly a field's name is a slip.
fn check_field(name: &str) -> Result<(), String> {
    let meant = match name {
        _ if v1::CARD.field(name).is_some() => None,
        "url" | "preferredTransport" | "additionalInterfaces" | "protocolVersion" => Some("supportedInterfaces"),
        "security" => Some("securityRequirements"),
        _ => closest(name, v1::CARD.fields.iter().map(|field| field.name)),
    };
    meant.map_or(Ok(()), |meant| Err(format!("a v1.0 card has no {}; did you mean `{meant}`?", quote(name))))
}

fn wrap(node: &mut IdedExpr, function: &str) {
    let inner = std::mem::take(node);
    let (id, call) = (inner.id, CallExpr { func_name: function.to_owned(), target: None, args: vec![inner] });
    *node = IdedExpr { id, expr: Expr::Call(call) };
}
