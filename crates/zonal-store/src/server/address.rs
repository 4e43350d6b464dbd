//! What a URL says: the server, and how far to trust its certificate.
//!
//! The client library knows three of libpq's six values of `sslmode`, and no `sslrootcert`, so those two options are
//! read here. Invariant: no error quotes the URL, since any part of a malformed one may be part of the password.

use std::time::Duration;

use native_tls::{Certificate, TlsConnector};
use percent_encoding::percent_decode_str;
use postgres::config::SslMode;
use postgres::{Client, Config, NoTls};
use postgres_native_tls::MakeTlsConnector;

use crate::{Error, ErrorKind};

/// The library's default is to wait for as long as the system does.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Address {
    config: Config,
    tls: Option<MakeTlsConnector>,
}

fn invalid(why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Server, format_args!("the URL of the database is invalid: {why}"))
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Address, Error> {
        let rest = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.strip_prefix(scheme));
        let rest = rest.ok_or_else(|| invalid("it must start with postgres://"))?;
        // The library would take a piece of such a password for the name of a host or user, which errors show.
        if rest.rsplit_once('@').is_some_and(|(credentials, _)| credentials.contains(['@', '/', '?'])) {
            return Err(invalid("within a password or an option, write @ as %40, / as %2F and ? as %3F"));
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut roots, mut others) = ("prefer".into(), None, Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=').map(|(name, value)| (name, percent_decode_str(value))) {
                Some(("sslmode", value)) => mode = value.decode_utf8_lossy(),
                Some(("sslrootcert", value)) => roots = Some(value.decode_utf8_lossy()),
                _ => others.push(option),
            }
        }
        let config = format!("{base}?{}", others.join("&")).parse::<Config>();
        let mut config = config.map_err(|_| invalid("a port or an option is malformed or unknown"))?;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        config.ssl_mode(match &*mode {
            "disable" => return Ok(Address { config, tls: None }),
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => return Err(invalid("sslmode is disable, allow, prefer, require, verify-ca or verify-full")),
        });
        Ok(Address { config, tls: Some(connector(&mode, roots.as_deref())?) })
    }

    pub(super) fn connect(&self) -> Result<Client, postgres::Error> {
        match &self.tls {
            Some(tls) => self.config.connect(tls.clone()),
            None => self.config.clone().ssl_mode(SslMode::Disable).connect(NoTls),
        }
    }
}

/// As in libpq, a file of roots is used in any mode, and only `verify-full` compares the host's name.
fn connector(mode: &str, roots: Option<&str>) -> Result<MakeTlsConnector, Error> {
    let mut builder = TlsConnector::builder();
    builder.danger_accept_invalid_hostnames(mode != "verify-full");
    match (mode, roots) {
        ("verify-full", None | Some("system")) => {}
        // Anyone can get a certificate for some name from one of the system's authorities.
        ("verify-ca", None) | (_, Some("system")) => {
            return Err(invalid("name a file in sslrootcert, or use sslmode=verify-full"));
        }
        (_, None) => _ = builder.danger_accept_invalid_certs(true),
        (_, Some(path)) => {
            let file = std::fs::read(path).map_err(|error| invalid(format_args!("sslrootcert: {error}")))?;
            let roots = Certificate::stack_from_pem(&file).ok().filter(|roots| !roots.is_empty());
            for root in roots.ok_or_else(|| invalid("sslrootcert holds no certificate in PEM form"))? {
                builder.add_root_certificate(root).disable_built_in_roots(true);
            }
        }
    }
    builder.build().map(MakeTlsConnector::new).map_err(|error| Error::new(ErrorKind::Server, error))
}
