//! Credentials from flags, the environment and targets files.

use super::options::variable;
use super::outcome::refuse;
use a2a_evidence_net::load::{add_certificate, add_oauth_client};
use a2a_evidence_net::{Credentials, Target};
use anyhow::{Context, Result};
use clap::Args;
use std::path::{Path, PathBuf};

const OAUTH_SECRET: &str = "A2A_EVIDENCE_OAUTH_SECRET";

// Values are parsed after clap, whose errors would repeat them.
#[derive(Args)]
#[command(next_help_heading = "Credentials (for one origin, and sent nowhere else)")]
pub struct CredentialOptions {
    /// A request header; repeatable [env: A2A_EVIDENCE_HEADER, one a line]
    #[arg(long, value_name = "'NAME: VALUE'", allow_hyphen_values = true)]
    header: Vec<String>,
    /// Sent as Authorization: Bearer [env: A2A_EVIDENCE_BEARER_TOKEN]
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    bearer_token: Option<String>,
    /// An API key, with the header that carries it [env: A2A_EVIDENCE_API_KEY]
    #[arg(long, value_name = "'NAME: VALUE'", allow_hyphen_values = true)]
    api_key: Option<String>,
    /// A client certificate for mutual TLS, in PEM
    #[arg(long, value_name = "FILE")]
    client_cert: Option<PathBuf>,
    /// Its private key [default: in the certificate's file]
    #[arg(long, value_name = "FILE", requires = "client_cert")]
    client_key: Option<PathBuf>,
    /// Get a bearer token here, with client credentials [secret: A2A_EVIDENCE_OAUTH_SECRET]
    #[arg(long, value_name = "URL", requires = "oauth_client_id")]
    oauth_token_url: Option<String>,
    /// The OAuth client's ID
    #[arg(long, value_name = "ID", requires = "oauth_token_url")]
    oauth_client_id: Option<String>,
    /// A scope to ask for; repeatable
    #[arg(long, value_name = "SCOPE", requires = "oauth_token_url")]
    oauth_scope: Vec<String>,
}

impl CredentialOptions {
    pub fn credentials(&self) -> Result<Credentials> {
        let from_environment = variable("A2A_EVIDENCE_HEADER").filter(|_| self.header.is_empty()).unwrap_or_default();
        let lines = from_environment.lines().filter(|line| !line.trim().is_empty());
        let mut credentials = Credentials::default();
        for header in self.header.iter().map(String::as_str).chain(lines) {
            credentials.add_header(header).context("--header")?;
        }
        if let Some(token) = self.bearer_token.clone().or_else(|| variable("A2A_EVIDENCE_BEARER_TOKEN")) {
            credentials.add_bearer_token(&token).context("--bearer-token")?;
        }
        if let Some(key) = self.api_key.clone().or_else(|| variable("A2A_EVIDENCE_API_KEY")) {
            credentials.add_header(&key).context("--api-key")?;
        }
        if let Some(certificate) = &self.client_cert {
            add_certificate(&mut credentials, certificate, self.client_key.as_deref())?;
        }
        if let Some((url, id)) = self.oauth_token_url.as_ref().zip(self.oauth_client_id.as_ref()) {
            let secret = variable(OAUTH_SECRET)
                .with_context(|| format!("--oauth-token-url needs the secret in {OAUTH_SECRET}"))?;
            let scope = (!self.oauth_scope.is_empty()).then(|| self.oauth_scope.join(" "));
            add_oauth_client(&mut credentials, url, id, &secret, scope.as_deref())?;
        }
        Ok(credentials)
    }

    pub fn input_files(&self) -> impl Iterator<Item = &Path> {
        self.client_cert.iter().chain(&self.client_key).map(PathBuf::as_path)
    }
}

/// Credentials belong to one origin, and never travel in the clear.
pub fn check_credentials(targets: impl IntoIterator<Item = Target>) -> Result<()> {
    let mut owner = None;
    for target in targets {
        let Some(url) = target.url() else { continue };
        if !target.credentials.is_empty() && *owner.get_or_insert_with(|| url.origin()) != url.origin() {
            return refuse(
                "credentials from flags or the environment belong to one origin, but the targets have several",
            );
        }
        target.credentials.for_url(url)?;
    }
    Ok(())
}
