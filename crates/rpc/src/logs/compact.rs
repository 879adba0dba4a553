//! A fast parser for logs in the usual compact form, which is nearly all that a sync downloads.
//!
//! Logs are taken out of a reply while it arrives, so a reply is never held whole. The general parser in `wire` gets
//! what remains: the envelope, the last log, and everything from the first unusual log on.
//!
//! It is worth having only while a sync is a tenth faster with it than with serde_json alone. docs/figures.md has the
//! measurement.

use super::{
    Log, MAX_BLOCK, MAX_LOG_INDEX,
    wire::{self, LogList},
};
use crate::transport::{BodyReader, Reply};
use alloy_primitives::{FixedBytes, hex};

const OPENINGS: [&[u8]; 3] = [
    br#"{"jsonrpc":"2.0","id":1,"result":["#,
    br#"{"id":1,"jsonrpc":"2.0","result":["#,
    br#"{"jsonrpc":"2.0","result":["#,
];
/// A log that is still arriving is read again with each chunk, so only short ones are tried.
const LONGEST_DATA: usize = 1 << 16;
/// Enough for most logs. The replies in tests are short, and must pass it too.
const COPIED_HEAD: usize = if cfg!(test) { 300 } else { 4_096 };
/// Most logs take a little more JSON than this.
const BYTES_PER_LOG: usize = 560;

/// Parses what remains of a reply to `eth_getLogs`, and gives all of the reply's logs.
pub(super) fn parse_logs(body: CompactBody) -> serde_json::Result<Reply<LogList>> {
    let CompactBody { mut logs, remainder } = body;
    let mut reply = wire::parse_logs(remainder)?;
    if let Some(LogList(last_logs)) = &mut reply.result {
        logs.append(last_logs);
        reply.result = Some(LogList(logs));
    }
    Ok(reply)
}

/// A reply from whose list the leading logs have been taken.
pub(super) struct CompactBody {
    logs: Vec<Log>,
    /// The reply without those logs. It is valid exactly if the whole reply is.
    remainder: Vec<u8>,
}

impl BodyReader for CompactBody {
    fn for_length(length: usize) -> Self {
        Self { logs: Vec::with_capacity(length / BYTES_PER_LOG), remainder: Vec::new() }
    }

    /// Only the start of a chunk is copied, to complete the log that the last one cut. The rest is read where it lies.
    fn receive(&mut self, chunk: &[u8]) {
        let (head, tail) = chunk.split_at(chunk.len().min(COPIED_HEAD));
        match self.append(head).filter(|unread| *unread <= head.len()) {
            Some(unread) => {
                self.remainder.truncate(self.remainder.len() - unread);
                let rest = take_logs(&chunk[head.len() - unread..], &mut self.logs);
                self.remainder.extend_from_slice(rest);
            }
            None => {
                self.append(tail);
            }
        }
    }
}

impl CompactBody {
    /// Adds text and takes the logs that it completes. If the list has begun, this gives how much of it is unread.
    fn append(&mut self, text: &[u8]) -> Option<usize> {
        self.remainder.extend_from_slice(text);
        let start = OPENINGS.iter().find(|opening| self.remainder.starts_with(opening))?.len();
        let unread = take_logs(&self.remainder[start..], &mut self.logs).len();
        self.remainder.drain(start..self.remainder.len() - unread);
        Some(unread)
    }
}

/// Takes the logs with which the text begins, and gives the rest.
fn take_logs<'a>(mut text: &'a [u8], logs: &mut Vec<Log>) -> &'a [u8] {
    loop {
        let mut parser = Parser { rest: text };
        // Each log is parsed in its final place, which spares a copy.
        if parser.log_before_another(logs.push_mut(Log::default())).is_none() {
            logs.pop();
            return text;
        }
        text = parser.rest;
    }
}

#[derive(Clone, Copy)]
enum Field {
    Address,
    Topics,
    Data,
    BlockNumber,
    BlockHash,
    TransactionHash,
    LogIndex,
    // The fields from here on are optional.
    BlockTimestamp,
    TransactionIndex,
    Removed,
}

impl Field {
    const REQUIRED_BITS: u16 = Self::BlockTimestamp.bit() - 1;

