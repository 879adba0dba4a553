//! Settings from the environment. Each flag declares its variable, and this has the rules that all of them share.

use crate::flags;
use clap::{
    Arg, ArgAction, ArgMatches, Command, Error,
    builder::TypedValueParser,
    error::{ContextKind, ContextValue, ErrorKind},
    parser::ValueSource,
};
use std::{env, ffi::OsStr};

/// An empty token is refused, since to take it for none would open the server to all.
const BEARER_TOKEN: &str = "SHAPES_BEARER_TOKEN";

/// The commands that are left running, and so are set up by variables.
const SERVICES: [&str; 2] = ["index", "serve"];

/// A dev chain signs for anyone who reaches it, so it must not take the address or the port that is meant for an index.
const DEV_CHAINS: [&str; 2] = ["dev", "node"];

/// The command as its help describes it.
pub(crate) fn declare(command: Command) -> Command {
    let command = command.mut_subcommands(|subcommand| {
        if !DEV_CHAINS.contains(&subcommand.get_name()) {
            return subcommand;
        }
        subcommand.mut_args(|arg| if variable_of(&arg) == Some(BEARER_TOKEN) { arg } else { arg.env(None) })
    });
    map_args(command, &|arg| {
        let arg = arg.hide_env_values(true);
        let is_switch = matches!(arg.get_action(), ArgAction::SetTrue);
        if is_switch && arg.get_env().is_some() { arg.value_parser(flags::boolean) } else { arg }
    })
}

/// Reads the command line and the environment. An error about a variable's value names the variable.
pub(crate) fn parse(declared: impl Fn() -> Command) -> Result<ArgMatches, Error> {
    let parse_without = |omitted: Option<&str>| {
        let is_left_out = |name: &str| omitted == Some(name) || counts_as_unset(name);
        map_args(declared(), &|arg| if variable_of(&arg).is_some_and(is_left_out) { arg.env(None) } else { arg })
            .try_get_matches()
    };
    let mut error = match parse_without(None) {
        Ok(matches) => return Ok(matches),
        Err(error) => error,
    };
    if error.kind() == ErrorKind::DisplayHelp {
        // The help also lists the variables that count as unset.
        return Err(declared().try_get_matches().err().unwrap_or(error));
    }
    if let Some(ContextValue::Strings(missing)) = error.get(ContextKind::InvalidArg)
        && error.kind() == ErrorKind::MissingRequiredArgument
    {
        let command = declared();
        let missing = missing.iter().map(|usage| with_variable(&command, usage)).collect();
        error.insert(ContextKind::InvalidArg, ContextValue::Strings(missing));
        return Err(error);
    }
    let message = error.to_string();
    // clap does not say where a value came from. It came from the variable if the complaint goes away with that.
    let is_cause = |name: &String| parse_without(Some(name)).err().is_none_or(|other| other.to_string() != message);
    if let Some(name) = suspects(&declared(), &error).into_iter().find(is_cause) {
        if error.kind() == ErrorKind::InvalidUtf8 {
            return Err(Error::raw(ErrorKind::InvalidUtf8, format!("{name} is not UTF-8 text\n")));
        }
        error.insert(ContextKind::InvalidArg, ContextValue::String(name));
    }
    Err(error)
}

/// The name in a flag's usage, such as `port` in `--port <PORT>`.
fn flag_in(usage: &str) -> Option<&str> {
    usage.strip_prefix("--")?.split(' ').next()
}

/// A flag's usage, and its variable if a service requires that flag.
fn with_variable(command: &Command, usage: &str) -> String {
    let mut args = SERVICES.iter().filter_map(|name| command.find_subcommand(name)).flat_map(Command::get_arguments);
    let required = args.find(|arg| arg.is_required_set() && arg.get_long() == flag_in(usage));
    required.and_then(variable_of).map_or_else(|| usage.into(), |name| format!("{usage}, or {name}"))
}

/// The variables that are set, and that this error may be about.
fn suspects(command: &Command, error: &Error) -> Vec<String> {
    let refused_flag = match (error.kind(), error.get(ContextKind::InvalidArg)) {
        (ErrorKind::InvalidValue | ErrorKind::ValueValidation, Some(ContextValue::String(usage))) => flag_in(usage),
        _ => None,
    };
    let suspect = |arg: &Arg| {
        let name = variable_of(arg)?;
        let is_text = env::var_os(name)?.to_str().is_some();
        let is_suspect = match refused_flag {
            Some(flag) => arg.get_long() == Some(flag),
            None => error.kind() == ErrorKind::InvalidUtf8 && !is_text,
        };
        is_suspect.then(|| name.to_owned())
    };
    let own = command.get_arguments().filter_map(suspect);
    let mut names: Vec<String> = own.chain(command.get_subcommands().flat_map(|it| suspects(it, error))).collect();
    names.sort();
    names.dedup();
    names
}

