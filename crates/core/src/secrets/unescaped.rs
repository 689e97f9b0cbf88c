//! Text with its percent, JSON and HTML escapes undone, as servers apply them when they echo a value.

use std::ops::Range;

pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// For each byte, and for the end, its offset in the original text.
    offsets: Vec<u32>,
}

impl Unescaped {
    /// The text after one, two and three rounds, as long as a round changes it. An echo may be escaped again.
    pub fn layers(text: &str) -> impl Iterator<Item = Self> {
        let first = Self::once(text.as_bytes(), |at| at as u32);
        std::iter::successors(first, |last| Self::once(&last.bytes, |at| last.offsets[at])).take(3)
    }

    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        self.offsets[range.start] as usize..self.offsets[range.end] as usize
    }

    fn once(text: &[u8], offset: impl Fn(usize) -> u32) -> Option<Self> {
        (0..text.len()).find(|at| escape_at(&text[*at..]).is_some())?;
        let (mut unescaped, mut at) = (Self { bytes: Vec::new(), offsets: Vec::new() }, 0);
        while at < text.len() {
            let (bytes, length) = escape_at(&text[at..]).unwrap_or((Unit::Byte(text[at]), 1));
            match bytes {
                Unit::Byte(byte) => unescaped.bytes.push(byte),
                Unit::Char(c) => unescaped.bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            }
            unescaped.offsets.resize(unescaped.bytes.len(), offset(at));
            at += length;
        }
        unescaped.offsets.push(offset(text.len()));
        Some(unescaped)
    }
}

enum Unit {
    Byte(u8),
    Char(char),
}

/// What the escape at the start of `text` stands for, and its length.
fn escape_at(text: &[u8]) -> Option<(Unit, usize)> {
    const ENTITIES: [(&[u8], u8); 5] =
        [(b"&amp;", b'&'), (b"&lt;", b'<'), (b"&gt;", b'>'), (b"&quot;", b'"'), (b"&apos;", b'\'')];
    let number = |digits: Range<usize>, radix| u32::from_str_radix(str::from_utf8(text.get(digits)?).ok()?, radix).ok();
    match text {
        [b'%', ..] => Some((Unit::Byte(number(1..3, 16)? as u8), 3)),
        [b'\\', b'u', ..] => {
            let first = number(2..6, 16)?;
            let pair = || char::decode_utf16([first as u16, number(8..12, 16)? as u16]).next()?.ok();
            char::from_u32(first).map(|c| (Unit::Char(c), 6)).or_else(|| Some((Unit::Char(pair()?), 12)))
        }
        [b'\\', b't', ..] => Some((Unit::Byte(b'\t'), 2)),
        [b'\\', byte @ (b'"' | b'\'' | b'\\' | b'/'), ..] => Some((Unit::Byte(*byte), 2)),
        [b'&', b'#', rest @ ..] => {
            let end = 2 + rest.iter().take(9).position(|byte| *byte == b';')?;
            let code = if rest[0].eq_ignore_ascii_case(&b'x') { number(3..end, 16) } else { number(2..end, 10) };
            Some((Unit::Char(char::from_u32(code?)?), end + 1))
        }
        [b'&', ..] => {
            ENTITIES.iter().find(|(name, _)| text.starts_with(name)).map(|(name, byte)| (Unit::Byte(*byte), name.len()))
        }
        _ => None,
    }
}
