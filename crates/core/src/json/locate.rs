//! From a value to its JSON Pointer and its place in the source text.

use super::tokens::tokens;
use super::{Json, Member, NodeId};
use crate::limits;
use std::fmt::Write;
use std::ops::Range;

/// Line and column, from 1. Columns count Unicode code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// Turns ascending byte offsets into positions, in one pass over the text.
pub struct PositionFinder<'a> {
    text: &'a str,
    offset: usize,
    position: Position,
}

impl<'a> PositionFinder<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, position: Position { line: 1, column: 1 } }
    }

    pub fn advance_to(&mut self, offset: usize) -> Position {
        let passed = &self.text[self.offset..offset];
        match memchr::memrchr(b'\n', passed.as_bytes()) {
            Some(last_break) => {
                self.position.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
                self.position.column = passed[last_break..].chars().count();
            }
            None => self.position.column += passed.chars().count(),
        }
        self.offset = offset;
        self.position
    }
}

/// The positions of byte offsets, which may come in any order.
pub fn positions(text: &str, offsets: &[usize]) -> Vec<Position> {
    let mut in_text_order: Vec<usize> = (0..offsets.len()).collect();
    in_text_order.sort_by_key(|index| offsets[*index]);
    let mut finder = PositionFinder::new(text);
    let mut positions = vec![finder.position; offsets.len()];
    for index in in_text_order {
        positions[index] = finder.advance_to(offsets[index]);
    }
    positions
}

/// Byte ranges of a value's first token, and of the name that it stands under.
#[derive(Clone, Debug)]
pub struct Span {
    pub name: Option<Range<usize>>,
    pub value: Range<usize>,
    /// Of the whole value, if the text was read that far.
    pub end: usize,
}

impl Span {
    /// Of its name, if it has one.
    pub fn start(&self) -> usize {
        self.name.as_ref().unwrap_or(&self.value).start
    }
}

/// Spans by node, for text that has passed strict parsing.
#[derive(Default)]
pub struct Spans(Vec<(NodeId, Span)>);

impl Spans {
    pub fn of(&self, id: NodeId) -> Span {
        let found = self.0.binary_search_by_key(&id, |(own, _)| *own);
        found.map_or(Span { name: None, value: 0..0, end: 0 }, |index| self.0[index].1.clone())
    }
}

/// The spans of all values up to `last`.
pub fn spans(text: &str, last: NodeId) -> Spans {
    find_spans(text, (0..=last.0).map(NodeId), |_| None)
}

/// `wanted` must ascend. `shortcut` may give the ID and the start of the root's member that holds a value.
fn find_spans(
    text: &str,
    wanted: impl IntoIterator<Item = NodeId>,
    shortcut: impl Fn(NodeId) -> Option<(NodeId, usize)>,
) -> Spans {
    let (mut wanted, mut spans) = (wanted.into_iter().peekable(), Vec::<(NodeId, Span)>::new());
    // For each open object or array: its bracket, and the index of its span if that is kept.
    let mut open: Vec<(u8, Option<usize>)> = Vec::new();
    let (mut name, mut values_seen, mut previous) = (None, 0, b':');
    let mut rest = tokens(text, 0);
    while let Some((first, place)) = rest.next() {
        match first {
            b',' if open.len() == 1 => {
                if let Some((id, start)) = wanted.peek().copied().and_then(&shortcut)
                    && id.0 > values_seen
                {
                    (rest, values_seen) = (tokens(text, start), id.0);
                }
            }
            b',' | b':' => {}
            b'}' | b']' => {
                open.pop().and_then(|(_, index)| index).into_iter().for_each(|index| spans[index].1.end = place.end)
            }
            _ if previous != b':' && matches!(open.last(), Some((b'{', _))) => name = Some(place),
            _ if wanted.peek().is_none() => break,
            _ => {
                let (id, name) = (wanted.next_if_eq(&NodeId(values_seen)), name.take());
                open.extend(matches!(first, b'{' | b'[').then_some((first, id.map(|_| spans.len()))));
                spans.extend(id.map(|id| (id, Span { name, end: place.end, value: place })));
                values_seen += 1;
            }
        }
        previous = first;
    }
    Spans(spans)
}

