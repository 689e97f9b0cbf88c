//! Credentials from files and environment variables.

use super::load_key_file;
use crate::fleet::targets_file::TargetSettings;
use crate::{Credentials, OAuthClient, parse_url};
use a2a_evidence_core::{limits, text};
use anyhow::{Context, Result, bail};
use std::path::Path;

/// Without a key file, the certificate's own file holds the key too.
pub fn add_certificate(credentials: &mut Credentials, certificate: &Path, key: Option<&Path>) -> Result<()> {
    let read = |path, what| load_key_file(path, what, limits::SETTINGS_BYTES, anyhow::Ok);
    let (chain, key) = (read(certificate, "client certificate")?, read(key.unwrap_or(certificate), "client key")?);
    credentials
        .set_certificate(&chain, &key)
        .with_context(|| format!("cannot use the client certificate {}", certificate.display()))
}

pub fn add_oauth_client(
    credentials: &mut Credentials,
    token_url: &str,
    id: &str,
    secret: &str,
    scope: Option<&str>,
) -> Result<()> {
    let mut add = || -> Result<()> {
        Ok(credentials.set_oauth_client(OAuthClient::new(parse_url(token_url)?, id, secret, scope)?.into())?)
    };
    add().context("cannot use the OAuth client")
}

/// Those of one table in a targets file, whose paths are relative to `folder`.
pub fn credentials_of(settings: &TargetSettings, folder: &Path) -> Result<Credentials> {
    let value = |name: &Option<String>| match name.as_deref().map(|name| (name, std::env::var(name))) {
        None => Ok(String::new()),
        Some((_, Ok(value))) if !value.trim().is_empty() => Ok(value),
        // A credential pasted in place of its variable's name is not repeated.
        Some((name, _)) if name.contains(char::is_lowercase) => bail!("a variable that it names is not set"),
        Some((name, _)) => bail!("the variable {} is not set", text::quote(name)),
    };
    let mut credentials = Credentials::default();
    for line in
        [value(&settings.header_env)?, value(&settings.api_key_env)?].iter().flat_map(|lines| lines.trim().lines())
    {
        credentials.add_header(line)?;
    }
    if settings.bearer_token_env.is_some() {
        credentials.add_bearer_token(&value(&settings.bearer_token_env)?)?;
    }
    match [&settings.client_cert, &settings.client_key].map(|path| path.as_ref().map(|path| folder.join(path))) {
        [Some(certificate), key] => add_certificate(&mut credentials, &certificate, key.as_deref())?,
        [None, Some(_)] => bail!("`client_key` needs `client_cert`"),
        [None, None] => {}
    }
    match (&settings.oauth_token_url, &settings.oauth_client_id, &settings.oauth_secret_env) {
        (Some(url), Some(id), name @ Some(_)) => {
            add_oauth_client(&mut credentials, url, id, &value(name)?, settings.oauth_scope.as_deref())?
        }
        (None, None, None) if settings.oauth_scope.is_none() => {}
        _ => bail!("OAuth needs `oauth_token_url`, `oauth_client_id` and `oauth_secret_env`"),
    }
    Ok(credentials)
}
