//! The chain on disk: a file of JSON lines that only grows. `docs/storage.md` describes it.

use super::{Chain, Mined, chain::PERMANENT_BLOCKS};
use crate::{RpcError, engine::Write};
use alloy_consensus::{Header, ReceiptEnvelope, TxEnvelope, transaction::Recovered};
use alloy_eips::{Decodable2718, Encodable2718};
use alloy_primitives::{Address, Bytes, Sealable, U256};
use alloy_rlp::Decodable;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shapes_protocol::Ladder;
use std::{
    borrow::Cow,
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, Seek, Write as _},
    path::{Path, PathBuf},
};

const FORMAT: &str = "shapes-chain";
const VERSION: u64 = 1;

/// Why a stored chain cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct StateError {
    path: PathBuf,
    cause: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Entry<'a> {
    /// The header in RLP; each transaction's sender, and its and its receipt's EIP-2718 bytes.
    Block {
        header: Bytes,
        transactions: Vec<(Address, Bytes, Bytes)>,
        writes: Cow<'a, [Write]>,
    },
    Writes(Cow<'a, [Write]>),
    Rewind {
        blocks: usize,
        version: usize,
    },
}

pub(super) struct Journal {
    path: PathBuf,
    /// Holds the lock.
    _lock: File,
    /// `None` until a new chain is first stored.
    file: Option<File>,
    /// The end of the last whole line.
    length: u64,
}

impl Journal {
    pub(super) fn open(directory: &Path) -> Result<Self, StateError> {
        let error = |cause: String| StateError { path: directory.into(), cause };
        let unusable = |cause: io::Error| error(format!("cannot keep a chain here ({cause}); give another --state"));
        fs::create_dir_all(directory).map_err(unusable)?;
        let lock = File::options().create(true).append(true).open(directory.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => {
                error("another node is using it; stop that one, or give another --state".into())
            }
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let path = directory.join("chain.jsonl");
        let file = match File::options().read(true).append(true).open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            file => Some(file.map_err(unusable)?),
        };
        Ok(Self { path, _lock: lock, file, length: 0 })
    }

    fn error(&self, cause: impl ToString) -> StateError {
        StateError { path: self.path.clone(), cause: cause.to_string() }
    }

    /// The stored chain's ladder, if there is a stored chain.
    pub(super) fn ladder(&self, wanted: Option<Ladder>) -> Result<Option<Ladder>, StateError> {
        let Some(file) = &self.file else { return Ok(None) };
        let first = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter::<Value>().next();
        let first = first.and_then(Result::ok).filter(|first| first["format"] == FORMAT);
        let first = first.ok_or_else(|| self.error("not a stored chain; give another --state"))?;
        if first["version"] != VERSION {
            let found = &first["version"];
            return Err(
                self.error(format!("its format is {found}, and this version reads format {VERSION}; upgrade shapes"))
            );
        }
        match U256::deserialize(&first["unitWei"]).ok().and_then(Ladder::new) {
            Some(ladder) if wanted.is_none_or(|wanted| wanted == ladder) => Ok(Some(ladder)),
            _ => Err(self.error("the stored chain has another ladder; leave out --ladder, or give another --state")),
        }
    }

    pub(super) fn block(&mut self, block: &Mined, writes: &[Write]) -> Result<(), StateError> {
        let transactions = (block.transactions.iter().zip(&block.receipts))
            .map(|(sent, receipt)| (sent.signer(), sent.encoded_2718().into(), receipt.encoded_2718().into()));
        let header = alloy_rlp::encode(block.header.inner()).into();
        self.add(&Entry::Block { header, transactions: transactions.collect(), writes: writes.into() })
    }

    pub(super) fn writes(&mut self, writes: &[Write]) -> Result<(), StateError> {
        self.add(&Entry::Writes(writes.into()))
    }

    pub(super) fn rewind(&mut self, blocks: usize, version: usize) -> Result<(), StateError> {
        self.add(&Entry::Rewind { blocks, version })
    }

