//! The chain on disk: a file of JSON lines that only grows. `docs/storage.md` describes it.

use super::{Chain, MinedBlock, chain::PERMANENT_BLOCKS};
use crate::engine::StateWrite;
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
#[error("{}: {fault}", path.display())]
pub struct StateError {
    path: PathBuf,
    /// What is wrong with the directory or its file.
    pub fault: StateFault,
}

/// The kinds of [`StateError`].
#[derive(Debug, thiserror::Error)]
pub enum StateFault {
    /// The directory cannot be made, locked or read.
    #[error("cannot keep a chain here ({0})")]
    Unusable(io::Error),
    /// Another process holds the directory's lock.
    #[error("another node is using it")]
    InUse,
    /// The file is something else.
    #[error("not a stored chain")]
    NotAChain,
    /// The file names this version of the format.
    #[error("its format is {0}, and this version reads format {VERSION}")]
    UnknownVersion(Value),
    /// The file's ladder is not the one asked for.
    #[error("the stored chain has another ladder")]
    OtherLadder,
    /// The line of this number, from 1, cannot be read or does not follow from those before.
    #[error("line {0} is damaged")]
    DamagedLine(usize),
    /// A line cannot be added.
    #[error("cannot write: {0}")]
    Append(io::Error),
    /// Any other failure of the file system.
    #[error("{0}")]
    Io(io::Error),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Entry<'a> {
    /// The header in RLP; each transaction's sender, and its and its receipt's EIP-2718 bytes.
    Block {
        header: Bytes,
        transactions: Vec<(Address, Bytes, Bytes)>,
        writes: Cow<'a, [StateWrite]>,
    },
    Writes(Cow<'a, [StateWrite]>),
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
        let error = |fault| StateError { path: directory.into(), fault };
        let unusable = |cause| error(StateFault::Unusable(cause));
        fs::create_dir_all(directory).map_err(unusable)?;
        let lock = File::options().create(true).append(true).open(directory.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => error(StateFault::InUse),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let path = directory.join("chain.jsonl");
        let file = match File::options().read(true).append(true).open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            file => Some(file.map_err(unusable)?),
        };
        Ok(Self { path, _lock: lock, file, length: 0 })
    }

    fn error(&self, fault: StateFault) -> StateError {
        StateError { path: self.path.clone(), fault }
    }

    fn io_error(&self, cause: io::Error) -> StateError {
        self.error(StateFault::Io(cause))
    }

    /// The stored chain's ladder, if there is a stored chain.
    pub(super) fn ladder(&self, wanted: Option<Ladder>) -> Result<Option<Ladder>, StateError> {
        let Some(file) = &self.file else { return Ok(None) };
        let first = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter::<Value>().next();
        let first = first.and_then(Result::ok).filter(|first| first["format"] == FORMAT);
        let first = first.ok_or_else(|| self.error(StateFault::NotAChain))?;
        if first["version"] != VERSION {
            return Err(self.error(StateFault::UnknownVersion(first["version"].clone())));
        }
        match U256::deserialize(&first["unitWei"]).ok().and_then(Ladder::new) {
            Some(ladder) if wanted.is_none_or(|wanted| wanted == ladder) => Ok(Some(ladder)),
            _ => Err(self.error(StateFault::OtherLadder)),
        }
    }

    pub(super) fn append_block(&mut self, block: &MinedBlock, writes: &[StateWrite]) -> Result<(), StateError> {
        let transactions = (block.transactions.iter().zip(&block.receipts))
            .map(|(sent, receipt)| (sent.signer(), sent.encoded_2718().into(), receipt.encoded_2718().into()));
        let header = alloy_rlp::encode(block.header.inner()).into();
        self.append(&Entry::Block { header, transactions: transactions.collect(), writes: writes.into() })
    }

    pub(super) fn append_writes(&mut self, writes: &[StateWrite]) -> Result<(), StateError> {
        self.append(&Entry::Writes(writes.into()))
    }

    pub(super) fn append_rewind(&mut self, blocks: usize, version: usize) -> Result<(), StateError> {
        self.append(&Entry::Rewind { blocks, version })
    }

