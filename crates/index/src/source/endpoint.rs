use crate::{Error, Result, error::excerpt};
use reqwest::Url;
use std::net::IpAddr;

/// Shorter parts of a URL, such as `v2`, are not keys, and hiding them would garble messages.
const SHORTEST_KEY: usize = 6;

/// A node's URL. Providers put keys in its path, its query and its user part, so only the host is ever shown.
pub(super) struct Endpoint {
    pub(super) url: Url,
    pub(super) label: String,
    secrets: Vec<String>,
}

impl Endpoint {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") })
            .map_err(|error| Error::Refused(format!("the RPC URL is malformed ({error})")))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::Refused(format!("the RPC URL must be http or https, not {}", url.scheme())));
        }
        let in_path = url.path().split('/').map(String::from);
        let in_query = url.query().unwrap_or_default().split(['&', '=']).map(String::from);
        let mut secrets: Vec<String> =
            in_path.chain(in_query).chain([url.username().into()]).filter(|part| part.len() >= SHORTEST_KEY).collect();
        secrets.extend(url.password().filter(|password| !password.is_empty()).map(String::from));
        let decoded =
            secrets.iter().map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned());
        secrets.extend(decoded.collect::<Vec<_>>());
        Ok(Self { label: url.origin().ascii_serialization(), url, secrets })
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Text from the node, fit to show: some repeat the key that they were given.
    pub(super) fn redact(&self, text: &str) -> String {
        excerpt(&self.secrets.iter().fold(excerpt(text, 2_000), |text, secret| text.replace(secret, "…")), 300)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_never_shown() {
        let endpoint = Endpoint::parse(" https://someone:p%40ss@node.example/v2/pathkey1?apikey=querykey2 ").unwrap();
        assert_eq!(endpoint.label, "https://node.example");
        assert_eq!(endpoint.redact("v2: bad pathkey1, querykey2, p@ss\n"), "v2: bad …, …, … ");
    }

    #[test]
    fn a_bare_host_is_http() {
        let endpoint = Endpoint::parse("localhost:8545").unwrap();
        assert!(endpoint.is_loopback());
        assert_eq!(endpoint.label, "http://localhost:8545");
        assert!(Endpoint::parse("ws://localhost:8545").is_err());
    }
}
