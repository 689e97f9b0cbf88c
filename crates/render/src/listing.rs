//! The card line by line, without secrets, with its findings and its unsigned parts.

use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::card::{self, Card, exposure};
use a2a_evidence_core::json::{self, Json, NodeId, Position, PositionFinder};
use a2a_evidence_core::masked::{MaskedCard, show};
use a2a_evidence_core::report::{Finding, Report};
use a2a_evidence_core::{encoding, limits, text};
use std::collections::BTreeSet;

const LINE_CHARS: usize = 2000;
const FINDINGS_PER_LINE: usize = 5;
/// Lines that stay in view around a marked one.
const CONTEXT: usize = 2;

pub struct Listing<'a> {
    lines: Vec<Line<'a>>,
    /// Lines past the limit.
    pub omitted: usize,
}

pub struct Line<'a> {
    /// `None` where a minified line was broken up.
    pub number: Option<usize>,
    pub text: String,
    pub findings: Vec<&'a Finding>,
    pub is_unsigned: bool,
    offset: usize,
    position: Position,
}

impl<'a> Listing<'a> {
    /// `None` unless the card is a JSON object: in anything else, secrets cannot be told apart.
    pub fn of(capture: &Capture, report: &'a Report) -> Option<Self> {
        let bytes = &capture.card.as_ref().ok()?.bytes;
        let text = encoding::decode(bytes)?;
        card::with_card(bytes, |card| Self::of_card(card, &text, &capture.withheld, report))
    }

    fn of_card(card: Card, text: &str, withheld: &[String], report: &'a Report) -> Self {
        let masked = MaskedCard::new(text, Some(card.root), &exposure::find(card.root), withheld);
        let mut last = NodeId::default();
        card.root.each_value(&mut |_, node| last = last.max(node.id));
        let spans = json::spans(text, last);
        let mut listing = Self::split(text, &masked.blanked(&spans));

        for finding in &report.findings {
            let position = Position { line: finding.line, column: finding.column };
            let line = listing.last_line_where(|line| line.position <= position);
            if let Some(line) = line.filter(|line| line.findings.len() < FINDINGS_PER_LINE) {
                line.findings.push(finding);
            }
        }
        let signatures = report.signature.iter().flat_map(|summary| &summary.signatures);
        let uncovered =
            signatures.filter_map(|signature| signature.diagnostic.as_ref()).flat_map(|found| &found.uncovered);
        each_value_at(card.root, "", &uncovered.map(String::as_str).collect(), &mut |node| {
            let offset = spans.of(node.id).value.start;
            if let Some(line) = listing.last_line_where(|line| line.offset <= offset) {
                line.is_unsigned = true;
            }
        });
        // One line past the limit was kept, to catch the marks of all omitted ones.
        listing.lines.truncate(limits::LISTED_LINES);
        listing
    }

    fn split(text: &str, blanked: &str) -> Self {
        let starts: Vec<(usize, usize)> = match text.trim().contains('\n') {
            true => std::iter::once(0)
                .chain(text.trim_end().match_indices('\n').map(|(at, _)| at + 1))
                .map(|at| (at, 0))
                .collect(),
            false => json::line_starts(text),
        };
        let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
        let mut finder = PositionFinder::new(text);
        let line = |(&(offset, depth), end): (&(usize, usize), usize)| {
            let (whole, position) = (blanked[offset..end].trim_end(), finder.advance_to(offset));
            let shown = text::head(whole, LINE_CHARS);
            let text = "  ".repeat(depth) + &show(shown, shown.len() < whole.len());
            let number = (position.column == 1).then_some(position.line);
            Line { number, text, findings: Vec::new(), is_unsigned: false, offset, position }
        };
        let lines = starts.iter().zip(ends).take(limits::LISTED_LINES + 1).map(line).collect();
        Self { lines, omitted: starts.len().saturating_sub(limits::LISTED_LINES) }
    }

    fn last_line_where(&mut self, has_begun: impl Fn(&Line) -> bool) -> Option<&mut Line<'a>> {
        let after = self.lines.partition_point(has_begun);
        self.lines.get_mut(after.checked_sub(1)?)
    }

    /// Runs of lines, and whether each is far enough from any mark to fold away.
    pub fn runs(&self) -> Vec<(bool, &[Line<'a>])> {
        let is_near_a_mark = |index: usize| {
            let around = self.lines.iter().take(index + CONTEXT + 1).skip(index.saturating_sub(CONTEXT));
            around.into_iter().any(|line| line.is_unsigned || !line.findings.is_empty())
        };
        let marks: Vec<bool> = (0..self.lines.len()).map(is_near_a_mark).collect();
        let mut rest = &self.lines[..];
        let runs =
            marks.chunk_by(bool::eq).filter_map(|run| Some((!run[0] && run.len() > 3, rest.split_off(..run.len())?)));
        runs.collect()
    }
}

/// Visits the values at and below `pointers`, and walks no other branch.
fn each_value_at(node: &Json, pointer: &str, pointers: &BTreeSet<&str>, visit: &mut impl FnMut(&Json)) {
    let below = format!("{pointer}/");
    if pointers.contains(pointer) {
        node.each_value(&mut |_, value| visit(value));
    } else if pointers.range(below.as_str()..).next().is_some_and(|next| next.starts_with(&below)) {
        let items = node.items().iter().enumerate().map(|(index, item)| (index.to_string().into(), item));
        for (name, child) in items.chain(node.members().iter().map(|member| (member.name.clone(), &member.value))) {
            let mut pointer = pointer.to_owned();
            json::push_segment(&mut pointer, &name);
            each_value_at(child, &pointer, pointers, visit);
        }
    }
}
