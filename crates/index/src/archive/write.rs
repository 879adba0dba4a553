//! Writing an archive. Blocks wait in a table until the sync ends, so that reorgs and drafts need no second thought.

use super::{ArchivedCustodian, Contents, MAGIC, VERSION, codec};
use crate::{
    Error, Refusal, Result, Status,
    custody::{Followed, Roster},
    store::{Deployment, Field, Table, Unwinding, blocks, fields, meta, sql::Connection, values},
};
use alloy_primitives::Keccak256;
use flate2::{Compression, write::DeflateEncoder};
use shapes_rpc::Block;
use std::io::{self, BufWriter, Write};

const BLOCKS_AT_ONCE: usize = 256;

fields! { COLUMNS:
    NUMBER: u64 = Field::hidden("number");
    HAS_LOGS: bool = Field::hidden("has_logs");
    FRAME: Vec<u8> = Field::hidden("frame");
}

pub(crate) static TABLE: Table = Table {
    name: "archived_block",
    columns: &[COLUMNS],
    primary_key: &[NUMBER.column],
    indexes: &[],
    unwinding: Unwinding::ByBlock(NUMBER),
};

/// Blocks on their way to [`TABLE`].
#[derive(Default)]
pub(crate) struct WaitingBlocks(Vec<(u64, bool, Vec<u8>)>);

impl WaitingBlocks {
    pub(crate) fn add(&mut self, block: &Block) {
        self.0.push((block.id.number, !block.logs.is_empty(), codec::encode(block)));
    }

    pub(crate) fn write(&self, db: &mut dyn Connection) -> Result<()> {
        db.insert_each(&TABLE, &self.0, |(number, has_logs, frame)| values![*number, *has_logs, frame.clone()])
    }

    /// Writes blocks that may be there already, without the logs of a custodian that was added since.
    pub(crate) fn replace(&self, db: &mut dyn Connection) -> Result<()> {
        for (number, ..) in &self.0 {
            db.execute("DELETE FROM archived_block WHERE number = ?1", &values![*number])?;
        }
        self.write(db)
    }
}

/// The blocks that a written archive covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Archived {
    /// The deployment's block.
    pub first_block: u64,
    /// The newest block.
    pub last_block: u64,
}

/// Writes all that the database holds. Recent blocks without logs are kept, so that a reorg is found at its depth.
pub(crate) fn write(db: &mut dyn Connection, deployment: Deployment, out: impl Write) -> Result<Archived> {
    let tip = blocks::newest(db)?.ok_or_else(|| Error::damaged("it has no block"))?;
    let initial_values = meta::get(db)?.unwrap_or_default();
    let Roster(roster) = meta::get(db)?.unwrap_or_default();
    let disputes = meta::get::<Status>(db)?.unwrap_or_default().audit.disputes;
    let archived = |Followed { custodian, lacks_from, .. }: Followed| ArchivedCustodian {
        custodian,
        last_block: match lacks_from {
            _ if disputes.contains_key(&custodian.address) => 0,
            Some(first) => first.saturating_sub(1),
            None => tip.number,
        },
    };
    let custodians = roster.into_iter().map(archived).collect();
    let contents = Contents { deployment, last_block: tip.number, last_hash: tip.hash, initial_values, custodians };
    let mut frames = FrameWriter::start(out, &contents).map_err(unwritable)?;
    let recent = tip.number.saturating_sub(blocks::EMPTY_BLOCKS_KEPT);
    let from = format!(
        "archived_block WHERE number >= ?1 AND (has_logs = 1 OR number >= ?2) ORDER BY number LIMIT {BLOCKS_AT_ONCE}"
    );
    let mut next = 0;
    while next <= tip.number {
        let rows = db.select(&[COLUMNS], &from, &values![next, recent])?;
        next = rows.last().ok_or_else(|| Error::damaged("a block is missing"))?.get(NUMBER)? + 1;
        for row in rows {
            frames.add(&row.get(FRAME)?).map_err(unwritable)?;
        }
    }
    frames.finish().map_err(unwritable)?;
    Ok(Archived { first_block: deployment.block, last_block: tip.number })
}

fn unwritable(error: io::Error) -> Error {
    Refusal::GaveUp(error.to_string()).into()
}

pub(super) struct FrameWriter<W: Write>(DeflateEncoder<Summed<BufWriter<W>>>);

impl<W: Write> FrameWriter<W> {
    pub(super) fn start(out: W, contents: &Contents) -> io::Result<Self> {
        let mut out = Summed { inner: BufWriter::new(out), sum: Keccak256::new() };
        writeln!(out, "{MAGIC}{VERSION}")?;
        let mut frames = Self(DeflateEncoder::new(out, Compression::default()));
        frames.add(&serde_json::to_vec(contents)?)?;
        Ok(frames)
    }

    pub(super) fn add(&mut self, frame: &[u8]) -> io::Result<()> {
        let length = u32::try_from(frame.len()).map_err(io::Error::other)?;
        self.0.write_all(&length.to_be_bytes())?;
        self.0.write_all(frame)
    }

    pub(super) fn finish(self) -> io::Result<()> {
        let Summed { mut inner, sum } = self.0.finish()?;
        inner.write_all(&sum.finalize()[..])?;
        inner.flush()
    }
}

/// Hashes all that passes through it.
pub(super) struct Summed<W> {
    pub(super) inner: W,
    pub(super) sum: Keccak256,
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.sum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
