//! The web service: scanner, published reports, badges, console and monitor.
//!
//! This crate serves the a2a-evidence command, and changes freely.

mod admission;
mod badge;
mod body;
mod caller;
mod console;
mod diff;
mod example;
mod highlight;
mod listener;
mod metrics;
mod monitor;
mod openapi;
mod pages;
mod published;
mod refusal;
mod room;
mod routes;
mod scan;
mod standards;
mod store;
mod subject;
mod vitals;
mod wording;

pub use admission::AdmissionLimits;
pub use listener::Server;
pub use monitor::AgentsFile;
pub use openapi::openapi;
pub use standards::Standards;
pub use store::Storage;
#[cfg(feature = "postgres")]
pub use store::postgres::{DatabaseUrl, copy_data};

use a2a_evidence_net::{Inspector, Network};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ipnet::IpNet;
use ring::rand;
use std::sync::Arc;

pub struct Config {
    pub storage: Storage,
    pub token: String,
    pub network: Arc<Network>,
    pub standards: Standards,
    pub admission: AdmissionLimits,
    pub trusted_proxies: Vec<IpNet>,
    /// For published reports.
    pub store_bytes: i64,
    pub min_interval: u32,
    pub retention_days: u16,
    pub webhook_secret: Option<String>,
}

struct Service {
    config: Config,
    /// With the default policy.
    inspector: Inspector,
    admission: admission::Admission,
    badges: badge::Badges,
    store: store::Store,
    watchers: monitor::Watchers,
    couriers: monitor::Couriers,
    setups: monitor::Setups,
    vitals: vitals::Vitals,
    chore_faults: vitals::ChoreFaults,
    metrics: metrics::Metrics,
}

type Shared = axum::extract::State<Arc<Service>>;

impl Service {
    fn new(config: Config, store: store::Store) -> Self {
        Self {
            inspector: Inspector { network: config.network.clone(), ..Inspector::default() },
            admission: admission::Admission::new(config.admission),
            badges: badge::Badges::builder().build(),
            watchers: Default::default(),
            couriers: Default::default(),
            setups: Default::default(),
            vitals: vitals::Vitals::new(None),
            chore_faults: Default::default(),
            metrics: Default::default(),
            store,
            config,
        }
    }
}

/// 192 random bits, fit for a URL.
pub fn unguessable() -> String {
    URL_SAFE_NO_PAD.encode(random_bytes::<24>())
}

fn random_number() -> i64 {
    i64::from_le_bytes(random_bytes())
}

fn random_bytes<const N: usize>() -> [u8; N] {
    rand::generate(&rand::SystemRandom::new()).expect("the system has randomness").expose()
}

/// Unix seconds.
fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// Keeps computing and disk work off the thread that serves connections.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, refusal::Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(refusal::Refusal::internal)
}

/// No update under these locks can be left half done.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
