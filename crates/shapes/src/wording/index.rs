//! Advice for the index's errors.

use shapes_index::{Error, Refusal};

pub(super) fn error(error: &Error) -> String {
    match error {
        Error::Refused(refusal) => word_refusal(refusal),
        Error::NoIndex(_) => format!("{error}; `shapes index` creates one"),
        _ => error.to_string(),
    }
}

fn word_refusal(refusal: &Refusal) -> String {
    let advice = match refusal {
        Refusal::NodesOnDifferentChains { .. } => "every --rpc-url must be the same chain",
        Refusal::NoKnownDeployment { .. } => "give its --address",
        Refusal::NoDeployment { .. } => "check --address and --rpc-url",
        Refusal::OtherChain { .. } => "give another --database or --rpc-url",
        Refusal::OtherAddress { .. } | Refusal::NotADatabase { .. } | Refusal::ForeignTable { .. } => {
            "give another --database"
        }
        Refusal::NewerFormat { .. } => "upgrade shapes",
        Refusal::OlderFormat { .. } => "run `shapes index` on it, which migrates it",
        Refusal::Damaged(_) => "index again into a new one",
        Refusal::BlockNotIndexed { .. } => "let the index catch up first",
        Refusal::NoState { block, .. } => &format!("verify needs a node that has the state of block {block}"),
        Refusal::StartsAfterDeployment { start, deployment } => {
            return format!(
                "--from-block {start} is after the first mint, in block {deployment}; an index must start there, so \
                 leave the flag out"
            );
        }
        Refusal::EndsBeforeDeployment { end, deployment } => {
            return format!("--until-block {end} is before the deployment, in block {deployment}");
        }
        Refusal::SecondWriter { location } => {
            return format!(
                "another `shapes index` is already writing to {location}; stop it, or read with `shapes serve`"
            );
        }
        Refusal::NodeUrl(_) | Refusal::NodeDenies(_) | Refusal::NoLadder { .. } | Refusal::DatabaseSetup(_) => {
            return refusal.to_string();
        }
    };
    format!("{refusal}; {advice}")
}
