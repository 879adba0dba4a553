//! The flags that name an account, as cast has them.

use super::{browser::BrowserFlags, names};
use crate::flags::{self, Named, Secret};
use alloy_primitives::Address;
use alloy_signer_local::PrivateKeySigner;
use anyhow::{Context, Result, bail};
use clap::{ArgMatches, parser::ValueSource};
use shapes_wallet::{Client, Signer, keys};
use shapes_web::SigningPage;
use std::{
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    rc::Rc,
    time::Duration,
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Account")]
pub(crate) struct AccountFlags {
    // It comes first, since each later field takes its value out of the matches.
    #[command(flatten)]
    typed_key: TypedKey,

    /// The account; alone, it is enough for --dry-run and --export
    #[arg(long, short, env = "ETH_FROM", value_parser = flags::named, value_name = "ADDRESS")]
    from: Option<Named>,

    /// Let the node sign, for --from or else for its first account
    #[arg(long)]
    unlocked: bool,

    /// A private key
    #[arg(long, env = "ETH_PRIVATE_KEY", value_name = "KEY")]
    private_key: Option<Secret>,

    /// An encrypted key file
    #[arg(long, env = "ETH_KEYSTORE", value_name = "FILE")]
    keystore: Option<PathBuf>,

    /// A key file's name in ~/.foundry/keystores
    #[arg(long, env = "ETH_KEYSTORE_ACCOUNT", value_name = "NAME")]
    account: Option<String>,

    /// The key file's password; without one, it is asked for
    #[arg(long, allow_hyphen_values = true)]
    password: Option<Password>,

    /// A file that holds that password
    #[arg(long, env = "ETH_PASSWORD", value_name = "FILE")]
    password_file: Option<Secret>,

    /// A seed phrase, or a file that holds one
    #[arg(long, env = "ETH_MNEMONIC", value_name = "PHRASE")]
    mnemonic: Option<Secret>,

    /// Which of the phrase's accounts
    #[arg(long, default_value_t = 0, value_name = "N")]
    mnemonic_index: u32,

    /// A path, in place of --mnemonic-index
    #[arg(long, value_name = "PATH")]
    mnemonic_derivation_path: Option<String>,

    /// The phrase's BIP-39 passphrase
    #[arg(long, allow_hyphen_values = true, value_name = "PASSPHRASE")]
    mnemonic_passphrase: Option<Password>,

    #[command(flatten)]
    browser: BrowserFlags,
}

/// Text that is never shown. Unlike a [`Secret`], a password keeps its spaces.
#[derive(Clone)]
struct Password(String);

impl From<String> for Password {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl std::fmt::Debug for Password {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("…")
    }
}

/// The key flag that is on the command line, if any. A key in the environment yields to `--unlocked` and `--browser`.
#[derive(Debug)]
struct TypedKey(Option<String>);

impl clap::FromArgMatches for TypedKey {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_typed = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
        let typed = ["private_key", "keystore", "account", "mnemonic"].into_iter().find(is_typed);
        Ok(Self(typed.map(|id| format!("--{}", id.replace('_', "-")))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl clap::Args for TypedKey {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}

/// The account that the flags name.
pub(crate) struct Account {
    pub(crate) address: Address,
    /// The name that `--from` gave, if it gave one.
    pub(super) name: Option<Named>,
    /// `None` if the flags give only the address.
    pub(crate) signer: Option<Signer>,
    /// The page that leads to the signer, under `--browser`.
    pub(super) page: Option<Rc<SigningPage>>,
}

impl AccountFlags {
    /// `timeout` is how long a browser's wallet may take over each answer.
    pub(crate) fn resolve(&self, client: &Client, timeout: Duration) -> Result<Account> {
        let other_signer = [(self.unlocked, "--unlocked"), (self.browser.is_on, "--browser")];
        let other_signer = other_signer.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag));
        if let (Some(key), Some(other)) = (&self.typed_key.0, other_signer) {
            bail!("{key} and {other} each name a signer; leave one of them out");
        }
        let name = self.from.clone();
        let from = name.as_ref().map(|named| names::resolve(named, client)).transpose()?;
        if self.browser.is_on {
            let (signer, page) = self.browser.connect(client, from, timeout)?;
            return Ok(Account { address: signer.address(), name, signer: Some(signer), page: Some(page) });
        }
        let signer =
            if self.unlocked { Some(self.node_account(client, from)?) } else { self.key(from)?.map(Signer::Key) };
        let advice = "give --from, --private-key, --keystore, --mnemonic or --browser, or --unlocked on a dev chain";
        let address = signer.as_ref().map(Signer::address).or(from);
        let address = address.with_context(|| format!("no account is named; {advice}"))?;
        if let Some(from) = from.filter(|from| *from != address) {
            bail!("--from is {from}, but the key is that of {address}; leave one of them out");
        }
        Ok(Account { address, name, signer, page: None })
    }

    fn node_account(&self, client: &Client, from: Option<Address>) -> Result<Signer> {
        if let Some(from) = from {
            return Ok(Signer::Node(from));
        }
        let first = *client.accounts()?.first().context("the node has no accounts of its own; give a key")?;
        if self.private_key.is_some() || self.keystore().is_some() || self.mnemonic.is_some() {
            tracing::warn!("--unlocked takes the node's first account, {first}, and not the key in the environment");
        }
        Ok(Signer::Node(first))
    }

    fn keystore(&self) -> Option<PathBuf> {
        let in_foundry = |name| std::env::home_dir().unwrap_or_default().join(".foundry/keystores").join(name);
        self.keystore.clone().or(self.account.as_ref().map(in_foundry))
    }

    fn key(&self, from: Option<Address>) -> Result<Option<PrivateKeySigner>> {
        Ok(match (&self.private_key, self.keystore(), &self.mnemonic) {
            (None, None, None) => None,
            (Some(key), None, None) => Some(keys::from_private_key(&key.0)?),
            (None, Some(path), None) => Some(keys::from_keystore(&path, || self.password())?),
            (None, None, Some(mnemonic)) => Some(self.derived_key(&mnemonic.0, from)?),
            _ => bail!(
                "more than one of --private-key, --keystore and --mnemonic is set, perhaps in the environment; keep one"
            ),
        })
    }

    fn derived_key(&self, mnemonic: &str, from: Option<Address>) -> Result<PrivateKeySigner> {
        let phrase = if Path::new(mnemonic).is_file() { read_text(mnemonic, "--mnemonic")? } else { mnemonic.into() };
        let passphrase = self.mnemonic_passphrase.as_ref().map_or("", |given| &given.0);
        let path = self.mnemonic_derivation_path.clone().unwrap_or(format!("m/44'/60'/0'/0/{}", self.mnemonic_index));
        let standard = keys::from_mnemonic(&phrase, passphrase, &path)?;
        match keys::legacy_key(&phrase, passphrase, &path) {
            Some(legacy) if from == Some(legacy.address()) => return Ok(legacy),
            Some(legacy) if from.is_none() => tracing::warn!(
                "this passphrase gives {} by BIP-39, and {} in cast and shapes 0.1.0; choose one with --from",
                standard.address(),
                legacy.address()
            ),
            _ => {}
        }
        Ok(standard)
    }

    fn password(&self) -> Result<String> {
        match (&self.password, &self.password_file) {
            (Some(password), _) => Ok(password.0.clone()),
            // Trailing space goes, as in cast. So do the blank lines that an editor may add.
            (_, Some(file)) => {
                Ok(read_text(&file.0, "--password-file")?.trim_start_matches(['\r', '\n']).trim_end().into())
            }
            _ if io::stdin().is_terminal() => Ok(rpassword::prompt_password("Keystore password: ")?),
            _ => bail!("the keystore needs --password or --password-file, as there is no terminal to ask on"),
        }
    }
}

/// Reads the file that a flag names. The error leaves the path out, since a secret may have been given in its place.
fn read_text(path: &str, flag: &str) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read the file of {flag} as UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
