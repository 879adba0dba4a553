//! Never paying twice. A payment is several transfers, and any of them can be the last before an interruption.
//!
//! Each transfer ends its calldata with a mark, which the contract ignores: the payment's total, and what is still owed.
//! So the chain itself shows an unfinished payment. It cannot show that a finished one was never reported to whoever asked
//! for it, so a note on disk covers the time from the first transaction to the report.

use crate::{Client, Result};
use alloy_primitives::{Address, Bytes, U64, keccak256};
use alloy_sol_types::SolEvent;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shapes_plan::DEV_CHAIN_ID;
use shapes_protocol::abi::IShapes::Transfer;
use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// The last byte is the format's version.
const MARK: &[u8; 8] = b"shapes\x00\x01";
const NOTE_VERSION: u32 = 1;

/// How far a payment has got, in units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PaymentProgress {
    /// The whole payment.
    pub total: u64,
    /// What is not yet transferred.
    pub owed: u64,
}

impl PaymentProgress {
    /// The progress after a transfer of so many units.
    pub(crate) fn after_transfer(self, units: u64) -> Self {
        Self { owed: self.owed.saturating_sub(units), ..self }
    }

    /// The bytes that end the calldata of the transfer that leads to this progress.
    pub(crate) fn mark(self) -> Vec<u8> {
        [self.total.to_be_bytes(), self.owed.to_be_bytes(), *MARK].concat()
    }

    fn from_mark(calldata: &[u8]) -> Option<Self> {
        let (rest, owed) = calldata.strip_suffix(MARK)?.split_last_chunk()?;
        let progress = Self { total: u64::from_be_bytes(*rest.last_chunk()?), owed: u64::from_be_bytes(*owed) };
        (progress.owed < progress.total).then_some(progress)
    }
}

/// What is kept on disk while a payment is under way.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Note {
    version: u32,
    /// The payer's nonce when the run began.
    first_nonce: u64,
}

/// One amount from one account to another.
pub struct Payment {
    from: Address,
    to: Address,
    total: u64,
    note_path: Option<PathBuf>,
}

impl Payment {
    /// Notes are kept in `directory`, if there is one.
    pub fn new(client: &Client, from: Address, to: Address, total: u64, directory: Option<&Path>) -> Self {
        // Dev chains share an id and addresses, but not their first block.
        let genesis =
            client.request::<serde_json::Value>("eth_getBlockByNumber", json!(["0x0", false])).unwrap_or_default();
        let chain = json!([
            client.chain_id,
            client.address,
            genesis["hash"].as_str().filter(|_| client.chain_id == DEV_CHAIN_ID)
        ]);
        let name = keccak256(format!("{chain}{from:#x}{to:#x}{total}"));
        Self { from, to, total, note_path: directory.map(|directory| directory.join(format!("payment-{name:x}.json"))) }
    }

    /// Where an earlier run of this payment stopped, if it did. Nothing is owed if it ended without saying so.
    pub fn interrupted(&self, client: &Client) -> Result<Option<PaymentProgress>> {
        #[derive(Deserialize)]
        struct Transaction {
            from: Address,
            nonce: U64,
            input: Bytes,
        }
        let logs =
            client.logs(&[Some(Transfer::SIGNATURE_HASH), Some(self.from.into_word()), Some(self.to.into_word())])?;
        for log in logs.iter().rev() {
            let sent: Transaction = client.request("eth_getTransactionByHash", json!([log.tx_hash]))?;
            let Some(progress) = PaymentProgress::from_mark(&sent.input)
                .filter(|progress| sent.from == self.from && progress.total == self.total)
            else {
                continue;
            };
            let is_unreported = self.read_note().is_some_and(|note| note.first_nonce <= sent.nonce.to());
            return Ok((progress.owed > 0 || is_unreported).then_some(progress));
        }
        Ok(None)
    }

    fn read_note(&self) -> Option<Note> {
        serde_json::from_slice(&fs::read(self.note_path.as_ref()?).ok()?).ok()
    }

    /// Notes that a run is under way, before its first transaction.
    pub fn begin(&self, first_nonce: u64) {
        let Some(path) = &self.note_path else { return };
        let note = json!(Note { version: NOTE_VERSION, first_nonce }).to_string();
        if let Err(error) = write_with_parents(path, &note) {
            tracing::warn!(
                "cannot write {}: {error}; if this run is cut off at its very end, look before you repeat it",
                path.display()
            );
        }
    }

    /// Removes the note, once the payment's outcome has been reported.
    pub fn end(&self) {
        if let Some(path) = &self.note_path {
            // There is no note if nothing had to be sent.
            drop(fs::remove_file(path));
        }
    }
}

fn write_with_parents(path: &Path, text: &str) -> io::Result<()> {
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory)?;
    }
    fs::write(path, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mark_keeps_its_released_form() {
        let calldata = [vec![7; 100], PaymentProgress { total: 300, owed: 7 }.after_transfer(5).mark()].concat();
        assert_eq!(alloy_primitives::hex::encode(&calldata[100..]), "000000000000012c00000000000000027368617065730001");
        assert_eq!(PaymentProgress::from_mark(&calldata), Some(PaymentProgress { total: 300, owed: 2 }));
        assert_eq!(PaymentProgress::from_mark(&calldata[..100]), None);
    }
}
