//! The note that release 0.1.0 keeps on disk from a payment's first transaction to its report.

use super::Payment;
use crate::{JournalError, Result, Sender};
use alloy_primitives::keccak256;
use serde::Deserialize;
use serde_json::json;
use std::{fs, path::PathBuf, time::SystemTime};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Note {
    /// The payer's nonce when the run began.
    pub(super) first_nonce: u64,
    /// When the note was written, in seconds since 1970.
    #[serde(skip)]
    pub(super) written: u64,
}

impl Sender<'_> {
    fn note_path(&self, payment: &Payment) -> Result<Option<PathBuf>> {
        let ([payee], None) = (&payment.payees[..], &payment.name) else { return Ok(None) };
        let chain = json!([self.client.chain_id, self.client.address, self.client.dev_genesis()?]);
        let name = keccak256(format!("{chain}{:#x}{:#x}{}", self.from, payee.address, payee.units));
        Ok(Some(self.journal.directory().join(format!("payment-{name:x}.json"))).filter(|path| path.is_file()))
    }

    pub(super) fn read_note(&self, payment: &Payment) -> Result<Option<Note>> {
        let Some(path) = self.note_path(payment)? else { return Ok(None) };
        let read = || Ok((fs::read(&path)?, fs::metadata(&path)?.modified()?));
        let (bytes, modified) = read().map_err(|cause| JournalError::Unusable { path: path.clone(), cause })?;
        let written = modified.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs());
        // A note that was cut short was written before anything was sent.
        Ok(serde_json::from_slice(&bytes).ok().map(|note| Note { written, ..note }))
    }

    pub(crate) fn remove_note(&self, payment: &Payment) {
        if let Ok(Some(path)) = self.note_path(payment)
            && let Err(error) = fs::remove_file(&path)
        {
            tracing::warn!("cannot remove {}: {error}", path.display());
        }
    }
}
