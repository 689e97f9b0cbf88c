//! Turns edits into changes of text, which leave every other byte as its author wrote it.

use super::layout::{Layout, Splice};
use super::{Edit, Json, NodeId, Piece};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

pub struct Editor<'t> {
    root: &'t Json<'t>,
    layout: Layout<'t>,
}

/// Edits that can be made together.
#[derive(Default)]
pub struct Batch<'e> {
    edits: Vec<&'e Edit>,
    /// The text that they change, by its start.
    claimed: BTreeMap<usize, usize>,
    /// The objects that gain members, which any number of edits may share.
    growing: HashSet<NodeId>,
    new_names: HashSet<(NodeId, &'static str)>,
}

/// What one array or object loses and gains.
#[derive(Default)]
struct Turnover<'e> {
    removed: Vec<usize>,
    added: Vec<(&'static str, &'e Piece)>,
}

impl<'t> Editor<'t> {
    pub fn new(text: &'t str, root: &'t Json<'t>) -> Self {
        Self { root, layout: Layout::of(text, root) }
    }

    /// Takes all of `edits` into the batch, or none if one of them would meet an earlier one.
    pub fn admit<'e>(&self, batch: &mut Batch<'e>, edits: &'e [Edit]) -> bool {
        let claims: Vec<_> = edits.iter().filter_map(|edit| self.claim(batch, edit)).collect();
        let names: Vec<_> = edits.iter().filter_map(|edit| self.new_name(edit)).collect();
        let is_taken = |claim: &Range<usize>| {
            batch.claimed.range(..claim.end).next_back().is_some_and(|(_, end)| *end > claim.start)
        };
        if claims.iter().any(is_taken) || names.iter().any(|name| batch.new_names.contains(name)) {
            return false;
        }
        batch.claimed.extend(claims.into_iter().map(|claim| (claim.start, claim.end)));
        batch.growing.extend(edits.iter().filter(|edit| matches!(edit, Edit::Add(..))).map(Edit::node));
        batch.new_names.extend(names);
        batch.edits.extend(edits);
        true
    }

    fn claim(&self, batch: &Batch, edit: &Edit) -> Option<Range<usize>> {
        let span = self.layout.span(edit.node());
        match edit {
            Edit::Replace(..) => Some(span.value.start..span.end),
            Edit::Rename(..) => span.name,
            Edit::Remove(_) => Some(span.start()..span.end),
            Edit::Add(object, ..) => (!batch.growing.contains(object)).then_some(span.end - 1..span.end),
        }
    }

    fn new_name(&self, edit: &Edit) -> Option<(NodeId, &'static str)> {
        match edit {
            Edit::Rename(id, name) => Some((self.parent_of(*id).id, name)),
            Edit::Add(object, name, _) => Some((*object, name)),
            Edit::Replace(..) | Edit::Remove(_) => None,
        }
    }

    fn parent_of(&self, id: NodeId) -> &'t Json<'t> {
        self.root.path_to(id).take_while(|node| node.id != id).last().unwrap_or(self.root)
    }

    pub fn apply(&self, batch: &Batch) -> String {
        self.layout.spliced(&self.splices(batch.edits.iter().copied()))
    }

    /// In the order of the text. No two of `edits` may change the same text.
    pub fn splices<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> Vec<Splice> {
        let (mut splices, mut turnovers) = (Vec::new(), BTreeMap::<NodeId, Turnover>::new());
        for edit in edits {
            match edit {
                Edit::Replace(id, piece) => self.layout.replace(*id, piece, &mut splices),
                Edit::Rename(id, name) => {
                    splices
                        .extend(self.layout.span(*id).name.map(|range| Splice { range, text: format!("\"{name}\"") }));
                }
                Edit::Remove(id) => {
                    let parent = self.parent_of(*id);
                    turnovers.entry(parent.id).or_default().removed.push(parent.index_towards(*id));
                }
                Edit::Add(object, name, piece) => turnovers.entry(*object).or_default().added.push((name, piece)),
            }
        }
        for (id, turnover) in turnovers {
            self.turn_over(self.root.path_to(id).last().unwrap_or(self.root), turnover, &mut splices);
        }
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        splices
    }

    /// A child goes with the comma after it, or at the end with the one before it.
    fn turn_over(&self, parent: &Json, Turnover { mut removed, added }: Turnover, splices: &mut Vec<Splice>) {
        let child = |index: usize| parent.child(index).map_or(parent.id, |child| child.id);
        let span = |index| self.layout.span(child(index));
        let count = parent.items().len() + parent.members().len();
        removed.sort_unstable();
        let mut kept = count;
        while removed.pop_if(|last| *last + 1 == kept).is_some() {
            kept -= 1;
        }
        splices.extend(
            removed
                .iter()
                .map(|index| Splice { range: span(*index).start()..span(index + 1).start(), text: String::new() }),
        );
        if kept == 0 {
            let members = Piece::object(added.into_iter().map(|(name, piece)| (name, piece.clone())));
            self.layout.replace(
                parent.id,
                &if parent.is_object() { members } else { Piece::Array(Vec::new()) },
                splices,
            );
        } else if kept < count || !added.is_empty() {
            let text = self.layout.members_after(child(kept - 1), &added);
            splices.push(Splice { range: span(kept - 1).end..span(count - 1).end, text });
        }
    }
}

