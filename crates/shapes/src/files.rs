use anyhow::{Context, Result, ensure};
use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

/// Writes a file whole or not at all: a failure leaves what was there before.
pub(crate) fn replace<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    // A device or a pipe cannot be swapped for a new file.
    if path.exists() && !path.is_file() {
        return write(&mut File::create(path)?);
    }
    let mut draft_path = path.as_os_str().to_owned();
    draft_path.push(format!(".{}.part", std::process::id()));
    let mut file = File::create_new(&draft_path)?;
    let outcome = write(&mut file).and_then(|written| {
        if let Ok(former) = path.metadata() {
            file.set_permissions(former.permissions())?;
        }
        file.sync_all()?;
        fs::rename(&draft_path, path)?;
        Ok(written)
    });
    if outcome.is_err() {
        drop(fs::remove_file(&draft_path));
    }
    outcome
}

/// Writes to the file that `--output` names, or to standard output without one or with `-`.
pub(crate) fn write_output(path: Option<&Path>, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else { return write(&mut io::stdout().lock()) };
    ensure!(!is_database(path)?, "{} is a database; give another --output", path.display());
    replace(path, |file| write(file)).with_context(|| format!("cannot write {}", path.display()))
}

fn is_database(path: &Path) -> io::Result<bool> {
    if !path.is_file() {
        return Ok(false);
    }
    let mut start = [0; 15];
    let is_long_enough = File::open(path)?.read_exact(&mut start).is_ok();
    Ok(is_long_enough && start == *b"SQLite format 3")
}
