use anyhow::{Context, Result, anyhow, ensure};
use shapes_chain::replay::{Replay, ReplayError, ReplayFault};
use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Write},
    path::{Path, PathBuf},
};

/// One wrong call usually spoils the rest, so only the first few mismatches of a file are spelled out.
const MISMATCHES_SHOWN: usize = 10;

/// Run files of contract calls and compare the answers with the recorded ones
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Files in the shapes-replay format, plain or gzipped; `-` reads standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Ignore `expect`, and write each line's outcome as a line of JSON
    #[arg(long)]
    print: bool,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        let mut mismatches = 0;
        for path in &self.files {
            let outcome = self.replay_file(path, &mut out);
            out.flush()?;
            mismatches += outcome.with_context(|| format!("cannot replay {}", path.display()))?;
        }
        ensure!(mismatches == 0, "{mismatches} of the steps did not give the expected answer");
        Ok(())
    }

    /// Gives the number of mismatches.
    fn replay_file(&self, path: &Path, out: &mut impl Write) -> Result<usize> {
        let replay = open(path)?;
        if self.print {
            print(replay, out)?;
            return Ok(0);
        }
        compare(replay, path, out)
    }
}

fn open(path: &Path) -> Result<Replay> {
    Ok(match path.to_str() {
        Some("-") => Replay::new(io::stdin().lock()),
        _ => Replay::new(BufReader::new(File::open(path)?)),
    })
}

fn print(replay: Replay, out: &mut impl Write) -> Result<()> {
    for step in replay {
        writeln!(out, "{}", serde_json::to_string(&step?.actual)?)?;
    }
    Ok(())
}

fn compare(replay: Replay, path: &Path, out: &mut impl Write) -> Result<usize> {
    let mut steps = 0;
    let mut mismatches = 0;
    for step in replay {
        let step = step?;
        let differences = step.differences().map_err(with_advice)?;
        steps += 1;
        if !differences.is_empty() {
            mismatches += 1;
            if mismatches <= MISMATCHES_SHOWN {
                writeln!(
                    out,
                    "{}: mismatch at line {}: {}\n{}",
                    path.display(),
                    step.line,
                    step.note,
                    differences.join("\n")
                )?;
            }
        }
    }
    let noun = if mismatches == 1 { "mismatch" } else { "mismatches" };
    writeln!(out, "{}: {steps} steps, {mismatches} {noun}", path.display())?;
    Ok(mismatches)
}

fn with_advice(error: ReplayError) -> anyhow::Error {
    match error.fault {
        ReplayFault::NoExpectation => anyhow!("{error}; use --print"),
        _ => error.into(),
    }
}
