use alloy_primitives::{Bytes, hex};
use anyhow::Result;
use shapes_chain::foundry;
use shapes_protocol::Ladder;
use std::io::{self, Write};

/// Answer the Solidity stubs that `shapes abi --foundry` writes, which run this through forge's `ffi`
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The question in hex, in as many parts as the system's limit on an argument needs
    #[arg(required = true, value_name = "HEX")]
    parts: Vec<Bytes>,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let question: Vec<u8> = self.parts.into_iter().flatten().collect();
        let answer = foundry::answer(&question, Ladder::MAINNET)?;
        Ok(writeln!(io::stdout(), "{}", hex::encode_prefixed(answer))?)
    }
}
