//! How many inspections visitors may start.

use crate::lock;
use crate::refusal::{Refusal, Result};
use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const WINDOW: Duration = Duration::from_secs(60);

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
}

/// Only admissions are recorded, so refused clients cost no memory. Unlike a token bucket, this
/// holds the limit in every minute.
#[derive(Default)]
struct Window {
    all: VecDeque<(Instant, IpAddr)>,
    by_client: HashMap<IpAddr, VecDeque<Instant>>,
}

impl Admission {
    pub fn new(limits: AdmissionLimits) -> Self {
        Self { limits, running: Semaphore::new(limits.at_once).into(), window: Mutex::default() }
    }

    pub fn admit(&self, client: IpAddr, now: Instant) -> Result<OwnedSemaphorePermit> {
        let mut window = lock(&self.window);
        window.expire(now);
        if let Some(own) = window.by_client.get(&client).filter(|own| own.len() >= self.limits.per_client) {
            return Err(Refusal::busy("Your address has used its inspections for this minute.", own[0] + WINDOW - now));
        }
        if window.all.len() >= self.limits.per_minute {
            let wait = window.all[0].0 + WINDOW - now;
            return Err(Refusal::busy("The service has used its inspections for this minute.", wait));
        }
        let permit = self.running.clone().try_acquire_owned();
        let permit =
            permit.map_err(|_| Refusal::busy("The service is busy with other inspections.", Duration::ZERO))?;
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
