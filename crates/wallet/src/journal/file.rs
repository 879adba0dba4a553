//! A journal's file, and the lock beside it.

use super::Record;
use crate::JournalError;
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

const FORMAT: &str = "shapes-journal";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct FirstLine {
    format: String,
    version: u32,
}

/// A journal holds signed transactions, and says who was paid.
fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// The records, and the length of the whole lines. A last line without its end was cut before it was flushed, so nothing
/// that it describes has left.
pub(super) fn read(path: &Path) -> Result<(Vec<Record>, u64), JournalError> {
    let mut bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        bytes => bytes.map_err(|cause| JournalError::Unusable { path: path.into(), cause })?,
    };
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
    let damaged = |line| JournalError::Damaged { path: path.into(), line };
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').zip(1..);
    if let Some((first, number)) = lines.next() {
        let first = serde_json::from_slice(first).ok().filter(|first: &FirstLine| first.format == FORMAT);
        let FirstLine { version, .. } = first.ok_or_else(|| damaged(number))?;
        if version > VERSION {
            return Err(JournalError::Newer { path: path.into(), version });
        }
    }
    let records = lines.map(|(line, number)| serde_json::from_slice(line).map_err(|_| damaged(number)));
    Ok((records.collect::<Result<_, _>>()?, bytes.len() as u64))
}

/// The right to write a journal. The system takes it back when the process ends, however it ends.
pub(super) struct Writer {
    path: PathBuf,
    /// On a file of its own, since the journal's is replaced when it is compacted.
    _lock: File,
}

impl Writer {
    /// `None` if another process has the lock.
    pub(super) fn try_lock(path: &Path) -> io::Result<Option<Self>> {
        fs::create_dir_all(directory_of(path))?;
        let lock = private().create(true).append(true).open(path.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { path: path.into(), _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Adds a record after the first `length` bytes, and gives the new length once it is on the disk.
    pub(super) fn append(&self, length: u64, record: &Record) -> io::Result<u64> {
        if length == 0 {
            return self.replace([record]);
        }
        let line = line(record)?;
        let mut file = private().append(true).open(&self.path)?;
        file.set_len(length)?;
        file.write_all(&line)?;
        file.sync_data()?;
        Ok(length + line.len() as u64)
    }

    /// Writes the journal anew, whole or not at all, and gives its length.
    pub(super) fn replace<'r>(&self, records: impl IntoIterator<Item = &'r Record>) -> io::Result<u64> {
        let mut bytes = line(&FirstLine { format: FORMAT.into(), version: VERSION })?;
        for record in records {
            bytes.extend(line(record)?);
        }
        let draft_path = self.path.with_extension("part");
        let mut draft = private().create(true).write(true).truncate(true).open(&draft_path)?;
        draft.write_all(&bytes)?;
        draft.sync_all()?;
        fs::rename(draft_path, &self.path)?;
        // A file's name is on the disk only once its directory is.
        #[cfg(unix)]
        File::open(directory_of(&self.path))?.sync_all()?;
        Ok(bytes.len() as u64)
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
