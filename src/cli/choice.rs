//! Options that take one of a few names, for types that know nothing of clap.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

pub fn one_of<T: Copy + Send + Sync + 'static, Name: Into<PossibleValue>>(
    choices: impl IntoIterator<Item = (Name, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<(PossibleValue, T)> = choices.into_iter().map(|(name, value)| (name.into(), value)).collect();
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone()))
        .map(move |given| choices.iter().find(|(name, _)| name.matches(&given, true)).expect("a listed name").1)
}
