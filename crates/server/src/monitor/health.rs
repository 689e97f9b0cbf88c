//! Whether an agent needs the operator now.

use crate::Service;
use crate::store::record::{Check, Monitored, Obstacle};
use a2a_evidence_core::report::Decision;
use a2a_evidence_core::text::count;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// Time that a check may take beyond two intervals, before the last one stops counting.
const GRACE_SECONDS: i64 = 60;

/// The first that applies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It fails its policy.
    Failing,
    /// A security change has not been acknowledged.
    Changed,
    /// Its card cannot be retrieved.
    Down,
    /// There is no current check with a decision.
    Unknown,
    /// It passes, with a signature that is not verified.
    Unverified,
    Healthy,
}

/// Whether an agent serves its card. It is unknown without a current check.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Down,
    Unknown,
    Up,
}

/// An agent as it stands now.
pub struct Standing {
    pub monitored: Monitored,
    is_recent: bool,
}

impl Health {
    pub const ALL: [Self; 6] =
        [Self::Failing, Self::Changed, Self::Down, Self::Unknown, Self::Unverified, Self::Healthy];

    pub fn name(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Changed => "changed",
            Self::Down => "down",
            Self::Unknown => "unknown",
            Self::Unverified => "unverified",
            Self::Healthy => "healthy",
        }
    }
}

impl Standing {
    pub fn of(service: &Service, monitored: Monitored, now: i64) -> Self {
        let lifetime = 2 * service.interval_of(&monitored.agent).as_secs() as i64 + GRACE_SECONDS;
        let is_recent = monitored.state.last_check.as_ref().is_some_and(|check| now - check.ts <= lifetime);
        Self { is_recent, monitored }
    }

    /// `None` when the last stored check says nothing about now.
    pub fn check(&self) -> Option<&Check> {
        if self.is_recent && self.monitored.obstacle.is_none() {
            self.monitored.state.last_check.as_ref()
        } else {
            None
        }
    }

    pub fn status(&self) -> Status {
        self.check().map_or(Status::Unknown, |check| if check.up { Status::Up } else { Status::Down })
    }

    pub fn health(&self) -> Health {
        match self.check() {
            Some(Check { decision: Some(Decision::Fail), .. }) => Health::Failing,
            _ if self.monitored.unacknowledged > 0 => Health::Changed,
            Some(Check { up: false, .. }) => Health::Down,
            None | Some(Check { decision: None, .. }) => Health::Unknown,
            Some(check) if check.doubtful_verdict().is_some() => Health::Unverified,
            Some(_) => Health::Healthy,
        }
    }

    /// What is wrong now, apart from changes to acknowledge.
    pub fn fault(&self) -> Option<String> {
        match (&self.monitored.obstacle, self.check(), &self.monitored.state.last_check) {
            (Some(Obstacle::Unchecked(why)), ..) => Some(why.clone()),
            (Some(Obstacle::Lost(cause)), ..) => Some(format!("Its last check could not be recorded: {cause}.")),
            (_, None, None) => Some("It has not been checked yet.".to_owned()),
            (_, None, Some(_)) => Some("Its last check is too old to say how it stands.".to_owned()),
            (_, Some(Check { detail: Some(detail), up: false, .. }), _) => Some(format!("It is down. {detail}")),
            (_, Some(Check { detail: Some(detail), .. }), _) => Some(detail.clone()),
            (_, Some(check), _) => {
                let verdict = check.doubtful_verdict()?;
                let whose = if check.verdict == Some(verdict) { "its verdict" } else { "the verdict for 0.3 clients" };
                Some(format!("It passes, but {whose} is `{}`. {}", verdict.name(), verdict.meaning()))
            }
        }
    }

    /// Why it is not healthy.
    pub fn reason(&self) -> Option<String> {
        let open = self.monitored.unacknowledged as usize;
        let changes = (open > 0).then(|| format!("{} to acknowledge.", count(open, "security change")));
        self.fault().into_iter().chain(changes).reduce(|fault, changes| format!("{fault} {changes}"))
    }

    /// Trouble first. What nobody has seen goes before what has long been known.
    pub fn rank(&self) -> impl Ord + use<> {
        let health = self.health();
        let since = if health == Health::Healthy { None } else { self.monitored.state.since };
        (self.monitored.unacknowledged == 0, health, Reverse(since), self.monitored.id)
    }
}

pub async fn standings(service: &Service, now: i64) -> Result<Vec<Standing>, crate::store::StoreError> {
    Ok(service.store.agents().await?.into_iter().map(|monitored| Standing::of(service, monitored, now)).collect())
}

/// In the order of [`Health::ALL`].
pub fn counts(standings: &[Standing]) -> [(Health, usize); 6] {
    Health::ALL.map(|health| (health, standings.iter().filter(|standing| standing.health() == health).count()))
}
