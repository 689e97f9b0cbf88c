//! Writes new values in the style of the text around them.

use super::locate::{Span, Spans, spans};
use super::{Json, NodeId, Piece};
use std::ops::Range;

/// Longer white space is no indentation, and would be repeated for every line written.
const MOST_INDENTATION: usize = 128;

/// Text in place of a range of the document.
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

pub struct Layout<'t> {
    text: &'t str,
    spans: Spans,
    /// One level of indentation.
    unit: &'t str,
    /// What follows a colon, and a comma within a line.
    space: &'t str,
}

/// Writes over a range of the text. What it copies from that range stays in place, so splices are small.
struct Writer<'l, 't> {
    layout: &'l Layout<'t>,
    rest: Range<usize>,
    pending: String,
    splices: &'l mut Vec<Splice>,
}

impl<'t> Layout<'t> {
    pub fn of(text: &'t str, root: &Json) -> Self {
        let mut layout = Self { text, spans: spans(text, NodeId::LAST), unit: "", space: " " };
        if let Some(first) = root.child(0) {
            layout.unit = layout.line_start(first.id).map_or("", indentation);
            layout.space = if text[..layout.span(first.id).value.start].ends_with(':') { "" } else { " " };
        }
        layout
    }

    pub fn span(&self, id: NodeId) -> Span {
        self.spans.of(id)
    }

    /// The line break and indentation before a value or its name, if it starts a line.
    fn line_start(&self, id: NodeId) -> Option<&'t str> {
        line_start_at_end(&self.text[..self.span(id).start()])
    }

    pub fn replace(&self, id: NodeId, piece: &Piece, splices: &mut Vec<Splice>) {
        let span = self.span(id);
        let old = &self.text[span.value.start..span.end];
        let is_on_one_line = old.starts_with(['{', '[']) && old.len() > 2 && !old.contains('\n');
        let at_the_root = || line_start_at_end(&old[..old.len() - 1]);
        let line_start = if id == NodeId::default() { at_the_root() } else { self.line_start(id) };
        let mut writer = Writer { layout: self, rest: span.value.start..span.end, pending: String::new(), splices };
        writer.piece(piece, line_start.filter(|_| !is_on_one_line));
        writer.keep(span.end..span.end);
    }

    /// The text that appends members after this one.
    pub fn members_after(&self, last: NodeId, members: &[(&str, &Piece)]) -> String {
        let line_start = self.line_start(last);
        let mut writer = Writer { layout: self, rest: 0..0, pending: String::new(), splices: &mut Vec::new() };
        for (name, value) in members {
            writer.pending.extend([",", line_start.unwrap_or(self.space)]);
            writer.member(Some(name), value, line_start);
        }
        writer.pending
    }

    pub fn spliced(&self, splices: &[Splice]) -> String {
        let (mut result, mut done) = (String::with_capacity(self.text.len() + 256), 0);
        for Splice { range, text } in splices {
            result.extend([&self.text[done..range.start], text]);
            done = range.end;
        }
        result + &self.text[done..]
    }
}

impl Writer<'_, '_> {
    /// `line_start` begins the value's line. Without one, the value stays on one line.
    fn piece(&mut self, piece: &Piece, line_start: Option<&str>) {
        match piece {
            Piece::Source(id) => self.copy(*id, line_start),
            Piece::Quoted(id) => self.pending.extend(["\"", &self.layout.text[self.layout.span(*id).value], "\""]),
            Piece::Scalar(text) => self.pending.push_str(text),
            Piece::Array(items) => {
                let has_lines = items.iter().any(|item| self.is_a_container(item));
                self.children(["[", "]"], items.iter().map(|item| (None, item)), line_start.filter(|_| has_lines));
            }
            Piece::Object(members) => {
                self.children(["{", "}"], members.iter().map(|(name, value)| (Some(&**name), value)), line_start);
            }
        }
    }

    fn is_a_container(&self, piece: &Piece) -> bool {
        match piece {
            Piece::Source(id) => self.layout.text[self.layout.span(*id).value].starts_with(['{', '[']),
            _ => matches!(piece, Piece::Array(_) | Piece::Object(_)),
        }
    }

    fn children<'p>(
        &mut self,
        [open, close]: [&str; 2],
        children: impl ExactSizeIterator<Item = (Option<&'p str>, &'p Piece)>,
        line_start: Option<&str>,
    ) {
        let line_start = line_start.filter(|_| children.len() > 0);
        let inner = line_start.map(|outer| [outer, self.layout.unit].concat());
        self.pending.push_str(open);
        for (index, (name, value)) in children.enumerate() {
            let (comma, space) = if index == 0 { ("", "") } else { (",", self.layout.space) };
            self.pending.extend([comma, inner.as_deref().unwrap_or(space)]);
            self.member(name, value, inner.as_deref());
        }
        self.pending.extend([line_start.unwrap_or_default(), close]);
    }

    fn member(&mut self, name: Option<&str>, value: &Piece, line_start: Option<&str>) {
        if let Some(name) = name {
            self.pending.extend([&serde_json::to_string(name).expect("plain data"), ":", self.layout.space]);
        }
        self.piece(value, line_start);
    }

    /// A value of several lines moves to the new indentation.
    fn copy(&mut self, id: NodeId, line_start: Option<&str>) {
        let span = self.layout.span(id);
        let source = &self.layout.text[span.value.start..span.end];
        let closing = source.strip_suffix(['}', ']']).and_then(line_start_at_end);
        let Some((old, new)) = closing.map(indentation).zip(line_start.map(indentation)) else {
            return self.keep(span.value.start..span.end);
        };
        let mut start = span.value.start;
        for (index, line) in source.split_inclusive('\n').enumerate() {
            let is_indented = index > 0 && line.starts_with(old) && !line.trim().is_empty();
            self.pending.push_str(if is_indented { new } else { "" });
            self.keep(start + if is_indented { old.len() } else { 0 }..start + line.len());
            start += line.len();
        }
    }

    fn keep(&mut self, range: Range<usize>) {
        if range.start < self.rest.start || range.end > self.rest.end {
            return self.pending.push_str(&self.layout.text[range]);
        }
        let (replaced, text) = (self.rest.start..range.start, std::mem::take(&mut self.pending));
        if self.layout.text[replaced.clone()] != text {
            self.splices.push(Splice { range: replaced, text });
        }
        self.rest.start = range.end;
    }
}

fn line_start_at_end(text: &str) -> Option<&str> {
    let blanks = text.bytes().rev().take(MOST_INDENTATION).take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let line_break = text[..text.len() - blanks].strip_suffix('\n')?;
    Some(&text[line_break.strip_suffix('\r').unwrap_or(line_break).len()..])
}

fn indentation(line_start: &str) -> &str {
    line_start.trim_start_matches(['\r', '\n'])
}
