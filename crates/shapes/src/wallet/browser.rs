//! Signing in the holder's own wallet, through a page on this machine.

use alloy_primitives::Address;
use alloy_rpc_types_eth::TransactionRequest;
use anyhow::{Context, Result, anyhow};
use serde_json::json;
use shapes_wallet::{BrowserWallet, Client, Signer, Submitted, WalletFailure};
use shapes_web::{SigningError, SigningPage};
use std::{
    io::{self, Write},
    rc::Rc,
    time::Duration,
};

#[derive(Debug, clap::Args)]
pub(super) struct BrowserFlags {
    /// Sign in your browser's wallet, which also reaches hardware wallets and Safe
    #[arg(id = "browser", long, conflicts_with = "unlocked")]
    pub(super) is_on: bool,

    /// The port of the page that leads to that wallet; 0 takes any free one
    #[arg(long, default_value_t = 9545, value_name = "PORT")]
    browser_port: u16,

    /// Print the page's link, and do not open it
    #[arg(long)]
    browser_disable_open: bool,
}

struct PageWallet {
    page: Rc<SigningPage>,
    timeout: Duration,
}

impl BrowserFlags {
    /// Opens the page, and waits until the wallet has named its account.
    pub(super) fn connect(
        &self,
        client: &Client,
        from: Option<Address>,
        timeout: Duration,
    ) -> Result<(Signer, Rc<SigningPage>)> {
        let port = self.browser_port;
        let page = SigningPage::open(port, client.chain_id).map_err(|error| {
            anyhow!("cannot serve the wallet's page on port {port}: {error}; give another --browser-port")
        })?;
        writeln!(io::stderr(), "Connect your wallet at {}", page.url()).context("cannot print the page's link")?;
        if !self.browser_disable_open && open::that_detached(page.url()).is_err() {
            tracing::info!("no browser could be started, so open that link yourself");
        }
        let address = page.account(from, timeout)?;
        let page = Rc::new(page);
        let wallet = Box::new(PageWallet { page: Rc::clone(&page), timeout });
        Ok((Signer::Browser { address, is_contract: client.is_contract(address)?, wallet }, page))
    }
}

impl BrowserWallet for PageWallet {
    fn send(&self, transaction: &TransactionRequest, description: &str) -> Result<Submitted, WalletFailure> {
        tracing::info!("waiting for your wallet to {description}");
        match self.page.send(&json!(transaction), description, self.timeout) {
            Ok(submitted) => Ok(Submitted { hash: submitted.hash, nonce: submitted.nonce }),
            Err(error @ SigningError::Unanswered(_)) => Err(WalletFailure::Unanswered(error.to_string())),
            Err(error) => Err(WalletFailure::NotSent(error.to_string())),
        }
    }
}
