//! The monitor as fragments of its page.

use super::api::find;
use super::chart::chart;
use super::health::{Health, Standing, counts, standings};
use super::registration::{shown_url, shown_webhook};
use crate::caller::Operator;
use crate::highlight::Highlighter;
use crate::pages::{age, clock, fragment};
use crate::refusal::{Paging, Result, read_query};
use crate::store::record::{Agent, Check, EventType, Hook, Period, Recorded};
use crate::{Service, Shared, badge, now};
use a2a_evidence_core::report::Decision;
use a2a_evidence_core::text::count;
use a2a_evidence_render::html::{prose, tone_class};
use a2a_evidence_render::{comparison, view};
use askama::Template;
use axum::extract::{Path, State};
use axum::http::Uri;
use axum::response::Response;
use serde::Deserialize;

const AGENTS_PER_PAGE: usize = 50;
const EVENTS_PER_PAGE: usize = 10;
const CHECKS_SHOWN: u32 = 10;
const HOOKS_SHOWN: usize = 5;

/// Of one agent's unacknowledged changes, those that its row names.
const CHANGES_IN_A_ROW: u32 = 3;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    health: Option<Health>,
    /// Words that the name or the address must hold.
    search: String,
    agent: Option<i64>,
    hook: Option<i64>,
    /// From 0.
    page: usize,
}

struct Row {
    standing: Standing,
    day: Vec<Period>,
    changes: Vec<Recorded>,
}

/// A receiver that is not taking deliveries.
struct TroubledHook {
    hook: Hook,
    agents: usize,
    first_agent: i64,
}

#[derive(Template)]
#[template(path = "agents.html")]
struct Board {
    filter: Filter,
    counts: [(Health, usize); 6],
    matching: usize,
    rows: Vec<Row>,
    hooks: Vec<TroubledHook>,
    /// The newest event when this was made, so that acknowledging covers only what could be seen.
    through: i64,
    now: i64,
}

#[derive(Template)]
#[template(path = "faults.html")]
struct Faults {
    store: Option<String>,
    lock: Option<String>,
}

#[derive(Template)]
#[template(path = "agent.html")]
struct Detail {
    standing: Standing,
    day: Vec<Period>,
    checks: Vec<Check>,
    events: Events,
    settings: Vec<(&'static str, String)>,
    /// The path of its badge.
    badge: Option<String>,
    through: i64,
    now: i64,
}

#[derive(Template)]
#[template(path = "events.html")]
struct Events {
    events: Vec<Recorded>,
    /// Of one agent, or else of all.
    is_of_one: bool,
    has_newer: bool,
    /// What the next page starts before.
    older: Option<i64>,
    highlighter: Highlighter,
    now: i64,
}

impl askama::filters::HtmlSafe for Events {}

fn health_class(health: &Health) -> &'static str {
    match health {
        Health::Failing | Health::Changed | Health::Down => "bad",
        Health::Unknown | Health::Unverified => "unsure",
        Health::Healthy => "good",
    }
}

fn event_class(recorded: &Recorded) -> &'static str {
    match (recorded.event.event, recorded.event.decision) {
        _ if recorded.event.security || recorded.unacknowledged => "bad",
        (EventType::Down, _) | (_, Some(Decision::Fail)) => "bad",
        (EventType::Recovered | EventType::DecisionChanged, Some(Decision::Pass)) => "good",
        _ => "unsure",
    }
}

impl Filter {
    fn admits(&self, standing: &Standing, words: &[String]) -> bool {
        let agent = &standing.monitored.agent;
        let text = || format!("{} {}", agent.name, shown_url(agent)).to_lowercase();
        self.agent.is_none_or(|id| id == standing.monitored.id)
            && self.hook.is_none_or(|id| standing.monitored.hook == Some(id))
            && self.health.is_none_or(|health| health == standing.health())
            && words.iter().all(|word| text().contains(word))
    }
}

impl Row {
    fn passing(&self) -> Option<f64> {
        Period::share(&self.day, Period::passed)
    }

    /// When its present fault began.
    fn since(&self) -> Option<i64> {
        self.standing.check().filter(|check| !check.passes()).and(self.standing.monitored.state.since)
    }

    fn unnamed_changes(&self) -> usize {
        (self.standing.monitored.unacknowledged as usize).saturating_sub(self.changes.len())
    }
}

impl Board {
    fn total(&self) -> usize {
        self.counts.iter().map(|(_, count)| count).sum()
    }

    fn first_shown(&self) -> usize {
        self.filter.page * AGENTS_PER_PAGE
    }

    fn changed_here(&self) -> Vec<String> {
        let changed = self.rows.iter().filter(|row| !row.changes.is_empty());
        changed.map(|row| row.standing.monitored.id.to_string()).collect()
    }
}

impl Events {
    async fn of(service: &Service, agent: Option<i64>, uri: &Uri) -> Result<Self> {
        let (before, _) = Paging::of(uri)?;
        let mut events = service.store.events(agent, before, EVENTS_PER_PAGE as u32 + 1).await?;
        let older = (events.len() > EVENTS_PER_PAGE).then(|| events[EVENTS_PER_PAGE - 1].id);
        events.truncate(EVENTS_PER_PAGE);
        let (is_of_one, has_newer) = (agent.is_some(), before != i64::MAX);
        Ok(Self { events, is_of_one, has_newer, older, highlighter: Highlighter::default(), now: now() })
    }
}

