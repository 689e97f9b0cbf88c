//! Fuzzes the target that the `PARSER` variable names. One binary, since each takes long to link.
#![no_main]

mod targets;

use std::sync::LazyLock;

static TARGET: LazyLock<targets::Target> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    targets::ALL.into_iter().find(|(known, _)| *known == name).expect("PARSER names a target").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
