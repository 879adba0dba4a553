use reqwest::redirect::Policy;
use serde_json::Value as Json;
use std::{sync::LazyLock, time::Duration};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("threads can start"));

/// A blocking HTTP client.
#[derive(Clone)]
pub struct Http(reqwest::Client);

/// An HTTP response.
#[derive(Debug)]
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The headers.
    pub headers: reqwest::header::HeaderMap,
    /// The body.
    pub text: String,
}

impl Reply {
    /// The body, or null if it is not JSON.
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

impl Default for Http {
    fn default() -> Self {
        Self::with_redirects(Policy::default())
    }
}

impl Http {
    /// A client that gives a redirect as its reply.
    pub fn without_redirects() -> Self {
        Self::with_redirects(Policy::none())
    }

    fn with_redirects(policy: Policy) -> Self {
        #[allow(deprecated, reason = "the client needs some provider, though it never uses TLS")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(Duration::from_secs(120));
        Self(builder.redirect(policy).build().expect("the settings are valid"))
    }

    /// The runtime on which requests run.
    pub fn runtime() -> &'static Runtime {
        &RUNTIME
    }

    /// A POST if there is a body, or else a GET. `None` if nothing answers.
    pub fn send(&self, url: &str, headers: &[(&str, &str)], body: Option<String>) -> Option<Reply> {
        let mut request = match body {
            Some(body) => self.0.post(url).header("content-type", "application/json").body(body),
            None => self.0.get(url),
        };
        for (name, value) in headers {
            request = request.header(*name, value.as_bytes());
        }
        RUNTIME.block_on(async {
            let response = request.send().await.ok()?;
            Some(Reply {
                status: response.status().as_u16(),
                headers: response.headers().clone(),
                text: response.text().await.ok()?,
            })
        })
    }
}
