//! A grade or a verdict as an image.

use super::caller::{Caller, web_url};
use super::refusal::{Result, read_query};
use super::store::agents;
use super::store::record::Check;
use super::{Service, Shared, lock, now, room};
use crate::judge::judge;
use crate::limits;
use crate::render::view::{Tone, verdict_tone};
use crate::report::Grade;
use askama::Template;
use axum::extract::State;
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture};
use serde::Deserialize;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use url::Url;

const LIFETIME: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Request {
    url: String,
    #[serde(default)]
    show: Show,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Show {
    #[default]
    Grade,
    #[serde(alias = "verdict")]
    Signature,
}

/// The URL, and whether the operator asked: what they may reach is not shown to visitors.
type Key = (Url, bool);
type Inspection = future::Shared<BoxFuture<'static, Option<Check>>>;

#[derive(Default)]
pub struct Cache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    inspections: HashMap<Key, Inspection>,
    /// The oldest first.
    ages: VecDeque<(Instant, Key)>,
}

#[derive(Template)]
#[template(path = "service/badge.svg", escape = "html")]
struct Badge {
    label: &'static str,
    value: String,
    tone: Tone,
}

impl Cache {
    /// `start` runs only for a key that is not there. When it refuses, nothing is evicted.
    fn get_or_start(&self, key: Key, now: Instant, start: impl FnOnce() -> Result<Inspection>) -> Result<Inspection> {
        let Entries { inspections, ages } = &mut *lock(&self.0);
        while let Some((_, old)) = ages.pop_front_if(|(at, _)| *at + LIFETIME <= now) {
            inspections.remove(&old);
        }
        if let Some(inspection) = inspections.get(&key) {
            return Ok(inspection.clone());
        }
        let inspection = start()?;
        if ages.len() == limits::BADGES
            && let Some((_, oldest)) = ages.pop_front()
        {
            inspections.remove(&oldest);
        }
        ages.push_back((now, key.clone()));
        inspections.insert(key, inspection.clone());
        Ok(inspection)
    }
}

fn inspect(service: Arc<Service>, caller: Caller, url: Url) -> Result<Inspection> {
    let permit = caller.admit(&service)?;
    let task = tokio::spawn(async move {
        let (_permit, started) = (permit, now());
        let capture = service.inspector.collect(&caller.target(url)).await;
        room::work_on(room::size_of_cards(&capture), move || {
            Check::of(&judge(&capture, &service.inspector.policy), started)
        })
        .await
        .ok()
    });
    Ok(task.map(|check| check.ok().flatten()).boxed().shared())
}

pub async fn badge(State(service): Shared, caller: Caller, uri: Uri) -> Result<Response> {
    let Request { url, show } = read_query(&uri)?;
    let (url, is_operator) = (web_url(&url)?, caller == Caller::Operator);
    let address = url.clone();
    let check = match service.store.read(move |db| agents::at(db, &address)).await? {
        Some(monitored) => monitored.current_check(now()).cloned(),
        None => {
            service
                .badges
                .get_or_start((url.clone(), is_operator), Instant::now(), || inspect(service.clone(), caller, url))?
                .await
        }
    };
    let caching = format!("{}, max-age={}", if is_operator { "private" } else { "public" }, LIFETIME.as_secs());
    Ok(([(CONTENT_TYPE, "image/svg+xml"), (CACHE_CONTROL, &caching)], Badge::new(show, check).to_string())
        .into_response())
}

impl Badge {
    fn new(show: Show, check: Option<Check>) -> Self {
        let (value, tone) = match (show, check) {
            (_, None) => ("unknown".to_owned(), Tone::Neutral),
            (Show::Grade, Some(Check { decision: Some(_), grade: Some(grade), .. })) => match grade {
                Grade::A | Grade::B => (grade.to_string(), Tone::Good),
                Grade::C => (grade.to_string(), Tone::Unsure),
                Grade::D | Grade::F => (grade.to_string(), Tone::Bad),
            },
            (Show::Signature, Some(Check { decision: Some(_), verdict: Some(verdict), .. })) => {
                (verdict.name().replace('_', " "), verdict_tone(verdict))
            }
            _ => ("unreachable".to_owned(), Tone::Neutral),
        };
        Self { label: if matches!(show, Show::Grade) { "A2A card" } else { "A2A signature" }, value, tone }
    }

    fn colour(&self) -> &'static str {
        match self.tone {
            Tone::Good => "#1a7f45",
            Tone::Bad => "#b3261e",
            Tone::Unsure => "#9a6100",
            Tone::Neutral => "#687385",
        }
    }

    fn widths(&self) -> (usize, usize) {
        (self.label.len() * 13 / 2 + 12, self.value.len() * 13 / 2 + 16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_is_bounded_in_size_and_age() {
        let (cache, start) = (Cache::default(), Instant::now());
        let is_started = |number: usize, seconds| {
            let (key, mut is_started) = ((format!("https://{number}.example").parse().unwrap(), false), false);
            let _ = cache.get_or_start(key, start + Duration::from_secs(seconds), || {
                is_started = true;
                Ok(future::ready(None).boxed().shared())
            });
            is_started
        };
        assert!((0..=limits::BADGES).all(|number| is_started(number, 0)));
        assert!(!is_started(1, 299) && is_started(0, 299) && is_started(2, 300));
        assert_eq!(lock(&cache.0).inspections.len(), 2);
    }
}
