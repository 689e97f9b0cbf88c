//! One task for each webhook, which delivers its events in order and at least once, at the pace that it allows.

use super::dispatch::Bells;
use super::message::{DIGEST_EVENTS, Webhook, digest};
use crate::refusal::{Refusal, Result};
use crate::store::record::{DAY, Delivery, Event, EventType, Hook, HookState, Recorded, WebhookFormat};
use crate::wording::ON_THE_MONITOR;
use crate::{Service, metrics, now};
use a2a_evidence_core::digest::hmac_sha256_hex;
use a2a_evidence_core::report::Failure;
use a2a_evidence_net::{ChosenBy, Route, explain, retry_after};
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(DAY as u64);

/// A receiver that has taken nothing for this long is given up.
const PATIENCE_SECONDS: i64 = 3 * DAY;

/// Attempts before anything is given up for its age, or for a body that the receiver objects to.
const ATTEMPTS: u32 = 5;

pub async fn serve(service: Arc<Service>, hook: Hook, bells: Arc<Bells>) {
    let courier = Mutex::new(Courier::new(hook.clone()));
    tokio::join!(deliver_events(&service, &hook, &courier, &bells), tell_of_faults(&service, hook.format, &courier));
}

/// Sends a test at once. If it is taken, a hook that was failing starts afresh, and gets what it missed.
pub async fn test_webhook(service: &Arc<Service>, hook: Hook) -> Result<()> {
    let event = Event::new(EventType::Test, now(), "The operator asked for this message.".to_owned());
    let sent = post(service, &hook, Webhook::of_the_monitor(&event).body(hook.format)).await;
    sent.map_err(|fault| {
        Refusal::new(StatusCode::BAD_GATEWAY, format!("The test was not delivered. {}", fault.message))
    })?;
    if hook.state.failing_since.is_some() {
        service.store.revive_hook(hook.id).await?;
        service.couriers.review();
    }
    Ok(())
}

struct Courier {
    hook: Hook,
    next_attempt: Instant,
    failures: u32,
}

struct Fault {
    message: String,
    status: Option<StatusCode>,
    retry_after: Option<Duration>,
}

impl Courier {
    fn new(hook: Hook) -> Self {
        let wait = hook.state.not_before.map_or(0, |time| (time - now()).clamp(0, DAY) as u64);
        Self { hook, next_attempt: Instant::now() + Duration::from_secs(wait), failures: 0 }
    }

    fn is_pausing(&self) -> bool {
        self.next_attempt > Instant::now() && !self.hook.state.given_up
    }

    /// Waits for its turn, and tries once. `attempts` were made at this body before.
    async fn send(&mut self, service: &Service, body: String, attempts: u32) -> Delivery {
        if self.hook.state.given_up {
            return Delivery::Pending;
        }
        sleep_until(self.next_attempt).await;
        let (delivery, pause) = match Box::pin(post(service, &self.hook, body)).await {
            Ok(()) => {
                (self.hook.state, self.failures) = (HookState::default(), 0);
                (
                    Delivery::Delivered,
                    if self.hook.format == WebhookFormat::Json { Duration::ZERO } else { FIRST_PAUSE },
                )
            }
            Err(fault) => self.note(fault, attempts),
        };
        self.next_attempt = Instant::now() + pause;
        service.metrics.add(metrics::DELIVERIES, &[("result", delivery.name())], 1.0);
        tracing::info!(
            kind = "delivery",
            hook = self.hook.id,
            result = delivery.name(),
            givenUp = self.hook.state.given_up
        );
        delivery
    }

    /// What becomes of the delivery, and the pause before the next.
    fn note(&mut self, Fault { message, status, retry_after }: Fault, attempts: u32) -> (Delivery, Duration) {
        let (state, status) = (&mut self.hook.state, status.map(|status| status.as_u16()));
        let retry_after = retry_after.map(|wait| wait.min(LONGEST_RETRY_AFTER));
        let backoff = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << self.failures.min(16)));
        self.failures += 1;
        // The chats never take such a hook back, and count each further try against the sender.
        let is_gone =
            status == Some(410) || (self.hook.format != WebhookFormat::Json && matches!(status, Some(401 | 403 | 404)));
        let is_long_dead =
            now() - *state.failing_since.get_or_insert(now()) > PATIENCE_SECONDS && self.failures >= ATTEMPTS;
        state.given_up = is_gone || is_long_dead;
        state.not_before = retry_after.map(|wait| now() + wait.as_secs() as i64 + 1);
        state.last_error = Some(message);
        if matches!(status, Some(400 | 413 | 422)) && attempts + 1 >= ATTEMPTS {
            self.failures = 0;
            return (Delivery::Failed, FIRST_PAUSE);
        }
        (Delivery::Pending, retry_after.map_or(backoff, |wait| wait.max(backoff)))
    }
}

