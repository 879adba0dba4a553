use super::index::SyncFlags;
use crate::{files, progress, server::Service};
use anyhow::{Context, Result, bail};
use shapes_index::{Archived, Archiver, Error, Options, store::Location};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

/// Write or extend a file with all that a sync asks of a node, for `shapes index --archive`
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The archive; one that exists is extended
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    sync: SyncFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let path = &self.output;
        let cannot_write = || format!("cannot write {}", path.display());
        // Making the scratch folder here shows that the archive can be written, before any call is spent.
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let scratch =
            tempfile::Builder::new().prefix(".shapes-archive-").tempdir_in(folder).with_context(cannot_write)?;
        // An empty file, such as `mktemp` leaves, has nothing to extend and nothing to lose.
        let has_content = path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0);
        let options = Options {
            archive: has_content.then(|| path.clone()),
            max_head_age: Some(Duration::ZERO),
            ..self.sync.options(Location::file(scratch.path().join("index.db")))
        };
        let service = Service::start()?;
        let archiver = Archiver::new(options, service.runtime().handle().clone(), service.stop_signal())?;
        service.runtime().spawn(progress::show_sync(archiver.status()));
        let status = archiver.status();
        let (outcome, gathered) = archiver.run();
        if let Some(gathered) = gathered {
            let Archived { first_block, last_block } =
                files::replace(path, |file| Ok(gathered.write(file)?)).with_context(cannot_write)?;
            writeln!(io::stdout(), "{} has blocks {first_block} to {last_block}.", path.display())?;
            if let Some(wanted) = self.sync.until_block.filter(|wanted| outcome.is_ok() && last_block < *wanted) {
                bail!("the chain has not reached --until-block {wanted}; run it again when it has");
            }
        }
        match outcome {
            Err(Error::Stopped) => bail!("stopped before the archive was whole; run it again to go on"),
            outcome => outcome?,
        }
        match status.borrow().incomplete.first() {
            Some(incomplete) => {
                bail!("the archive is not whole, since {incomplete}; run it again with another --rpc-url")
            }
            None => Ok(()),
        }
    }
}
