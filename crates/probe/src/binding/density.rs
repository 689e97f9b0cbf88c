//! Refuses a reply whose tree would be too large, before that tree is built.

use crate::reply::Reply;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::{Failure, Reason};
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use prost::encoding::{WireType, decode_key, decode_varint};

/// `serde_json::Value` parses the string under this name as more JSON, which would escape the count.
const PARSED_AGAIN: &str = "$serde_json::private::RawValue";

pub fn refusal(text: &str) -> Option<Reply> {
    has_more_values_than(limits::REPLY_VALUES, text).then(|| {
        let message = format!("The reply has more than {} JSON values.", limits::REPLY_VALUES);
        Reply::Unreachable(Failure::new(Reason::TooLarge, message))
    })
}

/// An empty message takes two bytes on the wire, and hundreds once it is decoded.
pub fn refusal_of_protobuf(message: &[u8]) -> Option<Reply> {
    (count_fields(message, 0) > limits::REPLY_VALUES).then(|| {
        let message = format!("The reply has more than {} fields.", limits::REPLY_VALUES);
        Reply::Unreachable(Failure::new(Reason::TooLarge, message))
    })
}

/// Counts the strings and messages within, as far as a decoder could get. Numbers take no memory of their own.
fn count_fields(mut message: &[u8], depth: usize) -> usize {
    const DECODER_DEPTH: usize = 100;
    let mut count = 0;
    while let Ok((_, wire_type)) = decode_key(&mut message) {
        let length = match wire_type {
            WireType::Varint => decode_varint(&mut message).map(|_| 0),
            WireType::LengthDelimited => decode_varint(&mut message),
            WireType::SixtyFourBit => Ok(8),
            WireType::ThirtyTwoBit => Ok(4),
            WireType::StartGroup | WireType::EndGroup => Ok(0),
        };
        let Some(content) = length.ok().and_then(|length| message.split_off(..usize::try_from(length).ok()?)) else {
            break;
        };
        if wire_type == WireType::LengthDelimited {
            count += 1 + if depth < DECODER_DEPTH { count_fields(content, depth + 1) } else { 0 };
        }
    }
    count
}

fn has_more_values_than(limit: usize, text: &str) -> bool {
    let (mut scanner, mut values) = (Scanner::new(text, &ScannerOptions::default()), 0_usize);
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            Token::String(name) if name == PARSED_AGAIN => return true,
            // The string before it was a name.
            Token::Colon => values = values.saturating_sub(1),
            Token::Comma | Token::CloseBrace | Token::CloseBracket => {}
            _ => values += 1,
        }
        if values > limit {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_counted_at_any_depth_and_past_a_group() {
        assert_eq!(count_fields(&[0x0a, 4, 0x12, 0, 0x12, 0, 0x08, 1, 0x3b, 0x3c, 0x0a, 0], 0), 4);
        assert!(refusal_of_protobuf(&[0x2a, 0].repeat(100_000)).is_none());
        assert!(refusal_of_protobuf(&[0x2a, 0].repeat(100_001)).is_some());
    }

    #[test]
    fn values_are_counted_and_names_are_not() {
        let text = r#"{"a": [1, "{,["], "b": {"c": null}}"#;
        assert_eq!([5, 6].map(|limit| has_more_values_than(limit, text)), [true, false]);
        assert!(has_more_values_than(6, r#"{"\u0024serde_json::private::RawValue": "[1, 2, 3, 4, 5, 6]"}"#));
    }
}
