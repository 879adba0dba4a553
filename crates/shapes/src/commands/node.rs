use crate::{
    chain::{self, ChainFlags},
    server::{Host, Service},
};
use anyhow::Result;
use std::io::{self, Write};

/// Run a dev chain with Shapes deployed
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    host: Host,

    #[command(flatten)]
    chain: ChainFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let mut service = Service::start()?;
        let listener = self.chain.bind(&self.host)?;
        let (node, url) = self.chain.start(&mut service, listener, |_| Ok(()))?;
        // A closed standard output is no reason to stop serving.
        drop(writeln!(io::stdout(), "{}", chain::summary(&node, &url)));
        service.wait_for_stop();
        Ok(())
    }
}
