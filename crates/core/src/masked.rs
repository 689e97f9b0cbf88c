//! The card's text as a report may show it: positions, pointers and excerpts, without secrets.

use crate::card::exposure::{self, Exposed};
use crate::json::{self, Json, NodeId, Place, Position, Spans};
use crate::report::Excerpt;
use crate::secrets::{self, KnownSecrets, MASK};
use crate::text::{self, head, visible};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

/// Overwrites withheld bytes. Valid JSON has none, and offsets stay as they were.
const BLANK: u8 = 0;
const CONTEXT_CHARS: usize = 36;
const MARKED_CHARS: usize = 80;

pub struct MaskedCard<'a> {
    pub(crate) text: &'a str,
    pub(crate) root: Option<&'a Json<'a>>,
    exposed: Vec<Exposed<'a>>,
    known: KnownSecrets<'a>,
}

pub struct Location {
    pub pointer: String,
    pub position: Position,
    pub excerpt: Option<Excerpt>,
}

impl Location {
    pub const DOCUMENT: Self =
        Self { pointer: String::new(), position: Position { line: 1, column: 1 }, excerpt: None };
}

/// Places in the text. Their pointers and excerpts are made only when asked for.
pub struct Locator<'s> {
    masked: &'s MaskedCard<'s>,
    places: &'s [Place],
    ranges: Vec<Range<usize>>,
    positions: Vec<Position>,
    blanked: Cow<'s, str>,
}

impl Locator<'_> {
    pub fn location(&self, index: usize) -> Location {
        let place = self.places[index];
        let excerpt = match place {
            Place::Document => None,
            Place::Absent(id, _) if id == NodeId::default() => None,
            Place::Offset(offset) if self.masked.may_leak_near(offset) => None,
            _ => Some(excerpt(&self.blanked, self.ranges[index].clone())),
        };
        Location { pointer: self.masked.pointer(place), position: self.positions[index], excerpt }
    }
}

impl<'a> MaskedCard<'a> {
    pub fn new(text: &'a str, root: Option<&'a Json<'a>>, exposed: &[Exposed<'a>], withheld: &'a [String]) -> Self {
        let credentials = exposed.iter().filter(|found| found.is_credential()).map(Exposed::value);
        let known = KnownSecrets::new(credentials.chain(withheld.iter().map(String::as_str)));
        let mut exposed = exposed.to_vec();
        exposed
            .extend(root.filter(|_| !known.is_empty()).into_iter().flat_map(|root| exposure::find_known(root, &known)));
        Self { text, root, exposed, known }
    }

    /// The message without any known credential.
    pub fn scrub(&self, message: String) -> String {
        self.known.mask_message(message)
    }

    /// A value of the card without any known credential.
    pub fn scrub_whole(&self, text: &str) -> String {
        self.known.mask(text)
    }

    pub fn abridge(&self, text: &str, count: usize) -> String {
        text::abridge(&self.known.mask_abridged(text), count)
    }

    /// As many as a report has room for. If any are left, the last is the empty pointer, for the whole card.
    pub fn pointers(&self, nodes: &[NodeId]) -> Vec<String> {
        let (mut pointers, mut bytes) = (Vec::new(), 0);
        for id in nodes {
            if bytes > crate::limits::POINTER_LIST_BYTES {
                pointers.push(String::new());
                break;
            }
            bytes += pointers.push_mut(self.pointer(Place::Value(*id))).len() + 1;
        }
        pointers.dedup();
        pointers
    }

    pub fn pointer(&self, place: Place) -> String {
        let pointer = self.root.map(|root| place.pointer_in(root)).unwrap_or_default();
        if self.exposed.is_empty() {
            return pointer;
        }
        let mut masked = String::new();
        for segment in pointer.split('/').skip(1) {
            let name = segment.replace("~1", "/").replace("~0", "~");
            json::push_segment(&mut masked, &self.known.mask(&secrets::mask(&name)));
        }
        masked
    }

    pub fn locate<'s>(&'s self, places: &'s [Place]) -> Locator<'s> {
        let nodes = places.iter().filter_map(|place| place.node());
        let wanted = BTreeSet::from_iter(nodes.chain(self.exposed.iter().map(|found| found.node)));
        let spans = self.root.map(|root| root.spans_of(self.text, wanted)).unwrap_or_default();
        let ranges: Vec<Range<usize>> = places.iter().map(|place| self.range(*place, &spans)).collect();

        let positions = json::positions(self.text, &Vec::from_iter(ranges.iter().map(|range| range.start)));
        Locator { masked: self, places, ranges, positions, blanked: self.blanked(&spans) }
    }

    fn range(&self, place: Place, spans: &Spans) -> Range<usize> {
        match place {
            Place::Document => 0..0,
            Place::Offset(offset) => offset..self.text.ceil_char_boundary(offset + 1),
            Place::Value(id) | Place::Absent(id, _) => spans.of(id).value,
            Place::Name(id) => spans.of(id).name.unwrap_or(spans.of(id).value),
        }
    }

    /// Broken JSON has no members to go by, so a line with any hint of a secret is not shown.
    fn may_leak_near(&self, offset: usize) -> bool {
        const HINTS: [&str; 9] = ["auth", "secret", "passw", "token", "key", "credential", "bearer", "kty", "\"d\""];
        let (before, after) = self.text.split_at(offset);
        let line_start = before.trim_end().rfind('\n').map_or(0, |at| at + 1);
        let line = &self.text[line_start..offset + after.find('\n').unwrap_or(after.len())];
        let lowered = line.to_lowercase();
        !self.text.trim_start().starts_with(['{', '['])
            || !secrets::find(line).is_empty()
            || secrets::has_random_run(line)
            || !self.known.find(line).is_empty()
            || HINTS.iter().any(|hint| lowered.contains(hint))
    }

    pub fn blanked(&self, spans: &Spans) -> Cow<'a, str> {
        if self.exposed.is_empty() {
            return self.text.into();
        }
        let mut bytes = self.text.as_bytes().to_vec();
        let mut last_wholly_blanked = None;
        for found in &self.exposed {
            let span = spans.of(found.node);
            let token = span.name.filter(|_| found.is_in_name).unwrap_or(span.value);
            let inside = token.start + 1..token.end.saturating_sub(1).max(token.start + 1);
            if inside.len() == found.text.len() {
                bytes[inside][found.secret.range.clone()].fill(BLANK);
            } else if last_wholly_blanked.replace(inside.start) != Some(inside.start) {
                // Escapes shift the offsets, so the whole string goes.
                bytes[inside].fill(BLANK);
            }
        }
        String::from_utf8(bytes).expect("only whole characters are blanked").into()
    }
}

