//! Claims the checks that are due, and gives each a task, so that none can hold up another.

use super::check::check;
use crate::store::{Claim, LEASE};
use crate::vitals::Chore;
use crate::{Service, metrics};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

const POLL: Duration = Duration::from_millis(200);

/// Checks are claimed this long before their time, so that they start on it.
const AHEAD: Duration = Duration::from_millis(350);

const BATCH: u32 = 64;

/// While the database was away, no replica could renew a lease. Each gets this long to store what it holds.
const GRACE: Duration = Duration::from_secs(5);

/// Between full batches, so that the checks of one have begun to show before the next is claimed.
const BREATH: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Watchers {
    news: Notify,
    /// Each check holds a clone from when its agent has answered until it is stored.
    pub(super) backlog: Arc<()>,
}

impl Watchers {
    /// Says that a check is due now.
    pub fn wake(&self) {
        self.news.notify_one();
    }
}

/// Ends its checks when it is dropped.
pub async fn keep_checking(service: Arc<Service>) {
    let (watchers, mut checks) = (&service.watchers, JoinSet::new());
    let mut last_trouble = Instant::now();
    loop {
        while checks.try_join_next().is_some() {}
        // A replica that cannot keep up leaves the work to the others.
        if Arc::strong_count(&watchers.backlog) > BATCH as usize {
            sleep(BREATH).await;
            continue;
        }
        let asked = Instant::now();
        let claims = service.store.claim_checks(AHEAD, BATCH, last_trouble.elapsed() > GRACE).await;
        if claims.is_err() || asked.elapsed() > GRACE {
            last_trouble = Instant::now();
        }
        let claims = service.note_outcome(Chore::Checking, claims).unwrap_or_default();
        // Replicas in step with each other would not share the work evenly.
        let usual = POLL.mul_f64(0.5 + crate::random_number().rem_euclid(100) as f64 / 100.0);
        let pause = if claims.len() == BATCH as usize { BREATH } else { usual };
        claims.into_iter().for_each(|claim| _ = checks.spawn(under_lease(service.clone(), claim)));
        let _ = timeout(pause, watchers.news.notified()).await;
    }
}

/// The check is dropped if the agent is edited or taken over meanwhile. It would not be stored.
async fn under_lease(service: Arc<Service>, claim: Claim) {
    sleep(Duration::from_millis(claim.wait_ms.max(0) as u64)).await;
    service.metrics.add(metrics::LATE_CHECKS, &[], f64::from(claim.wait_ms < -1000));
    let holding = async {
        sleep(LEASE / 3).await;
        while service.store.renew(claim).await.unwrap_or(true) {
            sleep(LEASE / 3).await;
        }
    };
    tokio::select! { () = Box::pin(check(&service, claim)) => (), () = holding => () }
}