    const fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// Each method consumes what it reads, and gives `None` for text that is unusual or incomplete.
struct Parser<'a> {
    rest: &'a [u8],
}

impl Parser<'_> {
    /// Consumes `literal` if it comes next.
    fn take<const N: usize>(&mut self, literal: &[u8; N]) -> bool {
        match self.rest.split_first_chunk() {
            Some((start, rest)) if start == literal => {
                self.rest = rest;
                true
            }
            _ => false,
        }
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

    fn fixed_hex<const N: usize>(&mut self) -> Option<FixedBytes<N>> {
        self.expect(b"\"0x")?;
        let (digits, rest) = self.rest.split_at_checked(2 * N)?;
        self.rest = rest.strip_prefix(b"\"")?;
        hex::decode_to_array(digits).ok().map(FixedBytes)
    }

    fn data(&mut self) -> Option<Vec<u8>> {
        self.expect(b"\"")?;
        // An event's data is whole words, so only the ends of words need a look.
        let end = (2..self.rest.len().min(LONGEST_DATA)).step_by(64).find(|at| self.rest[*at] == b'"')?;
        let bytes = hex::decode(&self.rest[..end]).ok();
        self.rest = &self.rest[end + 1..];
        bytes
    }

    fn quantity(&mut self, most: u64) -> Option<u64> {
        self.expect(b"\"0x")?;
        let mut number = 0;
        for (at, byte) in self.rest.iter().take(17).enumerate() {
            let digit = match byte {
                b'0'..=b'9' => byte - b'0',
                b'a'..=b'f' => byte - b'a' + 10,
                b'"' if at > 0 && number <= most => {
                    self.rest = &self.rest[at + 1..];
                    return Some(number);
                }
                _ => break,
            };
            number = number << 4 | u64::from(digit);
        }
        None
    }

    /// A log and its comma, provided that another log follows. Otherwise taking them out could mend a broken list.
    fn log_before_another(&mut self, log: &mut Log) -> Option<()> {
        self.log(log)?;
        self.expect(b",")?;
        self.rest.starts_with(b"{").then_some(())
    }

    fn log(&mut self, log: &mut Log) -> Option<()> {
        let mut seen = 0;
        self.expect(b"{")?;
        self.each_until(b'}', |parser| {
            let bit = parser.field(log)?.bit();
            if seen & bit != 0 {
                return None;
            }
            seen |= bit;
            Some(())
        })?;
        (seen & Field::REQUIRED_BITS == Field::REQUIRED_BITS).then_some(())
    }

    fn field(&mut self, log: &mut Log) -> Option<Field> {
        if self.take(b"\"address\":") {
            log.address.0 = self.fixed_hex()?;
            Some(Field::Address)
        } else if self.take(b"\"topics\":[") {
            self.each_until(b']', |parser| log.topics.push(parser.fixed_hex()?))?;
            Some(Field::Topics)
        } else if self.take(b"\"data\":") {
            log.data = Some(self.data()?);
            Some(Field::Data)
        } else if self.take(b"\"blockNumber\":") {
            log.block_number = self.quantity(MAX_BLOCK)?;
            Some(Field::BlockNumber)
        } else if self.take(b"\"blockHash\":") {
            log.block_hash = self.fixed_hex()?;
            Some(Field::BlockHash)
        } else if self.take(b"\"transactionHash\":") {
            log.tx_hash = self.fixed_hex()?;
            Some(Field::TransactionHash)
        } else if self.take(b"\"logIndex\":") {
            log.index = self.quantity(MAX_LOG_INDEX)?.try_into().ok()?;
            Some(Field::LogIndex)
        } else if self.take(b"\"blockTimestamp\":") {
            let time = self.quantity(u64::MAX)?;
            log.timestamp = (time > 0).then_some(time);
            Some(Field::BlockTimestamp)
        } else if self.take(b"\"transactionIndex\":") {
            self.quantity(u64::MAX)?;
            Some(Field::TransactionIndex)
        } else {
            self.expect(b"\"removed\":false")?;
            Some(Field::Removed)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::{Address, B256};
    use proptest::{collection::vec, prelude::*};
    use serde_json::{Value as Json, json};

    fn logs_of(reply: serde_json::Result<Reply<LogList>>) -> Option<Vec<Log>> {
        Some(reply.ok()?.result?.0)
    }

    fn general(text: &[u8]) -> Option<Vec<Log>> {
        logs_of(wire::parse_logs(text.to_vec()))
    }

    fn receive(text: &[u8], chunk_size: usize) -> CompactBody {
        let mut body = CompactBody::for_length(text.len());
        for chunk in text.chunks(chunk_size) {
            body.receive(chunk);
        }
        body
    }

    fn compact(text: &[u8], chunk_size: usize) -> Option<Vec<Log>> {
        logs_of(parse_logs(receive(text, chunk_size)))
    }

    fn reply(logs: &[Json]) -> Vec<u8> {
        json!({ "jsonrpc": "2.0", "id": 1, "result": logs }).to_string().into_bytes()
    }

    fn reply_of_three_logs() -> Vec<u8> {
        let word = |byte: &str| format!("0x{}", byte.repeat(32));
        let log = |topics: usize, data: &str| {
            json!({
                "address": &word("aB")[..42], "topics": vec![word("01"); topics], "data": data,
                "blockNumber": "0x18b2ee1", "blockHash": word("02"), "transactionHash": word("03"), "logIndex": "0x0",
                "transactionIndex": "0x1", "blockTimestamp": "0x6b49d200", "removed": false,
            })
        };
        reply(&[log(4, "0x"), log(0, &word("04")), log(1, "0x")])
    }

    #[test]
    fn all_but_the_last_log_are_taken_however_the_reply_is_chunked() {
        let text = reply_of_three_logs();
        for chunk_size in 1..=text.len() {
            let body = receive(&text, chunk_size);
            assert_eq!(body.logs.len(), 2);
            assert_eq!(logs_of(parse_logs(body)), general(&text));
        }
    }

    #[test]
    fn a_reply_with_any_byte_changed_is_read_as_the_general_parser_reads_it() {
        let text = reply_of_three_logs();
        for at in 0..text.len() {
            for replacement in ["", "0", "00", "f", "x", "\"", "\\", ",", " ", "]", "}", "0x"] {
                let changed = [&text[..at], replacement.as_bytes(), &text[at + 1..]].concat();
                assert_eq!(compact(&changed, 500), general(&changed), "{}", String::from_utf8_lossy(&changed));
            }
        }
    }

    #[test]
    fn a_reply_cut_anywhere_is_refused() {
        let text = reply_of_three_logs();
        for at in 0..text.len() {
            assert_eq!(compact(&text[..at], 500), None);
        }
    }

    prop_compose! {
        /// Mostly usual logs, and some that are removed, have data of odd length, or are out of bounds.
        fn any_log()(
            byte: u8,
            topics in prop_oneof![20 => 0..=4usize, 1 => Just(5)],
            data_bytes in prop_oneof![10 => (0..4usize).prop_map(|words| 32 * words), 1 => 0..100usize],
            block in prop_oneof![20 => 0..=MAX_BLOCK, 1 => Just(MAX_BLOCK + 1)],
            index in prop_oneof![20 => 0..=MAX_LOG_INDEX, 1 => Just(MAX_LOG_INDEX + 1)],
            time in prop_oneof![Just(0), any::<u64>()],
            removed in prop::bool::weighted(0.05),
        ) -> Json {
            json!({
                "address": Address::repeat_byte(byte), "topics": vec![B256::with_last_byte(byte); topics],
                "data": hex::encode_prefixed(vec![byte; data_bytes]), "blockNumber": format!("{block:#x}"),
                "blockHash": B256::repeat_byte(byte), "transactionHash": B256::repeat_byte(!byte),
                "logIndex": format!("{index:#x}"), "blockTimestamp": format!("{time:#x}"), "removed": removed,
            })
        }
    }

    proptest! {
        #![proptest_config(crate::property_config(256))]

        #[test]
        fn any_logs_are_read_as_the_general_parser_reads_them(
            logs in vec(any_log(), 0..6),
            chunk_size in 1..2_000usize,
        ) {
            let text = reply(&logs);
            prop_assert_eq!(compact(&text, chunk_size), general(&text));
        }
    }
}
