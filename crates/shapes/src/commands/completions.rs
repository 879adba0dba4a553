use anyhow::Result;
use std::io::{self, Write};

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        // The generator panics if its writer fails.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::command(), "shapes", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
