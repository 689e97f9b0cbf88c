//! The fuzzers' seeds, and every input on which they once found a fault.

#[path = "../../fuzz/src/targets.rs"]
mod targets;

#[test]
fn kept_cases_hold() {
    for (name, target) in targets::ALL {
        let cases = std::fs::read_dir(crate::support::repository("fuzz/cases").join(name)).unwrap();
        assert!(cases.map(|case| target(&std::fs::read(case.unwrap().path()).unwrap())).count() > 0);
    }
}
