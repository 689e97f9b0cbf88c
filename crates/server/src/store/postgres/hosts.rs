//! Tries a URL's hosts in turn. The driver would wait for ever on one that accepts a connection and then says nothing.

use deadpool_postgres::{ConfigConnectImpl, Connect};
use futures_util::future::BoxFuture;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_postgres::{Client, Config, Error};
use tokio_postgres_rustls::MakeRustlsConnect;

pub const HOST_TIME: Duration = Duration::from_secs(5);

pub struct Hosts {
    configs: Vec<Config>,
    driver: ConfigConnectImpl<MakeRustlsConnect>,
    last_to_answer: AtomicUsize,
}

impl Hosts {
    pub fn new(configs: Vec<Config>, tls: rustls::ClientConfig) -> Self {
        Self { configs, driver: ConfigConnectImpl { tls: MakeRustlsConnect::new(tls) }, last_to_answer: 0.into() }
    }
}

impl Connect for Hosts {
    fn connect(&self, _: &Config) -> BoxFuture<'_, Result<(Client, JoinHandle<()>), Error>> {
        Box::pin(async {
            let (first, count) = (self.last_to_answer.load(Relaxed), self.configs.len());
            let connect = async |turn: usize| {
                let index = (first + turn) % count;
                self.driver.connect(&self.configs[index]).await.inspect(|_| self.last_to_answer.store(index, Relaxed))
            };
            for turn in 0..count - 1 {
                if let Ok(Ok(connected)) = timeout(HOST_TIME, connect(turn)).await {
                    return Ok(connected);
                }
            }
            // The pool bounds the last.
            connect(count - 1).await
        })
    }
}
