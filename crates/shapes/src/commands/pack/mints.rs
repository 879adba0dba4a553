//! The Shapes that are minted into a pack.

use crate::wallet::{Runner, custody::ids};
use anyhow::{Result, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command};
use shapes_plan::amount::{self, AmountError, MOST_SHAPES};
use shapes_protocol::Denomination;

/// The words after each `--mint`. Not derived, because the derive forgets which flag a word followed.
#[derive(Debug)]
pub(super) struct MintFlags(Vec<Vec<String>>);

impl MintFlags {
    pub(super) fn denominations(&self, runner: &Runner) -> Result<Vec<Denomination>> {
        let mut all = Vec::new();
        for words in &self.0 {
            all.extend(read(words, runner)?);
            ensure!(all.len() <= MOST_SHAPES, AmountError::TooManyShapes);
        }
        Ok(all)
    }
}

fn read(words: &[String], runner: &Runner) -> Result<Vec<Denomination>> {
    for pair in words.windows(2) {
        let (before, word) = (&pair[0], &pair[1]);
        ensure!(
            before.ends_with([',', 'x', 'X']) || ids::shapes(&pair[1..]).is_err(),
            "{word} could be an amount or a Shape; put ids before --mint, and commas between amounts"
        );
    }
    match amount::units(&words.join(" "), runner.ladder) {
        Ok(units) => Ok(amount::fewest_denominations(units)?),
        Err(_) => runner.denominations(words),
    }
}

impl clap::Args for MintFlags {
    fn augment_args(command: Command) -> Command {
        let mint = Arg::new("mint").long("mint").value_name("AMOUNTS").num_args(1..).action(ArgAction::Append);
        command.arg(mint.help(
            "Shapes to mint into the pack with ETH: a list such as 1,0.01x5, or one amount to mint as the fewest",
        ))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for MintFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flags = matches.get_occurrences::<String>("mint").into_iter().flatten();
        Ok(Self(flags.map(|words| words.cloned().collect()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
