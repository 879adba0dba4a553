mod settings;

use crate::{
    flags::{self, Named},
    wallet::{Runner, SendFlags, command_line},
};
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use settings::Text;
use shapes_plan::{Pointer, Setting, amount};
use shapes_protocol::abi::IShapes as I;

/// Show or change the contract's fees, pointers, text and locks
#[derive(Debug, clap::Args)]
#[command(mut_args = |argument| argument.global(true), disable_help_subcommand = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    send: SendFlags,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Show the settings, which is also what `admin` alone does
    Show,
    #[command(flatten)]
    Change(Change),
}

#[derive(Debug, clap::Subcommand)]
enum Change {
    /// Set the fee for each Shape minted
    SetMintFee {
        /// Such as 0.001
        #[arg(required = true, num_args = 1..=2)]
        amount: Vec<String>,
    },
    /// Set who is owed the fees of later mints
    SetFeeRecipient(Target),
    /// Pay out the fees that are owed to an account; anyone may do this
    WithdrawFees {
        /// Whose fees [default: the fee recipient]
        #[arg(value_parser = flags::named, value_name = "ADDRESS")]
        recipient: Option<Named>,
    },
    /// Point to a positions contract or a market
    SetPointer {
        #[command(flatten)]
        pointer: WhichPointer,
        #[command(flatten)]
        target: Target,
    },
    /// Make a pointer point to nothing
    ClearPointer(WhichPointer),
    /// Lock a pointer, for good
    LockPointer(WhichPointer),
    /// Set the contract that draws the cards
    SetRenderer(Target),
    /// Set the contract that holds the text
    SetCollection(Target),
    /// Set the metadata's text; what is not given stays as it is
    SetText(TextFlags),
    /// Tell marketplaces to read all metadata again
    RefreshMetadata,
    /// Lock the renderer, the collection and its text, for good
    LockPresentation,
    /// Make another account the admin
    Transfer(Target),
    /// Leave the contract without an admin, for good
    Renounce,
}

#[derive(Debug, clap::Args)]
struct Target {
    /// An address or an ENS name
    #[arg(id = "target", value_parser = flags::named, value_name = "ADDRESS")]
    named: Named,
}

#[derive(Debug, clap::Args)]
struct WhichPointer {
    /// positions or market
    #[arg(value_parser = pointer)]
    pointer: Pointer,
}

#[derive(Debug, clap::Args)]
#[group(required = true)]
struct TextFlags {
    /// What stands before a Shape's id in its name
    #[arg(long, value_name = "TEXT")]
    name_prefix: Option<String>,

    /// The description of each Shape
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// The description of the owner token
    #[arg(long, value_name = "TEXT")]
    owner_token_description: Option<String>,
}

fn pointer(text: &str) -> Result<Pointer, &'static str> {
    let is_meant = |pointer: &Pointer| pointer.to_string().eq_ignore_ascii_case(text.trim());
    [Pointer::Positions, Pointer::Market].into_iter().find(is_meant).ok_or("a pointer is positions or market")
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let Some(Action::Change(change)) = self.action else {
            let (client, is_json) = self.send.connect_to_read()?;
            return settings::show(&client, is_json);
        };
        let runner = self.send.connect()?;
        let (command, setting) = change.resolve(&runner)?;
        runner.configure(&format!("admin {command}"), &setting)
    }
}

impl Change {
    /// The subcommand in its plainest form, and what it sets.
    fn resolve(self, runner: &Runner) -> Result<(String, Setting)> {
        let with_address = |name: &str, target: Target, setting: &dyn Fn(Address) -> Setting| {
            let address = runner.resolve(&target.named)?;
            ensure!(
                !address.is_zero(),
                "the zero address cannot be set; see `shapes admin --help` for what clears or ends a role"
            );
            ensure!(address != runner.client().address, "{address} is the Shapes contract itself; name another");
            Ok((format!("{name} {address}"), setting(address)))
        };
        Ok(match self {
            Self::SetMintFee { amount } => {
                let wei = amount::wei(&amount.join(" "))?;
                (format!("set-mint-fee {}", amount::ether(wei)), Setting::MintFee { wei })
            }
            Self::SetFeeRecipient(target) => {
                with_address("set-fee-recipient", target, &|recipient| Setting::FeeRecipient { recipient })?
            }
            Self::WithdrawFees { recipient } => {
                let recipient = match recipient {
                    Some(named) => runner.resolve(&named)?,
                    None => runner.client().view(I::feeRecipientCall)?,
                };
                let owed = runner.client().view(I::feesOwedToCall { recipient })?;
                runner.connection.say(&format!("{recipient} is owed {} ETH.", amount::ether(owed)));
                (format!("withdraw-fees {recipient}"), Setting::WithdrawFees { recipient })
            }
            Self::SetPointer { pointer: WhichPointer { pointer }, target } => {
                with_address(&format!("set-pointer {pointer}"), target, &|target| Setting::Pointer {
                    pointer,
                    target: Some(target),
                })?
            }
            Self::ClearPointer(WhichPointer { pointer }) => {
                (format!("clear-pointer {pointer}"), Setting::Pointer { pointer, target: None })
            }
            Self::LockPointer(WhichPointer { pointer }) => {
                (format!("lock-pointer {pointer}"), Setting::LockPointer { pointer })
            }
            Self::SetRenderer(target) => {
                with_address("set-renderer", target, &|address| Setting::Renderer { address })?
            }
            Self::SetCollection(target) => {
                with_address("set-collection", target, &|address| Setting::Collection { address })?
            }
            Self::SetText(flags) => flags.resolve(runner)?,
            Self::RefreshMetadata => ("refresh-metadata".into(), Setting::RefreshMetadata),
            Self::LockPresentation => ("lock-presentation".into(), Setting::LockPresentation),
            Self::Transfer(target) => with_address("transfer", target, &|admin| Setting::TransferAdmin { admin })?,
            Self::Renounce => ("renounce".into(), Setting::RenounceAdmin),
        })
    }
}

impl TextFlags {
    fn resolve(self, runner: &Runner) -> Result<(String, Setting)> {
        let collection = runner.client().view(I::collectionCall)?;
        let present = Text::read(runner.client(), collection)?;
        let mut command = String::from("set-text");
        let mut choose = |flag: &str, given: Option<String>, present: String| {
            command.extend(given.as_ref().map(|text| format!(" --{flag} {}", command_line::word(text))));
            given.unwrap_or(present)
        };
        let setting = Setting::Text {
            collection,
            name_prefix: choose("name-prefix", self.name_prefix, present.name_prefix),
            description: choose("description", self.description, present.description),
            owner_token_description: choose(
                "owner-token-description",
                self.owner_token_description,
                present.owner_token_description,
            ),
        };
        Ok((command, setting))
    }
}
