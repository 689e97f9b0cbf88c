//! Canonical bytes: RFC 8785, and the two Python forms that SDKs have signed.
//!
//! The tree is walked here because the forms differ only in their leaves and member order.
//! `serde_json_canonicalizer` writes RFC 8785 numbers, and a property test holds the whole
//! output to it.

use super::{Json, Member, Value};
use crate::digest::{Sha256, hex};
use crate::text::{all_bytes, escape};
use std::cmp::Ordering;

/// What is written before it is handed on, and written over.
const PIECE_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Jcs,
    /// Python's `json.dumps` with sorted keys, after every number became a float.
    PythonFloats,
    /// The same, with integers left as they are.
    Python,
    /// For comparing: as `PythonFloats`, but an integer too large for a double keeps its digits.
    Exact,
}

impl Json<'_> {
    pub fn to_jcs(&self) -> Vec<u8> {
        self.to_canonical(Notation::Jcs)
    }

    pub fn to_canonical(&self, notation: Notation) -> Vec<u8> {
        self.written(notation, None)
    }

    /// The same bytes, a piece at a time, so that a large card needs no room for them.
    pub(crate) fn each_canonical_piece(&self, notation: Notation, mut take: impl FnMut(&[u8])) {
        let last = self.written(notation, Some(&mut take));
        take(&last);
    }

    /// The SHA-256 of `to_jcs`, in hexadecimal.
    pub fn jcs_sha256(&self) -> String {
        let mut hasher = Sha256::default();
        self.each_canonical_piece(Notation::Jcs, |piece| hasher.update(piece));
        hex(&hasher.finish())
    }

    /// All that `take` was not given.
    fn written<'t>(&'t self, notation: Notation, take: Option<Taker<'t>>) -> Vec<u8> {
        // A guess that spares a whole card most of its growing.
        let members = self.members().len().min(32);
        let (out, sorted) = (Vec::with_capacity(256 * members), Vec::with_capacity(2 * members));
        let mut writer = Writer { notation, out, sorted, take };
        writer.value(self);
        writer.out
    }
}

type Taker<'t> = &'t mut dyn FnMut(&[u8]);

struct Writer<'t, 'a> {
    notation: Notation,
    out: Vec<u8>,
    /// The members of every open object, each object's in writing order.
    sorted: Vec<&'t Member<'a>>,
    take: Option<Taker<'t>>,
}

impl<'t, 'a> Writer<'t, 'a> {
    fn value(&mut self, node: &'t Json<'a>) {
        match &node.value {
            Value::Null => self.out.extend(b"null"),
            Value::Bool(true) => self.out.extend(b"true"),
            Value::Bool(false) => self.out.extend(b"false"),
            Value::Integer(number)
                if self.notation == Notation::Python
                    || (self.notation == Notation::Exact && number.unsigned_abs() > 1 << 53) =>
            {
                self.out.extend(number.to_string().bytes());
            }
            Value::LongInteger(digits) if matches!(self.notation, Notation::Python | Notation::Exact) => {
                self.out.extend(digits.bytes());
            }
            Value::Integer(_) | Value::LongInteger(_) | Value::Float(_) => {
                self.double(node.as_f64().expect("a parsed number is a double"));
            }
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                self.out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.out.push(b',');
                    }
                    self.value(item);
                }
                self.out.push(b']');
            }
            Value::Object(members) => self.object(members),
        }
    }

    fn object(&mut self, members: &'t [Member<'a>]) {
        let first = self.sorted.len();
        self.sorted.extend(members);
        match self.notation {
            Notation::Jcs => self.sorted[first..].sort_unstable_by(|a, b| utf16_order(&a.name, &b.name)),
            _ => self.sorted[first..].sort_unstable_by(|a, b| a.name.cmp(&b.name)),
        }
        self.out.push(b'{');
        for index in first..first + members.len() {
            if index > first {
                self.out.push(b',');
            }
            let member = self.sorted[index];
            self.string(&member.name);
            self.out.push(b':');
            self.value(&member.value);
        }
        self.out.push(b'}');
        self.sorted.truncate(first);
        if let Some(take) = self.take.as_mut().filter(|_| self.out.len() >= PIECE_BYTES) {
            take(&self.out);
            self.out.clear();
        }
    }

    #[inline]
    fn string(&mut self, text: &str) {
        if !all_bytes(text, |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')) {
            return self.escaped(text);
        }
        self.out.push(b'"');
        self.out.extend(text.as_bytes());
        self.out.push(b'"');
    }

    #[cold]
    fn escaped(&mut self, text: &str) {
        if self.notation == Notation::Jcs {
            // serde_json's escapes are those of RFC 8785 section 3.2.2.2.
            serde_json::to_writer(&mut self.out, text).expect("writing to memory");
        } else {
            let written = serde_json::to_string(text).expect("writing to memory");
            self.out.extend(escape(&written, |c| c >= '\u{7f}').bytes());
        }
    }

    fn double(&mut self, number: f64) {
        if self.notation == Notation::Jcs {
            serde_json_canonicalizer::to_writer(&number, &mut self.out).expect("parsed numbers are finite");
        } else {
            self.out.extend(python_repr(number).bytes());
        }
    }
}

