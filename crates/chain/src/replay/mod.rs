//! Runs files of recorded calls, and compares the answers with the recorded ones.

mod difference;
mod error;
mod format;
mod lines;
mod sandbox;

pub use error::{ReplayError, ReplayFault};
pub use format::{Outcome, Setup, Step};
pub use sandbox::Sandbox;

use alloy_primitives::Bytes;
use lines::Lines;
use serde::Deserialize;
use std::io::BufRead;

/// One line of a file, after it has run.
#[derive(Debug)]
pub struct Replayed {
    /// The line's number, from 1.
    pub line: usize,
    /// The line's note, safe to print.
    pub note: String,
    /// What happened.
    pub actual: Outcome,
    expected: Option<serde_json::Value>,
    calldata: Bytes,
}

impl Replayed {
    /// Each way in which the outcome differs from the line's `expect`, in words.
    pub fn differences(&self) -> Result<Vec<String>, ReplayError> {
        let error = |fault| ReplayError { line: self.line, fault };
        let expected = self.expected.as_ref().ok_or_else(|| error(ReplayFault::NoExpectation))?;
        let expected = Outcome::deserialize(expected).map_err(|cause| error(ReplayFault::InvalidExpectation(cause)))?;
        Ok(difference::between(&expected, &self.actual, &self.calldata))
    }
}

/// A file being replayed: an iterator over its lines, the set-up first.
pub struct Replay {
    lines: Lines,
    sandbox: Option<Sandbox>,
}

impl Replay {
    /// Starts on a file's bytes, which may be gzipped.
    pub fn new(input: impl BufRead + 'static) -> Self {
        Self { lines: Lines::new(input), sandbox: None }
    }

    fn run_next_line(&mut self) -> Result<Option<Replayed>, ReplayFault> {
        let Some(sandbox) = &mut self.sandbox else { return self.run_setup().map(Some) };
        let Some(step) = self.lines.next::<Step>()? else { return Ok(None) };
        let actual = sandbox.run(&step)?;
        let note = printable(step.note.as_deref().unwrap_or_default());
        Ok(Some(Replayed { line: self.lines.number(), note, actual, expected: step.expect, calldata: step.data }))
    }

    fn run_setup(&mut self) -> Result<Replayed, ReplayFault> {
        let first_line = self.lines.next()?.ok_or(ReplayFault::Empty)?;
        let setup = Setup::read(first_line)?;
        let (sandbox, actual) = Sandbox::new(&setup)?;
        self.sandbox = Some(sandbox);
        let line = self.lines.number();
        Ok(Replayed { line, note: "deployment".into(), actual, expected: setup.expect, calldata: Bytes::new() })
    }
}

impl Iterator for Replay {
    type Item = Result<Replayed, ReplayError>;

    fn next(&mut self) -> Option<Self::Item> {
        let replayed = self.run_next_line();
        replayed.map_err(|fault| ReplayError { line: self.lines.number(), fault }).transpose()
    }
}

/// The start of a text, without the control characters that could drive a terminal.
fn printable(text: &str) -> String {
    text.chars().take(400).map(|character| if character.is_control() { ' ' } else { character }).collect()
}