    fn add(&mut self, entry: &impl Serialize) -> Result<(), StateError> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut line = serde_json::to_vec(entry).expect("an entry is JSON");
        line.push(b'\n');
        // Whatever a failed write left is cut off first.
        let outcome = file.set_len(self.length).and_then(|()| file.write_all(&line));
        outcome.map_err(|cause| self.error(format!("cannot write: {cause}")))?;
        self.length += line.len() as u64;
        Ok(())
    }
}

impl Chain {
    pub(super) fn record(
        &mut self,
        write: impl FnOnce(&mut Journal) -> Result<(), StateError>,
    ) -> Result<(), RpcError> {
        Ok(self.journal.as_mut().map_or(Ok(()), write)?)
    }

    /// Stores a new chain as it stands, whole or not at all. From then on every change is stored.
    pub(super) fn begin_journal(&mut self) -> Result<(), StateError> {
        self.is_new = false;
        let Some(journal) = &mut self.journal else { return Ok(()) };
        let draft = journal.path.with_extension("new");
        let file = File::options().create(true).append(true).open(&draft);
        journal.file = Some(file.map_err(|cause| journal.error(cause))?);
        let unit = self.environment.deployment.ladder.unit();
        journal.add(&json!({ "format": FORMAT, "version": VERSION, "unitWei": unit.to_string() }))?;
        let writes = self.world.writes_since(0);
        journal.writes(&writes[..self.blocks[0].base_version])?;
        let ends = self.blocks.iter().skip(1).map(|next| next.base_version).chain([writes.len()]);
        for (block, end) in self.blocks.iter().zip(ends) {
            journal.block(block, &writes[block.base_version..end])?;
        }
        let synced = journal.file.as_ref().map_or(Ok(()), File::sync_all);
        synced.and_then(|()| fs::rename(draft, &journal.path)).map_err(|cause| journal.error(cause))
    }

    pub(super) fn restore(&mut self, journal: &mut Journal) -> Result<(), StateError> {
        let Some(mut file) = journal.file.as_ref() else { return Ok(()) };
        file.rewind().map_err(|cause| journal.error(cause))?;
        let (mut reader, mut line, mut length) = (BufReader::new(file), Vec::new(), 0);
        let damaged =
            |at: usize| journal.error(format!("line {at} is damaged; restore a copy, or give another --state"));
        for number in 1.. {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(|cause| journal.error(cause))?;
            // A line without its end was cut by a kill, and so was never acknowledged.
            if !line.ends_with(b"\n") {
                if self.blocks.len() < PERMANENT_BLOCKS {
                    return Err(damaged(number));
                }
                break;
            }
            if number > 1 && !line.trim_ascii().is_empty() {
                serde_json::from_slice(&line).ok().and_then(|entry| self.redo(entry)).ok_or_else(|| damaged(number))?;
            }
            length += line.len() as u64;
        }
        (journal.length, self.is_new) = (length, false);
        self.clock.advance(0, self.head().header.timestamp);
        Ok(())
    }

    fn redo(&mut self, entry: Entry<'_>) -> Option<()> {
        match entry {
            Entry::Writes(writes) => writes.into_owned().into_iter().for_each(|write| self.world.write(write)),
            Entry::Rewind { blocks, version } => {
                let oldest = self.blocks.get(blocks.checked_sub(1)?)?.base_version;
                (oldest..=self.world.version()).contains(&version).then_some(())?;
                self.rewind(blocks, version).ok()?;
            }
            Entry::Block { header, transactions: stored, writes } => {
                let header = Header::decode(&mut &header[..]).ok()?.seal_slow();
                let parent = self.blocks.last().map(|parent| parent.hash()).unwrap_or_default();
                (header.parent_hash == parent && header.number == self.blocks.len() as u64).then_some(())?;
                let (mut transactions, mut receipts) = (Vec::new(), Vec::new());
                for (sender, transaction, receipt) in stored {
                    transactions
                        .push(Recovered::new_unchecked(TxEnvelope::decode_2718_exact(&transaction).ok()?, sender));
                    receipts.push(ReceiptEnvelope::decode_2718_exact(&receipt).ok()?);
                }
                self.append(Mined { header, transactions, receipts, base_version: self.world.version() });
                self.redo(Entry::Writes(writes))?;
            }
        }
        Some(())
    }
}
