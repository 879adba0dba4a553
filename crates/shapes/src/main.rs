//! The `shapes` command: arguments, output and wiring.
#![forbid(unsafe_code)]

mod chain;
mod commands;
mod files;
mod flags;
mod logging;
mod node_urls;
mod progress;
mod sample_history;
mod server;
mod variables;
mod wallet;
mod wording;

use clap::{CommandFactory, FromArgMatches, Parser};
use std::{io, process::ExitCode};

/// The exit code when a transaction has left, and may or may not take effect. 2 is clap's, for a bad command line.
const OUTCOME_UNKNOWN: u8 = 3;

/// A sync makes millions of small values, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The Shapes protocol: an indexer, a dev chain and a wallet
#[derive(Debug, Parser)]
#[command(name = "shapes", version = env!("SHAPES_VERSION"), arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    #[command(flatten)]
    logging: logging::Flags,
}

fn command() -> clap::Command {
    variables::declare(Cli::command())
}

fn main() -> ExitCode {
    let matches = variables::parse(command).unwrap_or_else(|error| error.exit());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    cli.logging.start();
    match cli.command.run() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has what it wanted, as with `| head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let variables = variables::InUse::of(&command(), &matches);
            cli.logging.report(&variables.explain(wording::with_advice(&error)));
            if wallet::unknown_outcome(&error).is_some() { ExitCode::from(OUTCOME_UNKNOWN) } else { ExitCode::FAILURE }
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
