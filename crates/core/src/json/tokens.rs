//! Where the tokens of a text are, once it has passed strict parsing. It checks nothing, so it is quick.

use std::ops::Range;

/// Each token's first byte, with its place, from the one at `next` on. Commas and colons are tokens too.
pub fn tokens(text: &str, mut next: usize) -> impl Iterator<Item = (u8, Range<usize>)> {
    let bytes = text.as_bytes();
    std::iter::from_fn(move || {
        let start = next + bytes.get(next..)?.iter().position(|byte| !byte.is_ascii_whitespace())?;
        let ends_a_word = |byte: &u8| byte.is_ascii_whitespace() || b",]}".contains(byte);
        next = match bytes[start] {
            b'{' | b'}' | b'[' | b']' | b',' | b':' => start + 1,
            b'"' => end_of_string(bytes, start + 1)?,
            _ => bytes[start..].iter().position(ends_a_word).map_or(bytes.len(), |length| start + length),
        };
        Some((bytes[start], start..next))
    })
}

fn end_of_string(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_token_ends_where_json_says() {
        let text = "{\"a\\\\\":\t[-1e3,true ,\"\\\"],\"]}\r\n";
        let found = Vec::from_iter(super::tokens(text, 0).map(|(_, place)| &text[place]));
        assert_eq!(found, ["{", r#""a\\""#, ":", "[", "-1e3", ",", "true", ",", r#""\"],""#, "]", "}"]);
    }
}
