//! From the text of an expression to a tree of bounded depth.

use crate::limits;
use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, operators};
use cel::parser::PrattParser;

/// Of brackets and calls.
const MOST_NESTING: u16 = 32;
/// The parser does not limit a chain such as `a.b.c`, and recurses over it. This holds the longest that the text can.
const PARSER_STACK_BYTES: usize = 16 << 20;
/// Twice what evaluating the deepest tree takes, and less than a usual thread has.
const TREE_STACK_BYTES: usize = if cfg!(debug_assertions) { 16 << 20 } else { 1536 << 10 };

/// For work that recurses over a tree.
pub fn with_enough_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(TREE_STACK_BYTES, TREE_STACK_BYTES, work)
}

pub fn parse(text: &str) -> Result<IdedExpr, String> {
    if text.len() > limits::EXPRESSION_BYTES {
        return Err(format!("an expression may have {} bytes", limits::EXPRESSION_BYTES));
    }
    stacker::grow(PARSER_STACK_BYTES, || match tree_of(text.to_owned())? {
        tree if depth(&tree) <= limits::EXPRESSION_DEPTH => Ok(tree),
        _ => Err(format!("an expression may be {} operations deep", limits::EXPRESSION_DEPTH)),
    })
}

fn tree_of(mut text: String) -> Result<IdedExpr, String> {
    loop {
        let error = match PrattParser::new().max_recursion_depth(MOST_NESTING).parse(&text) {
            Ok(tree) => return Ok(tree),
            Err(failure) => failure.errors.into_iter().next().ok_or("the CEL is not valid")?,
        };
        let (before, after) = split_at(&text, error.pos);
        // CEL's grammar allows `[,]` and `{,}`, and this parser does not.
        match after.strip_prefix(',') {
            Some(rest) if before.trim_end().ends_with(['[', '{']) && rest.trim_start().starts_with([']', '}']) => {
                text = format!("{before} {rest}");
            }
            _ => {
                let column = 1 + before.chars().rev().take_while(|c| *c != '\n').count();
                return Err(format!("the CEL is not valid at column {column}: {}", error.msg));
            }
        }
    }
}

/// The parser counts lines and bytes, each from 1.
fn split_at(text: &str, (line, byte): (isize, isize)) -> (&str, &str) {
    let [lines, bytes] = [line, byte].map(|number| usize::try_from(number - 1).unwrap_or(0));
    let start: usize = text.split_inclusive('\n').take(lines).map(str::len).sum();
    text.split_at(text.floor_char_boundary(start + bytes))
}

/// `&&` and `||` are free, since the parser balances their chains.
fn depth(node: &IdedExpr) -> usize {
    let cost = match &node.expr {
        Expr::Call(call) if [operators::LOGICAL_AND, operators::LOGICAL_OR].contains(&&*call.func_name) => 0,
        _ => 1,
    };
    operands(node).into_iter().map(|operand| cost + depth(operand)).max().unwrap_or(0)
}

fn operands(node: &IdedExpr) -> Vec<&IdedExpr> {
    fn parts(entry: &EntryExpr) -> Vec<&IdedExpr> {
        match entry {
            EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
            EntryExpr::StructField(field) => vec![&field.value],
        }
    }
    match &node.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map.entries.iter().flat_map(|entry| parts(&entry.expr)).collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Struct(message) => message.entries.iter().flat_map(|entry| parts(&entry.expr)).collect(),
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::select;

    const LEAVES: &str = r#"card item .card true null 0 7 -1 0x1F 1u 9223372036854775807 -9223372036854775808 1.5 .5 1e3 -2E-2
        'a' "é🌊" '' '\n\x41\101\u00e9\U0001F30A\\\'' r'\w+' R"\d" '''a'b''' """a"b""" r'''\''' b'\xff' br'\x' [] {} [,] {,}"#;
    const FORMS: &str = "A+B A-B A*B A/B A%B A==B A!=B A<B A<=B A>B A>=B A\tin\tB A&&B A||B A&&B&&C A||B&&C A?B:C !A !!A -A \
        --A (A) ((A)) ((A)+B) A.name A.in_ A.if A[B] size(A) A.contains(B) A.trim() [A,B] [A,] {A:B} {A:B,C:A,} T{f:A} \
        has(A.name) A.all(x,B) A.exists(x,B) A.exists_one(x,B) A.map(x,B) A.map(x,B,C) A.filter(x,B) A//B\n A\r\n";

    fn expressions() -> impl Strategy<Value = String> {
        let leaves = select(Vec::from_iter(LEAVES.split_whitespace())).prop_map(str::to_owned);
        leaves.prop_recursive(5, 40, 3, |inner| {
            let parts = [inner.clone(), inner.clone(), inner];
            (select(Vec::from_iter(FORMS.split(' '))), parts).prop_map(|(form, parts)| {
                String::from_iter(form.chars().map(|c| "ABC".find(c).map_or(c.into(), |index| parts[index].clone())))
            })
        })
    }

    /// The parsers number their nodes differently.
    fn shape(tree: IdedExpr) -> String {
        regex_lite::Regex::new(r"\bid: \d+").unwrap().replace_all(&format!("{tree:?}"), "").into_owned()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// That one is generated from CEL's own grammar, and stored policies were written for it.
        #[test]
        fn it_reads_as_the_reference_parser_does(
            text in expressions(),
            slip in proptest::option::of((any::<proptest::sample::Index>(), 0..2usize, "[ -~\n]?")),
        ) {
            let mut text = Vec::from_iter(text.chars());
            if let Some((place, dropped, added)) = slip {
                let start = place.index(text.len());
                text.splice(start..start + dropped, added.chars());
            }
            let text = String::from_iter(text);
            // CEL's definition has these spellings, and only the reference parser refuses them.
            prop_assume!(!["0X", "rb", "rB", "Rb", "RB"].iter().any(|spelling| text.contains(spelling)));
            let reference = stacker::grow(PARSER_STACK_BYTES, || cel::parser::Parser::new().parse(&text).ok());
            prop_assert_eq!(parse(&text).ok().map(shape), reference.map(shape), "{}", text);
        }
    }

    #[test]
    fn a_mistake_is_placed_by_characters_in_its_line() {
        for (text, column) in
            [("'é🌊' = 1", 6), ("true &&\n'é' b", 5), ("[,1]", 2), ("[[,],,]", 6), ("1 +", 4), ("", 1)]
        {
            assert!(parse(text).unwrap_err().contains(&format!("column {column}:")), "{text}");
        }
    }

    #[test]
    fn a_chain_of_any_kind_ends_at_the_limit() {
        for (link, last) in [("1+", "1"), ("a.", "a"), ("1?1:", "1"), ("a[0].", "a"), ("f().", "a"), ("all(x,x).", "a")]
        {
            let chain = |links: usize| parse(&(link.repeat(links) + last));
            assert!(chain(32).is_ok(), "{link}");
            for links in [limits::EXPRESSION_DEPTH + 1, (limits::EXPRESSION_BYTES - 1) / link.len()] {
                assert!(chain(links).unwrap_err().contains("operations deep"), "{link}");
            }
        }
        assert!(parse(&("a||".repeat(1300) + "a")).is_ok());
    }
}
