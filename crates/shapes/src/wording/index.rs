//! Advice for the index's errors.

use shapes_index::{ArchiveFlaw, Error, Refusal};
use shapes_rpc::SetupError;

pub(super) fn error(error: &Error) -> String {
    match error {
        Error::Refused(refusal) => word_refusal(refusal),
        Error::NoIndex(_) => format!("{error}; `shapes index` creates one"),
        _ => error.to_string(),
    }
}

fn word_refusal(refusal: &Refusal) -> String {
    let advice = match refusal {
        Refusal::NodesOnDifferentChains { .. } => {
            "every --rpc-url must be the same chain, and so must any --spare-rpc-url"
        }
        Refusal::NoKnownDeployment { .. } => "give its --address",
        Refusal::NoDeployment { .. } => "check --address and --rpc-url",
        Refusal::OtherChain { .. } => "give another --database or --rpc-url",
        Refusal::OtherAddress { .. } | Refusal::NotADatabase { .. } | Refusal::ForeignTable { .. } => {
            "give another --database"
        }
        Refusal::NoCustodian { .. } => "check --packs and --auction-house",
        Refusal::TooManyCustodians(_) => "give fewer of --packs and --auction-house",
        Refusal::NewerFormat { .. } => "upgrade shapes",
        Refusal::OlderFormat { .. } => "run `shapes index` on it, which migrates it",
        Refusal::Damaged(_) => "index again into a new one",
        Refusal::Replaced { .. } => "run this again",
        Refusal::StaleLog { .. } => "stop all that use it, delete its -wal and -shm files, and start again",
        Refusal::BlockNotIndexed { .. } => "let the index catch up first",
        Refusal::NoState { block, .. } => &format!("verify needs a node that has the state of block {block}"),
        Refusal::Archive { flaw, .. } => advise_on_archive(flaw),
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
        Refusal::NodeUrl(SetupError::MalformedUrl(_) | SetupError::UnsupportedScheme(_)) => {
            "check --rpc-url, and any --spare-rpc-url"
        }
        Refusal::NodeUrl(_)
        | Refusal::NodeDenies(_)
        | Refusal::GaveUp(_)
        | Refusal::NoLadder { .. }
        | Refusal::DatabaseSetup(_) => {
            return refusal.to_string();
        }
    };
    format!("{refusal}; {advice}")
}

fn advise_on_archive(flaw: &ArchiveFlaw) -> &'static str {
    match flaw {
        ArchiveFlaw::Unreadable(_) => "check its path",
        ArchiveFlaw::NotAnArchive => "give a file that `shapes archive` wrote, or for that command a new name",
        ArchiveFlaw::NewerFormat(_) => "upgrade shapes",
        ArchiveFlaw::Damaged(_) => "get it again, or write a new one with `shapes archive`",
        ArchiveFlaw::OtherChain(_) => "give another file or --rpc-url",
        ArchiveFlaw::OtherAddress { .. } => "give another file, or that --address if you trust it",
        ArchiveFlaw::OtherDeployment | ArchiveFlaw::UnlikeDatabase(_) => {
            "leave --archive out, or give another --database"
        }
        ArchiveFlaw::OffChain(_) => {
            "if the node is behind, wait for it; after a reorg, `shapes archive` on the same file brings it up to date"
        }
        ArchiveFlaw::Longer(_) => "give a later --until-block, or a new file",
        ArchiveFlaw::Refuted(_) => "the file or the node has lost or altered logs, so try another of either",
    }
}
