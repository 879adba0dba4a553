//! Runs files of recorded calls, and compares the answers with the recorded ones.

mod difference;
mod format;
mod lines;
mod sandbox;

pub use format::{Outcome, Setup, Step};
pub use sandbox::Sandbox;

use lines::Lines;
use std::io::BufRead;

/// Why a file cannot be run. A call that fails is an ordinary [`Outcome`], not this.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReplayError {
    line: usize,
    cause: String,
}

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
    calldata: alloy_primitives::Bytes,
}

impl Replayed {
    /// Each way in which the outcome differs from the line's `expect`, in words.
    pub fn differences(&self) -> Result<Vec<String>, ReplayError> {
        let error = |cause| ReplayError { line: self.line, cause };
        let expected =
            self.expected.as_ref().ok_or_else(|| error("no `expect` to compare with; use --print".into()))?;
        let expected =
            serde::Deserialize::deserialize(expected).map_err(|cause| error(format!("in `expect`: {cause}")))?;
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

    fn advance(&mut self) -> Result<Option<Replayed>, String> {
        let (note, actual, expected, calldata) = match &mut self.sandbox {
            None => {
                let setup = Setup::read(self.lines.next()?.ok_or("the file is empty")?)?;
                let (sandbox, outcome) = Sandbox::new(&setup)?;
                self.sandbox = Some(sandbox);
                ("deployment".into(), outcome, setup.expect, Default::default())
            }
            Some(sandbox) => {
                let Some(step) = self.lines.next::<Step>()? else { return Ok(None) };
                let outcome = sandbox.run(&step)?;
                (printable(step.note.as_deref().unwrap_or_default()), outcome, step.expect, step.data)
            }
        };
        Ok(Some(Replayed { line: self.lines.number(), note, actual, expected, calldata }))
    }
}

impl Iterator for Replay {
    type Item = Result<Replayed, ReplayError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().map_err(|cause| ReplayError { line: self.lines.number(), cause: printable(&cause) }).transpose()
    }
}

fn printable(text: &str) -> String {
    text.chars().take(400).map(|character| if character.is_control() { ' ' } else { character }).collect()
}