    fn append(&mut self, entry: &impl Serialize) -> Result<(), StateError> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut line = serde_json::to_vec(entry).expect("an entry is JSON");
        line.push(b'\n');
        // Whatever a failed write left is cut off first.
        let outcome = file.set_len(self.length).and_then(|()| file.write_all(&line));
        outcome.map_err(|cause| self.error(StateFault::Append(cause)))?;
        self.length += line.len() as u64;
        Ok(())
    }
}

impl Chain {
    /// Stores a new chain as it stands, whole or not at all. From then on every change is stored.
    pub(super) fn begin_journal(&mut self) -> Result<(), StateError> {
        self.is_new = false;
        let Some(journal) = &mut self.journal else { return Ok(()) };
        let draft = journal.path.with_extension("new");
        let file = File::options().create(true).append(true).open(&draft);
        journal.file = Some(file.map_err(|cause| journal.io_error(cause))?);
        let unit = self.environment.deployment.ladder.unit();
        journal.append(&json!({ "format": FORMAT, "version": VERSION, "unitWei": unit.to_string() }))?;
        let writes = self.world.writes_since(0);
        journal.append_writes(&writes[..self.blocks[0].base_version])?;
        let ends = self.blocks.iter().skip(1).map(|next| next.base_version).chain([writes.len()]);
        for (block, end) in self.blocks.iter().zip(ends) {
            journal.append_block(block, &writes[block.base_version..end])?;
        }
        if let Some(file) = &journal.file {
            file.sync_all().map_err(|cause| journal.io_error(cause))?;
        }
        fs::rename(draft, &journal.path).map_err(|cause| journal.io_error(cause))
    }

    pub(super) fn restore(&mut self, journal: &mut Journal) -> Result<(), StateError> {
        let Some(mut file) = journal.file.as_ref() else { return Ok(()) };
        file.rewind().map_err(|cause| journal.io_error(cause))?;
        let mut reader = BufReader::new(file);
        let mut line = Vec::new();
        let mut length = 0;
        let damaged = |number| journal.error(StateFault::DamagedLine(number));
        for number in 1.. {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(|cause| journal.io_error(cause))?;
            // A line without its end was cut by a kill, and so was never acknowledged.
            if !line.ends_with(b"\n") {
                if self.blocks.len() < PERMANENT_BLOCKS {
                    return Err(damaged(number));
                }
                break;
            }
            if number > 1 && !line.trim_ascii().is_empty() {
                let entry = serde_json::from_slice(&line).map_err(|_| damaged(number))?;
                self.redo(entry).ok_or_else(|| damaged(number))?;
            }
            length += line.len() as u64;
        }
        journal.length = length;
        self.is_new = false;
        self.clock.advance(0, self.head().header.timestamp);
        Ok(())
    }

    /// Makes a stored change again. `None` if the entry does not decode, or does not fit the chain so far.
    fn redo(&mut self, entry: Entry<'_>) -> Option<()> {
        match entry {
            Entry::Writes(writes) => {
                for write in writes.into_owned() {
                    self.world.write(write);
                }
            }
            Entry::Rewind { blocks, version } => {
                let oldest = self.blocks.get(blocks.checked_sub(1)?)?.base_version;
                if !(oldest..=self.world.version()).contains(&version) {
                    return None;
                }
                self.rewind(blocks, version).ok()?;
            }
            Entry::Block { header, transactions: stored, writes } => {
                let header = Header::decode(&mut &header[..]).ok()?.seal_slow();
                let parent = self.blocks.last().map(|parent| parent.hash()).unwrap_or_default();
                if header.parent_hash != parent || header.number != self.blocks.len() as u64 {
                    return None;
                }
                let mut transactions = Vec::new();
                let mut receipts = Vec::new();
                for (sender, transaction, receipt) in stored {
                    let transaction = TxEnvelope::decode_2718_exact(&transaction).ok()?;
                    transactions.push(Recovered::new_unchecked(transaction, sender));
                    receipts.push(ReceiptEnvelope::decode_2718_exact(&receipt).ok()?);
                }
                self.append(MinedBlock { header, transactions, receipts, base_version: self.world.version() });
                self.redo(Entry::Writes(writes))?;
                if self.blocks.len() == PERMANENT_BLOCKS {
                    self.deployed_version = self.world.version();
                }
            }
        }
        Some(())
    }
}
