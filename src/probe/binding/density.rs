//! Refuses a reply whose tree would be too large, before that tree is built.

use crate::failure::{Failure, Reason};
use crate::limits;
use crate::probe::reply::Reply;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

/// `serde_json::Value` parses the string under this name as more JSON, which would escape the count.
const PARSED_AGAIN: &str = "$serde_json::private::RawValue";

pub fn refusal(text: &str) -> Option<Reply> {
    has_more_values_than(limits::REPLY_VALUES, text).then(|| {
        let message = format!("The reply has more than {} JSON values.", limits::REPLY_VALUES);
        Reply::Unreachable(Failure::new(Reason::TooLarge, message))
    })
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
    fn values_are_counted_and_names_are_not() {
        let text = r#"{"a": [1, "{,["], "b": {"c": null}}"#;
        assert_eq!([5, 6].map(|limit| has_more_values_than(limit, text)), [true, false]);
        assert!(has_more_values_than(6, r#"{"\u0024serde_json::private::RawValue": "[1, 2, 3, 4, 5, 6]"}"#));
    }
}
