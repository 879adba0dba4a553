//! Log lines, which go to standard error.

use crate::progress;
use std::io::{self, IsTerminal, Write};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Debug, clap::Args)]
#[group(id = "logging")]
#[command(next_help_heading = "Logging")]
pub(crate) struct Flags {
    /// How log lines are written
    #[arg(
        long,
        global = true,
        env = "SHAPES_LOG_FORMAT",
        default_value = "text",
        ignore_case = true,
        value_name = "FORMAT"
    )]
    log_format: Format,

    /// The least that is logged: error, warn, info or debug
    #[arg(long, global = true, env = "SHAPES_LOG_LEVEL", default_value = "info", value_name = "LEVEL")]
    log_level: Level,
}

impl Flags {
    pub(crate) fn start(&self) {
        // Libraries stay silent, since their lines can hold URLs with keys.
        let registry = tracing_subscriber::registry().with(Targets::new().with_target("shapes", self.log_level));
        let layer = fmt::layer().with_target(false).with_writer(|| AboveProgress).log_internal_errors(false);
        match self.log_format {
            Format::Json => registry.with(layer.json().flatten_event(true)).init(),
            Format::Text => {
                let is_terminal = io::stderr().is_terminal();
                if is_terminal {
                    progress::enable();
                }
                registry.with(layer.with_ansi(is_terminal && std::env::var_os("NO_COLOR").is_none())).init();
            }
        }
    }

    /// Writes the error that ends the program.
    pub(crate) fn report(&self, error: &anyhow::Error) {
        match self.log_format {
            Format::Json => tracing::error!("{error:#}"),
            Format::Text => drop(writeln!(AboveProgress, "error: {error:#}")),
        }
    }
}

/// Standard error, with any progress bar moved out of the way of each write.
struct AboveProgress;

impl Write for AboveProgress {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        progress::suspend(|| io::stderr().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
