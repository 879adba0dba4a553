use anyhow::Result;
use std::{
    fs::{self, File},
    path::Path,
};

/// Writes a file whole or not at all: a failure leaves what was there before.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    // A device or a pipe cannot be swapped for a new file.
    if path.exists() && !path.is_file() {
        return write(&mut File::create(path)?);
    }
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{}.part", std::process::id()));
    let mut file = File::create_new(&name)?;
    let outcome = write(&mut file).and_then(|()| Ok(file.sync_all().and_then(|()| fs::rename(&name, path))?));
    if outcome.is_err() {
        drop(fs::remove_file(&name));
    }
    outcome
}
