//! The `remote` setting. No message repeats its text, which may hold a password.

use crate::{Error, ErrorKind, Result};
use percent_encoding::percent_decode_str;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

/// Where the servers behind a store are. It prints without its passwords.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    pub(super) layout: Layout,
    pub(super) nodes: Vec<Node>,
    pub(super) login: Option<Login>,
    pub(super) sentinel_login: Option<Login>,
    pub(super) database: u32,
    pub(super) tls: Option<TlsFiles>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Layout {
    Single,
    /// With the name under which the sentinels know the primary.
    Sentinel(String),
    Cluster,
    Memcached,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Login {
    pub user: Option<String>,
    pub password: Vec<u8>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct TlsFiles {
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

/// One server.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Node {
    Tcp(String, u16),
    Unix(PathBuf),
}

impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) if host.contains(':') => write!(formatter, "[{host}]:{port}"),
            Self::Tcp(host, port) => write!(formatter, "{host}:{port}"),
            Self::Unix(path) => path.display().fmt(formatter),
        }
    }
}

fn bad(problem: &str) -> Error {
    Error::new(ErrorKind::Setting, format!("`remote` {problem}"))
}

fn parse_node(text: &str, default_port: u16) -> Result<Node> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, port.parse().ok()),
        _ => (text, Some(default_port)),
    };
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(literal) => literal.parse::<std::net::Ipv6Addr>().is_ok().then_some(literal),
        None => (!host.is_empty() && host.chars().all(is_name)).then_some(host),
    };
    match (host, port) {
        (Some(host), Some(port @ 1..)) => Ok(Node::Tcp(host.to_ascii_lowercase(), port)),
        _ => Err(bad("has a bad host or port; write each server as HOST or HOST:PORT")),
    }
}

fn parse_login(text: &str) -> Result<Login> {
    if text.contains('?') {
        return Err(bad("has a `?` before its last `@`; in a password, write %3F and %40"));
    }
    let (user, password) = text.split_once(':').unwrap_or(("", text));
    let user = (!user.is_empty()).then(|| percent_decode_str(user).decode_utf8_lossy().into());
    Ok(Login { user, password: percent_decode_str(password).collect() })
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (rest, options) = rest.split_once('?').unwrap_or((rest, ""));
        // What follows would be shown as part of a name or a path.
        if rest.contains("password=") {
            return Err(bad("has an option with no `?` before it"));
        }
        let (hosts, mut path) = rest.split_once('/').unwrap_or((rest, ""));
        let (layout, default_port) = match scheme {
            "redis" | "rediss" => (Layout::Single, 6379),
            "redis+cluster" | "rediss+cluster" => (Layout::Cluster, 6379),
            "redis+sentinel" | "rediss+sentinel" => {
                let service;
                (service, path) = path.split_once('/').unwrap_or((path, ""));
                if service.is_empty() {
                    return Err(bad("lacks the primary's name: redis+sentinel://HOST,HOST/NAME"));
                }
                (Layout::Sentinel(service.into()), 26379)
            }
            "memcached" => (Layout::Memcached, 11211),
            _ => {
                return Err(bad(
                    "must start with redis://, redis+sentinel:// or redis+cluster:// \
                                (rediss for TLS), or with memcached://",
                ));
            }
        };
        let mut nodes = if scheme == "redis" && hosts.is_empty() && !path.is_empty() {
            vec![Node::Unix(format!("/{}", std::mem::take(&mut path)).into())]
        } else {
            hosts.split(',').map(|node| parse_node(node, default_port)).collect::<Result<_>>()?
        };
        nodes.sort();
        nodes.dedup();
        let database = if path.is_empty() { Ok(0) } else { path.parse() };
        let mut address = Self {
            layout,
            nodes,
            // A template leaves the colon when there is no password to put in.
            login: (!["", ":"].contains(&login)).then(|| parse_login(login)).transpose()?,
            sentinel_login: None,
            database: database.map_err(|_| bad("has a path that is not a database's number"))?,
            tls: scheme.starts_with("rediss").then(TlsFiles::default),
        };
        for (name, value) in form_urlencoded::parse(options.replace('+', "%2B").as_bytes()) {
            address.set_option(&name, value.into())?;
        }
        address.check()
    }
}

impl Address {
    /// Text given as `remote`, in a form that is safe to show.
    pub fn shown(text: &str) -> String {
        match text.parse::<Self>() {
            Ok(address) => address.to_string(),
            Err(_) if text.is_empty() => String::new(),
            Err(_) => "(not valid)".into(),
        }
    }

    fn set_option(&mut self, name: &str, value: String) -> Result<()> {
        match (name, &mut self.tls, &self.layout) {
            ("ca", Some(files), _) => files.ca = Some(value.into()),
            ("cert", Some(files), _) => files.cert = Some(value.into()),
            ("key", Some(files), _) => files.key = Some(value.into()),
            ("sentinel_password", _, Layout::Sentinel(_)) => {
                self.sentinel_login = Some(Login { user: None, password: value.into() });
            }
            _ => {
                return Err(bad("has an unknown option; rediss takes `ca`, `cert` and `key`, \
                                and Sentinel takes `sentinel_password`"));
            }
        }
        Ok(())
    }

    fn check(self) -> Result<Self> {
        Err(bad(match self.layout {
            Layout::Single if self.nodes.len() > 1 => {
                "names several servers; start it with redis+cluster:// or redis+sentinel://"
            }
            Layout::Cluster | Layout::Memcached if self.database != 0 => {
                "names a database, which Cluster and Memcached do not have; remove the path"
            }
            Layout::Memcached if self.login.is_some() => {
                "has a password, which Memcached's meta protocol does not take; remove it"
            }
            _ if self.tls.as_ref().is_some_and(|tls| tls.cert.is_some() != tls.key.is_some()) => {
                "needs `cert` and `key` together"
            }
            _ => return Ok(self),
        }))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let redis = if self.tls.is_some() { "rediss" } else { "redis" };
        let nodes = self.nodes.iter().map(Node::to_string).collect::<Vec<_>>().join(",");
        match &self.layout {
            Layout::Single => write!(formatter, "{redis}://{nodes}"),
            Layout::Sentinel(name) => write!(formatter, "{redis}+sentinel://{nodes}/{name}"),
            Layout::Cluster => write!(formatter, "{redis}+cluster://{nodes}"),
            Layout::Memcached => write!(formatter, "memcached://{nodes}"),
        }?;
        if self.database == 0 { Ok(()) } else { write!(formatter, "/{}", self.database) }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