/// Compose files leave a variable empty where none is meant. The `ETH_` variables are cast's, and in the wallet an
/// empty one must not choose another node, account or price.
fn counts_as_unset(name: &str) -> bool {
    let Ok(value) = env::var(name) else { return false };
    // Kubernetes sets this in every container beside a service that is named shapes.
    let is_service_link = name == "SHAPES_PORT" && value.starts_with("tcp://");
    let may_be_empty = name != BEARER_TOKEN && !name.starts_with("ETH_");
    is_service_link || (may_be_empty && value.trim().is_empty())
}

fn variable_of(arg: &Arg) -> Option<&str> {
    arg.get_env()?.to_str()
}

fn map_args(command: Command, change: &dyn Fn(Arg) -> Arg) -> Command {
    command.mut_args(change).mut_subcommands(|subcommand| map_args(subcommand, change))
}

/// The flags of a service that took their values from variables, each with its variable.
pub(crate) struct InUse(Vec<(String, String)>);

impl InUse {
    pub(crate) fn of(command: &Command, matches: &ArgMatches) -> Self {
        let service = matches.subcommand().filter(|(name, _)| SERVICES.contains(name));
        let Some((name, matches)) = service else { return Self(Vec::new()) };
        let args = command.find_subcommand(name).into_iter().flat_map(Command::get_arguments);
        let from_variables =
            args.filter(|arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::EnvVariable));
        let pair = |arg: &Arg| Some((format!("--{}", arg.get_long()?), variable_of(arg)?.to_owned()));
        Self(from_variables.filter_map(pair).collect())
    }

    /// Adds the variable behind each flag that an error names.
    pub(crate) fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let message = format!("{error:#}");
        let words: Vec<&str> = message.split(|letter: char| !letter.is_alphanumeric() && letter != '-').collect();
        let named = self.0.iter().filter(|(flag, _)| words.contains(&flag.as_str()));
        let notes: Vec<String> = named.map(|(flag, variable)| format!("{variable} sets {flag}")).collect();
        if notes.is_empty() { error } else { anyhow::anyhow!("{message} ({})", notes.join(", ")) }
    }
}

/// A value's parser that is also told whether the value came from a flag or from a variable.
#[derive(Clone)]
pub(crate) struct WithSource<T>(pub(crate) fn(&str, ValueSource) -> Result<T, String>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for WithSource<T> {
    type Value = T;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<T, Error> {
        self.parse_ref_(command, arg, value, ValueSource::CommandLine)
    }

    fn parse_ref_(&self, command: &Command, arg: Option<&Arg>, value: &OsStr, source: ValueSource) -> Result<T, Error> {
        let read = self.0;
        (move |text: &str| read(text, source)).parse_ref(command, arg, value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables(name: &str) -> Vec<(String, Option<String>)> {
        let mut command = crate::command();
        command.build();
        let args = command.find_subcommand(name).unwrap().get_arguments().filter(|arg| arg.get_id() != "help");
        args.map(|arg| (arg.get_long().unwrap().into(), variable_of(arg).map(String::from))).collect()
    }

    #[test]
    fn every_flag_of_a_service_has_a_variable_of_its_name() {
        for (flag, variable) in SERVICES.into_iter().flat_map(variables) {
            let expected = match flag.as_str() {
                "rpc-url" => "ETH_RPC_URL".into(),
                "database" => "DATABASE_URL".into(),
                _ => format!("SHAPES_{}", flag.to_uppercase().replace('-', "_")),
            };
            assert_eq!(variable, Some(expected), "--{flag}");
        }
    }

    #[test]
    fn a_dev_chain_reads_only_the_token_and_how_to_log() {
        for (_, variable) in DEV_CHAINS.into_iter().flat_map(variables) {
            assert!(
                variable.as_ref().is_none_or(|it| it == BEARER_TOKEN || it.starts_with("SHAPES_LOG_")),
                "{variable:?}"
            );
        }
    }
}
