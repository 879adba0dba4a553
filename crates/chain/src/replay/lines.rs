//! JSON Lines as editors and shells save them.

use super::ReplayFault;
use flate2::bufread::MultiGzDecoder;
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read};

/// A compose of 10,000 Shapes, with its logs, is a line of about 10 MB.
pub(super) const LONGEST_LINE: u64 = 128 << 20;

pub(super) struct Lines {
    input: Box<dyn BufRead>,
    number: usize,
}

impl Lines {
    pub(super) fn new(mut input: impl BufRead + 'static) -> Self {
        // A failure to read shows again, with its cause, at the first line.
        let gzipped = input.fill_buf().is_ok_and(|start| start.starts_with(&[0x1f, 0x8b]));
        let input: Box<dyn BufRead> =
            if gzipped { Box::new(BufReader::new(MultiGzDecoder::new(input))) } else { Box::new(input) };
        Self { input, number: 0 }
    }

    pub(super) fn number(&self) -> usize {
        self.number
    }

    /// The next line that is not blank.
    pub(super) fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, ReplayFault> {
        let mut line = Vec::new();
        loop {
            line.clear();
            self.number += 1;
            let length =
                (&mut self.input).take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(ReplayFault::Unreadable)?;
            if length == 0 {
                return Ok(None);
            }
            if length as u64 == LONGEST_LINE {
                return Err(ReplayFault::LineTooLong);
            }
            if line.starts_with(&[0xff, 0xfe]) || line.starts_with(&[0xfe, 0xff]) {
                return Err(ReplayFault::Utf16);
            }
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !text.is_empty() {
                return serde_json::from_slice(text).map(Some).map_err(ReplayFault::InvalidLine);
            }
        }
    }
}