fn utf16_order(a: &str, b: &str) -> Ordering {
    // UTF-8 sorts alike, except that U+E000 to U+FFFF (lead bytes EE and EF) come last.
    let rank = |byte: u8| if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { byte };
    let difference = a.bytes().zip(b.bytes()).find(|(a, b)| a != b);
    difference.map_or_else(|| a.len().cmp(&b.len()), |(a, b)| rank(a).cmp(&rank(b)))
}

/// Rust's `{:?}` switches to an exponent where Python does, but spells it differently.
fn python_repr(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e') {
        Some((digits, exponent)) => match exponent.strip_prefix('-') {
            Some(size) => format!("{digits}e-{size:0>2}"),
            None => format!("{digits}e+{exponent:0>2}"),
        },
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::parse;

    fn written(text: &str, notation: Notation) -> String {
        String::from_utf8(parse(text).unwrap().to_canonical(notation)).unwrap()
    }

    #[test]
    fn numbers_follow_each_notation() {
        let numbers = "[1,1.0,-0.0,0.0001,0.000001,1e-7,1e15,1e16,1.5e300]";
        assert_eq!(
            written(numbers, Notation::Jcs),
            "[1,1,0,0.0001,0.000001,1e-7,1000000000000000,10000000000000000,1.5e+300]"
        );
        let floats = "1.0,-0.0,0.0001,1e-06,1e-07,1000000000000000.0,1e+16,1.5e+300]";
        assert_eq!(written(numbers, Notation::PythonFloats), format!("[1.0,{floats}"));
        assert_eq!(written(numbers, Notation::Python), format!("[1,{floats}"));
    }

    #[test]
    fn only_python_keeps_the_digits_of_a_long_integer() {
        let numbers = r#"[10000000000000000001,{"a":-1000000000000000000001},1e+19]"#;
        assert_eq!(written(numbers, Notation::Python), numbers);
        assert_eq!(written(numbers, Notation::PythonFloats), r#"[1e+19,{"a":-1e+21},1e+19]"#);
        assert_eq!(written(numbers, Notation::Jcs), r#"[10000000000000000000,{"a":-1e+21},10000000000000000000]"#);
    }

    #[test]
    fn names_sort_and_escape_by_notation() {
        let text = r#"{"Ａ":"\u007f","🌊":"\n"}"#;
        assert_eq!(written(text, Notation::Jcs), "{\"🌊\":\"\\n\",\"Ａ\":\"\u{7f}\"}");
        assert_eq!(written(text, Notation::Python), r#"{"\uff21":"\u007f","\ud83c\udf0a":"\n"}"#);
    }
}