/// Where a pretty-printer would begin each line of valid JSON, and at what depth.
pub fn line_starts(text: &str) -> Vec<(usize, usize)> {
    let (mut starts, mut depth, mut was_open, mut was_comma) = (vec![(0, 0)], 0, false, false);
    for (first, place) in tokens(text, 0) {
        let is_close = matches!(first, b'}' | b']');
        depth -= usize::from(is_close);
        if was_comma || was_open != is_close {
            starts.push((place.start, depth));
        }
        (was_open, was_comma) = (matches!(first, b'{' | b'['), first == b',');
        depth += usize::from(was_open);
    }
    starts
}

pub fn push_segment(pointer: &mut String, name: &str) {
    pointer.push('/');
    for c in name.chars() {
        match c {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            _ => pointer.push(c),
        }
    }
}

impl<'a> Json<'a> {
    /// Which child is the target, or holds it. IDs ascend in document order, so it is the last one at or before it.
    pub(super) fn index_towards(&self, target: NodeId) -> usize {
        let in_items = self.items().partition_point(|item| item.id <= target);
        (in_items + self.members().partition_point(|member| member.value.id <= target)).saturating_sub(1)
    }

    /// The spans of these values, whose IDs must ascend, in the text that this root was parsed from.
    pub(crate) fn spans_of(&self, text: &str, wanted: impl IntoIterator<Item = NodeId>) -> Spans {
        find_spans(text, wanted, |id| {
            // A name without escapes is a slice of the text, so the members before it need not be read.
            let member = self.members().get(self.index_towards(id))?;
            let after_quote = text.as_bytes().element_offset(member.name.as_bytes().first()?)?;
            Some((member.value.id, after_quote - 1))
        })
    }

    /// The values from this parsed root down to one below it.
    pub fn path_to(&self, target: NodeId) -> impl Iterator<Item = &Json<'a>> {
        std::iter::successors(Some(self), move |node| {
            node.child(node.index_towards(target)).filter(|_| node.id != target)
        })
    }

    /// The RFC 6901 pointer from this parsed root to a value, or to the nearest ancestor whose
    /// pointer fits the limit.
    pub fn pointer_to(&self, target: NodeId) -> String {
        let mut pointer = String::new();
        for node in self.path_to(target).take_while(|node| node.id != target) {
            let (index, ancestor) = (node.index_towards(target), pointer.len());
            if let Some(Member { name, .. }) = node.members().get(index) {
                push_segment(&mut pointer, &name[..name.ceil_char_boundary(limits::POINTER_BYTES)]);
                if pointer.len() > limits::POINTER_BYTES {
                    pointer.truncate(ancestor);
                    break;
                }
            } else if !node.items().is_empty() {
                let _ = write!(pointer, "/{index}");
            }
        }
        pointer
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse;

    #[test]
    fn every_value_has_its_pointer_and_span() {
        let text = "{\"a/~\": [1, {\"b\": \":\"}],\r\n \"é\": null}";
        let root = parse(text).unwrap();
        let mut seen = Vec::new();
        root.each_value(&mut |_, node| {
            let span = spans(text, node.id).of(node.id);
            let position = PositionFinder::new(text).advance_to(span.value.start);
            let name = span.name.map_or("", |name| &text[name]);
            seen.push(format!(
                "{} {name} {} {}:{}",
                root.pointer_to(node.id),
                &text[span.value],
                position.line,
                position.column
            ));
        });
        let expected = [
            "  { 1:1",
            "/a~1~0 \"a/~\" [ 1:9",
            "/a~1~0/0  1 1:10",
            "/a~1~0/1  { 1:13",
            "/a~1~0/1/b \"b\" \":\" 1:19",
            "/é \"é\" null 2:7",
        ];
        assert_eq!(seen, expected);
    }

    #[test]
    fn members_that_are_passed_over_change_no_span() {
        let text = r#"{"a": [1, {"b": ","}], "\u0063": {"d": 2, "e": 3}, "": 4, "f": [[], 5], "g": null}"#;
        let (root, all) = (parse(text).unwrap(), spans(text, NodeId::LAST));
        for (first, second) in (1..12).flat_map(|first| (first + 1..12).map(move |second| (first, second))) {
            let wanted = [first, second].map(NodeId);
            let places = |spans: &Spans| wanted.map(|id| (spans.of(id).name, spans.of(id).value));
            assert_eq!(places(&root.spans_of(text, wanted)), places(&all));
        }
    }

    #[test]
    fn a_huge_name_is_left_out_of_the_pointer() {
        let text = format!(r#"{{"a": {{"{}": 1}}}}"#, "n".repeat(600));
        assert_eq!(parse(&text).unwrap().pointer_to(NodeId(2)), "/a");
    }
}