fn excerpt(text: &str, range: Range<usize>) -> Excerpt {
    let is_break = |c| c == '\n' || c == '\r';
    let (earlier, later) =
        (&text[..text.floor_char_boundary(range.start)], &text[text.ceil_char_boundary(range.end)..]);
    let token = &text[earlier.len()..text.len() - later.len()];

    let window_start = earlier.char_indices().rev().nth(CONTEXT_CHARS - 1).map_or(0, |(at, _)| at);
    let before = match earlier[window_start..].rsplit_once(is_break) {
        Some((_, line)) => show(line.trim_start(), false),
        None if window_start > 0 => format!("…{}", show(&earlier[window_start..], false)),
        None => show(earlier.trim_start(), false),
    };
    let marked = head(token, MARKED_CHARS);
    // A bracket alone on its line says nothing, so its first content follows it.
    let indented = head(later, 256);
    let later = if matches!(token, "{" | "[") { &later[indented.len() - indented.trim_start().len()..] } else { later };
    let window = head(later, CONTEXT_CHARS);
    let after = match window.split_once(is_break) {
        _ if marked.len() < token.len() || token.contains(is_break) => String::new(),
        Some((line, _)) => show(line, false),
        None => show(window, window.len() < later.len()),
    };
    Excerpt { before, marked: show(marked.trim_end_matches(is_break), marked.len() < token.len()), after }
}

pub fn show(part: &str, is_cut: bool) -> String {
    let mut shown = String::with_capacity(part.len());
    let mut was_blank = false;
    for c in part.chars() {
        let is_blank = c == char::from(BLANK);
        match c {
            _ if is_blank && was_blank => {}
            _ if is_blank => shown.push_str(MASK),
            '\t' => shown.push(' '),
            _ => shown.push(c),
        }
        was_blank = is_blank;
    }
    if is_cut {
        shown.push('…');
    }
    match visible(&shown) {
        Cow::Owned(escaped) => escaped,
        Cow::Borrowed(_) => shown,
    }
}
