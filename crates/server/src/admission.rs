//! How many inspections visitors may start.

use crate::refusal::{Refusal, Result};
use crate::store::Spent;
use crate::{Service, lock};
use a2a_evidence_core::digest::hmac_sha256_hex;
use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub const WINDOW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct AdmissionLimits {
    pub at_once: usize,
    pub per_minute: usize,
    pub per_client: usize,
}

pub struct Admission {
    limits: AdmissionLimits,
    running: Arc<Semaphore>,
    window: Mutex<Window>,
    /// Until when the shared store has refused a client, or under `None` everyone. So a flood does not reach it.
    barred: Mutex<HashMap<Option<IpAddr>, Instant>>,
}

/// Only admissions are recorded, so refused clients cost no memory. Unlike a token bucket, this
/// holds the limit in every minute.
#[derive(Default)]
struct Window {
    all: VecDeque<(Instant, IpAddr)>,
    by_client: HashMap<IpAddr, VecDeque<Instant>>,
}

pub async fn admit(service: &Service, client: IpAddr) -> Result<OwnedSemaphorePermit> {
    let admission = &service.admission;
    if !service.store.is_shared() {
        return admission.admit(client, Instant::now());
    }
    if let Some(spent) = admission.bar(client, Instant::now()) {
        return Err(spent.into());
    }
    let permit = admission.permit()?;
    let pseudonym = hmac_sha256_hex(&service.config.token, client.to_string().as_bytes());
    let Some(spent) = service.store.admit(pseudonym, admission.limits).await? else { return Ok(permit) };
    let (who, wait) = match spent {
        Spent::ByClient(wait) => (Some(client), wait),
        Spent::ByAll(wait) => (None, wait),
    };
    let (mut barred, now) = (lock(&admission.barred), Instant::now());
    barred.retain(|_, until| *until > now);
    barred.insert(who, now + wait);
    Err(spent.into())
}

impl From<Spent> for Refusal {
    fn from(spent: Spent) -> Self {
        match spent {
            Spent::ByClient(wait) => Self::busy("Your address has used its inspections for this minute.", wait),
            Spent::ByAll(wait) => Self::busy("The service has used its inspections for this minute.", wait),
        }
    }
}

impl Admission {
    pub fn new(limits: AdmissionLimits) -> Self {
        Self {
            limits,
            running: Semaphore::new(limits.at_once).into(),
            window: Mutex::default(),
            barred: Mutex::default(),
        }
    }

    fn permit(&self) -> Result<OwnedSemaphorePermit> {
        let permit = self.running.clone().try_acquire_owned();
        permit.map_err(|_| Refusal::busy("The service is busy with other inspections.", Duration::ZERO))
    }

    fn bar(&self, client: IpAddr, now: Instant) -> Option<Spent> {
        let barred = lock(&self.barred);
        let wait = |who| barred.get(&who)?.checked_duration_since(now);
        wait(Some(client)).map(Spent::ByClient).or(wait(None).map(Spent::ByAll))
    }

    /// For a service of one process.
    fn admit(&self, client: IpAddr, now: Instant) -> Result<OwnedSemaphorePermit> {
        let mut window = lock(&self.window);
        window.expire(now);
        if let Some(own) = window.by_client.get(&client).filter(|own| own.len() >= self.limits.per_client) {
            return Err(Spent::ByClient(own[0] + WINDOW - now).into());
        }
        if window.all.len() >= self.limits.per_minute {
            return Err(Spent::ByAll(window.all[0].0 + WINDOW - now).into());
        }
        let permit = self.permit()?;
        window.all.push_back((now, client));
        window.by_client.entry(client).or_default().push_back(now);
        Ok(permit)
    }
}

impl Window {
    fn expire(&mut self, now: Instant) {
        while let Some((_, client)) = self.all.pop_front_if(|(at, _)| *at + WINDOW <= now) {
            let own = self.by_client.entry(client).or_default();
            own.pop_front();
            if own.is_empty() {
                self.by_client.remove(&client);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_holds_for_a_minute_and_refusals_are_not_counted() {
        let admission = Admission::new(AdmissionLimits { at_once: 1, per_minute: 3, per_client: 2 });
        let start = Instant::now();
        let admit =
            |client, second| admission.admit(IpAddr::from([127, 0, 0, client]), start + Duration::from_secs(second));
        let refusal = |client, second| admit(client, second).unwrap_err().to_string();
        let running = admit(1, 0).unwrap();
        assert!(refusal(2, 0).contains("busy"));
        drop(running);
        assert!(admit(1, 10).is_ok());
        assert_eq!(refusal(1, 20), "Your address has used its inspections for this minute. Try again in 41 s.");
        assert!(admit(2, 20).is_ok());
        assert!(refusal(3, 59).starts_with("The service has used"));
        assert!(admit(1, 60).is_ok() && admit(1, 69).is_err());
        assert!(admit(3, 200).is_ok());
        assert_eq!(lock(&admission.window).by_client.len(), 1);
    }
}
