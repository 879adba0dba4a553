//! A page on the loopback interface that hands one command's transactions to the wallet in the user's browser.
//!
//! `request` decides who may ask the wallet, and what silence means. `board` holds what the command and its tabs
//! share, `routes` serves that behind `guard`, and [`SigningPage`] waits on it.

mod board;
mod error;
mod guard;
mod page;
mod request;
mod routes;
mod server;
#[cfg(test)]
mod tests;

pub use error::SigningError;

use alloy_primitives::{Address, B256};
use board::{Board, SharedBoard};
use guard::Guard;
use request::{Answer, Question};
use serde::Deserialize;
use serde_json::Value;
use server::Server;
use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::{Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

/// How often a waiting command looks at the board.
const TICK: Duration = Duration::from_millis(10);
/// How long a command that has ended waits for its tabs to hear of it.
const LAST_WAIT: Duration = Duration::from_millis(400);

/// A transaction that a wallet says it has sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Submitted {
    /// The wallet's hash for it. A Safe gives one that no node knows.
    pub hash: B256,
    /// The nonce that the wallet reports, if it does so within a moment. It may differ from the one asked for.
    pub nonce: Option<u64>,
}

/// The page and its server. Dropping it tells the page that the command has ended.
pub struct SigningPage {
    url: String,
    board: SharedBoard,
    /// The board holds one request, so callers on several threads take turns.
    turn: Mutex<()>,
    _server: Server,
}

impl SigningPage {
    /// Starts serving on 127.0.0.1. Port 0 is any free port.
    pub fn open(port: u16, chain_id: u64) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let guard = Guard::new(listener.local_addr()?)?;
        let url = guard.url();
        let board = SharedBoard::new(Board::default());
        let server = Server::start(listener, routes::router(guard, board.clone(), chain_id))?;
        Ok(Self { url, board, turn: Mutex::new(()), _server: server })
    }

    /// The link to open. Whoever has it can read the requests, and answer in the wallet's place.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Connects the wallet on the right chain, and gives `wanted` if the wallet offers it, or its first account if
    /// none is wanted. It never fails with [`SigningError::Unanswered`], since nothing can have been sent.
    pub fn account(&self, wanted: Option<Address>, timeout: Duration) -> Result<Address, SigningError> {
        match self.ask(Question::Account { wanted }, timeout)? {
            Answer::Account(address) => Ok(address),
            Answer::Submitted(_) => unreachable!("a request for an account takes no hash"),
        }
    }

    /// Asks the wallet, at most once, to send a transaction in the form that `eth_sendTransaction` takes.
    pub fn send(&self, transaction: &Value, description: &str, timeout: Duration) -> Result<Submitted, SigningError> {
        let from = Address::deserialize(&transaction["from"])
            .map_err(|_| SigningError::NotAsked("the transaction names no sender".into()))?;
        let question = Question::Send { from, transaction: transaction.clone(), description: description.into() };
        match self.ask(question, timeout)? {
            Answer::Submitted(submitted) => Ok(submitted),
            Answer::Account(_) => unreachable!("a request to send takes no account"),
        }
    }

    /// Adds a line to the page's list of progress.
    pub fn tell(&self, text: &str) {
        self.board.change(|board| board.tell(text));
    }

    fn ask(&self, question: Question, timeout: Duration) -> Result<Answer, SigningError> {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let started = Instant::now();
        self.board.change(|board| board.offer(question));
        loop {
            let timed_out = started.elapsed() >= timeout;
            if let Some(result) = self.board.change(|board| board.conclude(timed_out, Instant::now())) {
                return result;
            }
            thread::sleep(TICK);
        }
    }
}

impl Drop for SigningPage {
    fn drop(&mut self) {
        self.board.change(Board::end);
        let started = Instant::now();
        while self.board.read(|board| board.has_tabs(Instant::now())) && started.elapsed() < LAST_WAIT {
            thread::sleep(TICK);
        }
    }
}