/// `text`, whose root object is `root`, with a member replaced or appended.
pub fn with_member(text: &str, root: &Json, name: &'static str, value: Piece) -> String {
    let editor = Editor::new(text, root);
    editor.layout.spliced(&editor.splices([&Edit::set(root, name, value)]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse;

    fn edited(text: &str, edits: impl Fn(&Json) -> Vec<Edit>) -> String {
        let root = parse(text).unwrap();
        let (editor, edits, mut batch) = (Editor::new(text, &root), edits(&root), Batch::default());
        edits.chunks(1).for_each(|edit| _ = editor.admit(&mut batch, edit));
        editor.apply(&batch)
    }

    #[test]
    fn only_the_member_changes() {
        let edit = |text| with_member(text, &parse(text).unwrap(), "s", Piece::from(true).wrapped_in("t"));
        assert_eq!(edit(r#"{"b":1.50,"a":"},"}"#), r#"{"b":1.50,"a":"},","s":{"t":true}}"#);
        assert_eq!(edit(r#"{"s": [{"x": 1}] , "a": 1e3}"#), r#"{"s": {"t": true} , "a": 1e3}"#);
        assert_eq!(
            edit("{\r\n\t\"a\": {}\r\n}\r\n"),
            "{\r\n\t\"a\": {},\r\n\t\"s\": {\r\n\t\t\"t\": true\r\n\t}\r\n}\r\n"
        );
        assert_eq!(edit("{\n \"a\": 1,\n \"s\": [1]\n}"), "{\n \"a\": 1,\n \"s\": {\"t\": true}\n}");
    }

    #[test]
    fn any_members_can_go_while_another_comes() {
        for (gone, expected) in
            [("a", r#""b": 2, "c": 3, "#), ("bc", r#""a": 1, "#), ("ac", r#""b": 2, "#), ("abc", "")]
        {
            let edits = |root: &Json| {
                let removed = root.members().iter().filter(|member| gone.contains(&*member.name));
                removed.map(|member| Edit::Remove(member.value.id)).chain([Edit::set(root, "d", true)]).collect()
            };
            assert_eq!(edited(r#"{"a": 1, "b": 2, "c": 3}"#, edits), format!(r#"{{{expected}"d": true}}"#));
        }
    }

    #[test]
    fn a_wrapped_value_is_indented_and_keeps_its_spelling() {
        let wrap =
            |root: &Json| Vec::from_iter(root.get("a").map(|a| Edit::replace(a, Piece::from(a).wrapped_in("w"))));
        let wrapped = "{\n  \"a\": {\n    \"w\": [\n      1.50,\n      \"\\u00e9\"\n    ]\n  }\n}";
        assert_eq!(edited("{\n  \"a\": [\n    1.50,\n    \"\\u00e9\"\n  ]\n}", wrap), wrapped);
    }

    #[test]
    fn an_edit_that_meets_an_earlier_one_is_left_out() {
        let edits = |root: &Json| {
            let [a, b] = ["a", "b"].map(|name| root.get(name).unwrap());
            vec![Edit::Rename(a.id, "c"), Edit::Rename(b.id, "c"), Edit::replace(a, true), Edit::set(a, "x", true)]
        };
        assert_eq!(edited(r#"{"a": {}, "b": 2}"#, edits), r#"{"c": true, "b": 2}"#);
    }
}
