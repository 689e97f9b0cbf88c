//! The address rule. As the client's resolver, it hands over only addresses that it has checked.

use a2a_evidence_core::address;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use url::Url;

#[derive(Clone, Default)]
pub struct Guard {
    allow_private: bool,
    typed_host: Option<String>,
    /// Fixed by the first answer, so that the typed name cannot be rebound during an inspection.
    typed_addresses: Arc<OnceLock<Vec<IpAddr>>>,
}

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("its name could not be resolved")]
    Unresolved,
    #[error("it is not a public address")]
    NotPublic,
}

impl Guard {
    pub fn new(typed_url: Option<&Url>, allow_private: bool) -> Self {
        let guard =
            Self { allow_private, typed_host: typed_url.and_then(Url::domain).map(str::to_owned), ..Self::default() };
        if let Some(ip) = typed_url.and_then(address::literal) {
            guard.typed_addresses.get_or_init(|| vec![ip]);
        }
        guard
    }

    fn permits(&self, ip: IpAddr) -> bool {
        self.allow_private
            || address::is_public(ip)
            || self.typed_addresses.get().is_some_and(|typed| typed.contains(&ip))
    }

    /// A host written as an address never reaches the resolver, so every hop asks here too.
    pub fn check_literal(&self, url: &Url) -> Result<(), GuardError> {
        match address::literal(url) {
            Some(ip) if !self.permits(ip) => Err(GuardError::NotPublic),
            _ => Ok(()),
        }
    }

    pub async fn addresses(&self, name: &str) -> Result<Vec<IpAddr>, GuardError> {
        if let Some(typed) = self.typed_addresses.get().filter(|_| self.is_typed_host(name)) {
            return Ok(typed.clone());
        }
        let answer = tokio::net::lookup_host((name, 0)).await.map_err(|_| GuardError::Unresolved)?;
        self.admit(name, answer.map(|socket| socket.ip()).collect())
    }

    fn is_typed_host(&self, name: &str) -> bool {
        self.typed_host.as_deref() == Some(name)
    }

    fn admit(&self, name: &str, mut answer: Vec<IpAddr>) -> Result<Vec<IpAddr>, GuardError> {
        if self.is_typed_host(name) {
            return Ok(self.typed_addresses.get_or_init(|| answer).clone());
        }
        answer.retain(|ip| self.permits(*ip));
        if answer.is_empty() { Err(GuardError::NotPublic) } else { Ok(answer) }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let addresses = guard.addresses(name.as_str()).await?;
            Ok(Box::new(addresses.into_iter().map(|ip| SocketAddr::new(ip, 0))) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ips(list: &str) -> Vec<IpAddr> {
        list.split(' ').map(|ip| ip.parse().unwrap()).collect()
    }

    #[test]
    fn only_the_public_part_of_an_answer_is_used() {
        let guard = Guard::new(None, false);
        assert_eq!(guard.admit("a.example", ips("10.0.0.1 8.8.8.8 ::1")).unwrap(), ips("8.8.8.8"));
        assert!(guard.admit("a.example", ips("169.254.169.254")).is_err());
    }

    #[test]
    fn the_typed_name_keeps_its_first_answer_and_lends_it_to_other_names() {
        let guard = Guard::new(Some(&"https://typed.example/".parse().unwrap()), false);
        assert_eq!(guard.admit("typed.example", ips("10.0.0.1")).unwrap(), ips("10.0.0.1"));
        assert_eq!(guard.admit("typed.example", ips("169.254.169.254")).unwrap(), ips("10.0.0.1"));
        assert_eq!(guard.admit("alias.example", ips("10.0.0.1 10.0.0.2")).unwrap(), ips("10.0.0.1"));
    }

    #[test]
    fn literals_are_checked_in_every_spelling() {
        let guard = Guard::new(Some(&"https://10.0.0.1/".parse().unwrap()), false);
        let check = |host: &str| guard.check_literal(&format!("https://{host}/").parse().unwrap());
        for host in ["10.0.0.2", "2852039166", "0xa9.0xfe.0xa9.0xfe", "[::ffff:10.0.0.2]", "0"] {
            assert!(check(host).is_err(), "{host}");
        }
        assert!(check("10.0.0.1:8443").is_ok() && check("8.8.8.8").is_ok());
    }
}