async fn deliver_events(service: &Service, first_seen: &Hook, courier: &Mutex<Courier>, bells: &Bells) {
    let (hook, format, mut stored_state) = (first_seen.id, first_seen.format, first_seen.state.clone());
    loop {
        let Ok((stored, waiting)) = service.store.undelivered(hook, DIGEST_EVENTS as u32).await else {
            sleep(FIRST_PAUSE).await;
            continue;
        };
        // The operator has revived it, or another replica has been delivering.
        if let Some(stored) = stored.filter(|stored| stored.state != stored_state) {
            stored_state = stored.state.clone();
            *courier.lock().await = Courier::new(stored);
        }
        let (sent, body): (&[Recorded], _) = match &waiting[..] {
            [] => {
                bells.news.notified().await;
                continue;
            }
            all if all.len() == DIGEST_EVENTS && format != WebhookFormat::Json => (all, digest(all, format)),
            [oldest, ..] => (&waiting[..1], Webhook::of(oldest).body(format)),
        };
        let mut turn = courier.lock().await;
        // While the hook's pause lasted, an agent may have moved to another.
        if turn.is_pausing() {
            let _ = timeout_at(turn.next_attempt, bells.revision.notified()).await;
            continue;
        }
        let ids = if turn.hook.state.given_up { Vec::new() } else { sent.iter().map(|recorded| recorded.id).collect() };
        let (delivery, state) = (turn.send(service, body, sent[0].attempts).await, turn.hook.state.clone());
        drop(turn);
        // Until this is stored, the event would be sent again and again.
        while service.store.note_attempt(hook, state.clone(), ids.clone(), delivery).await.is_err() {
            sleep(FIRST_PAUSE).await;
        }
        stored_state = state;
    }
}

/// These need no store, since they are about it.
async fn tell_of_faults(service: &Service, format: WebhookFormat, courier: &Mutex<Courier>) {
    let (mut vitals, mut has_told_of_one) = (service.vitals.subscribe(), false);
    while let Ok(fault) = vitals.wait_for(|fault| fault.is_some() != has_told_of_one).await.map(|fault| fault.clone()) {
        has_told_of_one = fault.is_some();
        let event = match fault {
            Some(cause) => {
                Event::new(EventType::MonitorFailing, now(), format!("Checks and alerts are being lost: {cause}."))
            }
            None => Event::new(EventType::MonitorRecovered, now(), "Checks are being recorded again.".to_owned()),
        };
        let body = Webhook::of_the_monitor(&event).body(format);
        for attempts in 0.. {
            // A pause is waited out without the lock, since a test may end it.
            while courier.lock().await.is_pausing() {
                sleep(FIRST_PAUSE / 4).await;
            }
            let mut turn = courier.lock().await;
            if turn.send(service, body.clone(), attempts).await != Delivery::Pending || turn.hook.state.given_up {
                break;
            }
        }
    }
}

async fn post(service: &Service, hook: &Hook, body: String) -> std::result::Result<(), Fault> {
    let unreachable = |failure: Failure| Fault {
        message: ON_THE_MONITOR.apply(&failure.message).into_owned(),
        status: None,
        retry_after: None,
    };
    let mut url = hook.url.clone();
    // Without this, Discord answers before it knows whether the message can be saved.
    if hook.format == WebhookFormat::Discord && !url.query_pairs().any(|(name, _)| name == "wait") {
        url.query_pairs_mut().append_pair("wait", "true");
    }
    let route = Route::new(service.config.network.clone(), &url, ChosenBy::User);
    let mut request =
        route.client(&url).map_err(unreachable)?.post(url.clone()).header(CONTENT_TYPE, "application/json");
    if let Some(secret) = &service.config.webhook_secret {
        request =
            request.header("x-a2a-evidence-signature", format!("sha256={}", hmac_sha256_hex(secret, body.as_bytes())));
    }
    let sent = request.body(body).timeout(service.config.network.timeout).send().await;
    let answer =
        sent.map_err(|error| unreachable(explain::request_error(&error.without_url(), &url, route.is_proxied(&url))))?;
    match answer.status() {
        status if status.is_success() => Ok(()),
        status => Err(Fault {
            message: format!("The receiver answered {status}."),
            status: Some(status),
            retry_after: retry_after(&answer),
        }),
    }
}