fn troubled_hooks(hooks: Vec<Hook>, all: &[Standing]) -> Vec<TroubledHook> {
    let mut troubled: Vec<Hook> = hooks.into_iter().filter(|hook| hook.state.failing_since.is_some()).collect();
    troubled.sort_by_key(|hook| !hook.state.given_up);
    let with_agents = |hook: Hook| {
        let mut agents = all.iter().map(|standing| &standing.monitored).filter(|agent| agent.hook == Some(hook.id));
        Some(TroubledHook { first_agent: agents.next()?.id, agents: 1 + agents.count(), hook })
    };
    troubled.into_iter().filter_map(with_agents).take(HOOKS_SHOWN).collect()
}

fn settings(service: &Service, agent: &Agent) -> Vec<(&'static str, String)> {
    let standards = &service.config.standards;
    let path = |path: &Option<std::path::PathBuf>| path.as_ref().map(|path| path.display().to_string());
    let policy = agent.policy.clone().or(path(&agent.policy_file));
    let policy = policy.unwrap_or_else(|| standards.usual_policy(agent.skip_lock).to_owned());
    let keys = agent.jwks.as_ref().map(|_| "a key set that you gave".to_owned()).or(path(&agent.jwks_file));
    let credentials = agent.credentials.as_ref().map(|sources| {
        let variables =
            [&sources.bearer_token_env, &sources.api_key_env, &sources.header_env, &sources.oauth_secret_env];
        let named: Vec<String> = variables.into_iter().flatten().cloned().chain(path(&sources.client_cert)).collect();
        format!("from {}", named.join(", "))
    });
    let webhook = shown_webhook(agent).map(|origin| format!("{origin}, as {}", agent.webhook_format.name()));
    let checks =
        format!("{} every {} s", if agent.probe { "scanned and probed" } else { "scanned" }, agent.interval_seconds);
    let all = [
        ("Checks", Some(checks)),
        ("Policy", Some(policy + if agent.require_signature { ", and a signature is required" } else { "" })),
        ("Keys", keys.or(Some("from the card's origin, or as the policy pins them".to_owned()))),
        (
            "Lock file",
            standards.has_lock().then(|| if agent.skip_lock { "not used" } else { "held to its entry" }.to_owned()),
        ),
        ("Baseline", path(&agent.baseline_file)),
        ("Credentials", credentials),
        ("Webhook", webhook.or(Some("none".to_owned()))),
    ];
    all.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

pub async fn agents(State(service): Shared, _: Operator, uri: Uri) -> Result<Response> {
    let (mut filter, now): (Filter, _) = (read_query(&uri)?, now());
    let through = service.store.newest_event().await?;
    let mut all = standings(&service, now).await?;
    let (counts, hooks) = (counts(&all), troubled_hooks(service.store.hooks().await?, &all));

    let words: Vec<String> = filter.search.split_whitespace().take(8).map(str::to_lowercase).collect();
    all.retain(|standing| filter.admits(standing, &words));
    all.sort_by_cached_key(Standing::rank);
    let matching = all.len();
    filter.page = filter.page.min(matching.saturating_sub(1) / AGENTS_PER_PAGE);
    let shown: Vec<Standing> = all.into_iter().skip(filter.page * AGENTS_PER_PAGE).take(AGENTS_PER_PAGE).collect();

    let ids: Vec<i64> = shown.iter().map(|standing| standing.monitored.id).collect();
    let days = service.store.last_days(ids.clone(), now).await?;
    let changes = service.store.unacknowledged(ids, CHANGES_IN_A_ROW).await?;
    let rows =
        shown.into_iter().zip(days).zip(changes).map(|((standing, day), changes)| Row { standing, day, changes });
    Ok(fragment(&Board { filter, counts, matching, rows: rows.collect(), hooks, through, now }))
}

/// Needs no store, so that it can speak of one that is away.
pub async fn faults(State(service): Shared, _: Operator) -> Response {
    fragment(&Faults { store: service.fault(), lock: service.config.standards.lock_fault() })
}

pub async fn agent(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    let through = service.store.newest_event().await?;
    let (monitored, now) = (find(&service, &id).await?, now());
    Ok(fragment(&Detail {
        day: service.store.last_days(vec![monitored.id], now).await?.remove(0),
        checks: service.store.checks(monitored.id, i64::MAX, CHECKS_SHOWN).await?,
        events: Events::of(&service, Some(monitored.id), &uri).await?,
        settings: settings(&service, &monitored.agent),
        badge: monitored.agent.url.as_str().eq(&shown_url(&monitored.agent)).then(|| badge::path(&monitored.agent.url)),
        standing: Standing::of(&service, monitored, now),
        through,
        now,
    }))
}

pub async fn events(State(service): Shared, _: Operator, uri: Uri) -> Result<Response> {
    Ok(fragment(&Events::of(&service, None, &uri).await?))
}
