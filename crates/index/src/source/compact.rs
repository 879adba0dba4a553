//! A fast reader for logs in the usual compact form, which is nearly all that a sync downloads.
//!
//! It takes logs out of a reply while that arrives, so a reply is never held whole. The general reader in `wire` gets what
//! remains: the envelope, the last log, and everything from the first unusual log on.

use crate::block::{Log, MAX_BLOCK, MAX_LOG_INDEX};
use alloy_primitives::{FixedBytes, hex};

const OPENINGS: [&[u8]; 3] = [
    br#"{"jsonrpc":"2.0","id":1,"result":["#,
    br#"{"id":1,"jsonrpc":"2.0","result":["#,
    br#"{"jsonrpc":"2.0","result":["#,
];
/// A log that is still arriving is read again with each chunk, so only short ones are tried.
const LONGEST_DATA: usize = 1 << 16;

/// Moves logs from the front of the reply's list into `logs`. What is left is valid exactly if the reply was.
pub(super) fn skim(reply: &mut Vec<u8>, logs: &mut Vec<Log>) {
    let Some(start) = OPENINGS.iter().find(|opening| reply.starts_with(opening)).map(|opening| opening.len()) else {
        return;
    };
    let (mut text, mut end) = (Text(&reply[start..]), start);
    while text.log(logs.push_mut(Log::default())).is_some() && text.take(b",") && text.0.starts_with(b"{") {
        end = reply.len() - text.0.len();
    }
    logs.pop();
    reply.drain(start..end);
}

struct Text<'a>(&'a [u8]);

impl Text<'_> {
    fn take<const N: usize>(&mut self, literal: &[u8; N]) -> bool {
        self.0.split_first_chunk().filter(|(start, _)| *start == literal).map(|(_, rest)| self.0 = rest).is_some()
    }

    fn expect<const N: usize>(&mut self, literal: &[u8; N]) -> Option<()> {
        self.take(literal).then_some(())
    }

    /// Items parted by commas, and the bracket after them.
    fn each_until(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.take(&[close]) {
            return Some(());
        }
        loop {
            item(self)?;
            if !self.take(b",") {
                return self.expect(&[close]);
            }
        }
    }

    fn fixed<const N: usize>(&mut self) -> Option<FixedBytes<N>> {
        self.expect(b"\"0x")?;
        let (digits, rest) = self.0.split_at_checked(2 * N)?;
        self.0 = rest.strip_prefix(b"\"")?;
        hex::decode_to_array(digits).ok().map(FixedBytes)
    }

    fn bytes(&mut self) -> Option<Vec<u8>> {
        self.expect(b"\"")?;
        // An event's data is whole words, so only the ends of words need a look.
        let end = (2..self.0.len().min(LONGEST_DATA)).step_by(64).find(|at| self.0[*at] == b'"')?;
        let bytes = hex::decode(&self.0[..end]).ok();
        self.0 = &self.0[end + 1..];
        bytes
    }

    fn quantity(&mut self, most: u64) -> Option<u64> {
        self.expect(b"\"0x")?;
        let mut number = 0;
        for (at, byte) in self.0.iter().take(17).enumerate() {
            let digit = match byte {
                b'0'..=b'9' => byte - b'0',
                b'a'..=b'f' => byte - b'a' + 10,
                b'"' if at > 0 && number <= most => {
                    self.0 = &self.0[at + 1..];
                    return Some(number);
                }
                _ => break,
            };
            number = number << 4 | u64::from(digit);
        }
        None
    }

    fn log(&mut self, log: &mut Log) -> Option<()> {
        const REQUIRED: u16 = 0x7f;
        let mut seen = 0;
        self.expect(b"{")?;
        self.each_until(b'}', |text| {
            let field = 1 << text.field(log)?;
            (seen & field == 0).then(|| seen |= field)
        })?;
        (seen & REQUIRED == REQUIRED).then_some(())
    }

    /// Gives the field's number. The first seven are required.
    fn field(&mut self, log: &mut Log) -> Option<u8> {
        Some(if self.take(b"\"address\":") {
            log.address.0 = self.fixed()?;
            0
        } else if self.take(b"\"topics\":[") {
            self.each_until(b']', |text| log.topics.push(text.fixed()?))?;
            1
        } else if self.take(b"\"data\":") {
            log.data = Some(self.bytes()?);
            2
        } else if self.take(b"\"blockNumber\":") {
            log.block_number = self.quantity(MAX_BLOCK)?;
            3
        } else if self.take(b"\"blockHash\":") {
            log.block_hash = self.fixed()?;
            4
        } else if self.take(b"\"transactionHash\":") {
            log.tx_hash = self.fixed()?;
            5
        } else if self.take(b"\"logIndex\":") {
            log.index = self.quantity(MAX_LOG_INDEX)?.try_into().ok()?;
            6
        } else if self.take(b"\"blockTimestamp\":") {
            log.timestamp = Some(self.quantity(u64::MAX)?).filter(|time| *time > 0);
            7
        } else if self.take(b"\"transactionIndex\":") {
            self.quantity(u64::MAX)?;
            8
        } else {
            self.expect(b"\"removed\":false")?;
            9
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::wire::{Reply, WireLog};
    use serde_json::json;

    fn general(body: &[u8]) -> Option<Vec<Log>> {
        let logs = serde_json::from_slice::<Reply<Vec<WireLog>>>(body).ok()?.result?;
        Some(logs.into_iter().filter_map(WireLog::into_log).collect())
    }

    #[test]
    fn whatever_it_reads_the_general_reader_reads_alike() {
        let word = |byte: &str| format!("0x{}", byte.repeat(32));
        let log = |topics: usize, data: &str| {
            json!({
                "address": &word("aB")[..42], "topics": vec![word("01"); topics], "data": data, "blockNumber": "0x18b2ee1",
                "blockHash": word("02"), "transactionHash": word("03"), "logIndex": "0x0", "transactionIndex": "0x1",
                "blockTimestamp": "0x6b49d200", "removed": false,
            })
        };
        let logs = [log(4, "0x"), log(0, &word("04")), log(1, "0x")];
        let body = json!({ "jsonrpc": "2.0", "id": 1, "result": logs }).to_string().into_bytes();
        let in_chunks = |body: &[u8], size: usize| {
            let (mut rest, mut logs) = (Vec::new(), Vec::new());
            for chunk in body.chunks(size) {
                rest.extend(chunk);
                skim(&mut rest, &mut logs);
            }
            (logs.len(), general(&rest).map(|rest| [logs, rest].concat()))
        };
        for size in 1..=body.len() {
            assert_eq!(in_chunks(&body, size), (2, general(&body)));
        }
        for at in 0..body.len() {
            for replacement in ["", "0", "00", "f", "x", "\"", "\\", ",", " ", "]", "}", "0x"] {
                let changed = [&body[..at], replacement.as_bytes(), &body[at + 1..]].concat();
                assert_eq!(in_chunks(&changed, 500).1, general(&changed), "{}", String::from_utf8_lossy(&changed));
            }
            assert_eq!(in_chunks(&body[..at], 500).1, None);
        }
    }
}
