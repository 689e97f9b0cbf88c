//! Where to look for a card.

use url::Url;

const WELL_KNOWN: [&str; 2] = [".well-known/agent-card.json", ".well-known/agent.json"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A `.json` URL: the card is there or nowhere.
    Exact,
    /// The given path, which is as likely to be the agent's endpoint as its card.
    GivenPath,
    WellKnown,
    /// The origin's own card, which may belong to another agent.
    Origin,
}

pub fn locations(target: &Url) -> Vec<(Url, Role)> {
    if target.path().to_ascii_lowercase().ends_with(".json") {
        return vec![(target.clone(), Role::Exact)];
    }
    let below = |base: &str, role| {
        WELL_KNOWN.map(|name| {
            let mut url = target.clone();
            url.set_path(&format!("{base}/{name}"));
            (url, role)
        })
    };
    match target.path().trim_end_matches('/') {
        "" => below("", Role::WellKnown).into(),
        path => [(target.clone(), Role::GivenPath)]
            .into_iter()
            .chain(below(path, Role::WellKnown))
            .chain(below("", Role::Origin))
            .collect(),
    }
}
