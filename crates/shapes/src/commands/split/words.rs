//! Tells the id of a split from its pieces, wherever the id stands.

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Command};
use shapes_plan::ids;
use shapes_protocol::TokenId;

/// Not derived, because the derive forgets which `--into` each value followed.
#[derive(Debug)]
pub(super) struct Words {
    id: Option<String>,
    into: Vec<Vec<String>>,
}

impl Words {
    pub(super) fn id_and_pieces(mut self) -> Result<(TokenId, Vec<String>)> {
        // An id that follows a `--into` arrives as its last value. Were there two such places, either could hold it.
        let mut longer = self.into.iter_mut().filter(|values| values.len() > 1);
        let id = match (self.id, longer.next(), longer.next()) {
            (Some(id), ..) => Some(id),
            (None, Some(values), None) => values.pop(),
            _ => None,
        };
        let Some(id) = id else { bail!("no Shape is named; write it like `split 12 --into 0.5x2`") };
        Ok((ids::one(&id)?, self.into.concat()))
    }
}

impl clap::Args for Words {
    fn augment_args(command: Command) -> Command {
        let into = Arg::new("into").long("into").value_name("AMOUNTS").required(true);
        let into = into.num_args(1..).action(ArgAction::Append);
        command
            .arg(Arg::new("id").value_name("ID").help("The Shape"))
            .arg(into.help("The pieces, such as 0.5,0.1x5; its origins go to the first ones"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Words {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let into = matches.get_occurrences::<String>("into").into_iter().flatten();
        Ok(Self { id: matches.get_one("id").cloned(), into: into.map(|values| values.cloned().collect()).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
