//! The flags that name an account, as cast has them.

use crate::flags::{self, Secret};
use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
use shapes_wallet::{Client, Signer};
use std::{
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Account")]
pub(crate) struct AccountFlags {
    /// The account; alone, it is enough for --dry-run and --export
    #[arg(long, short, env = "ETH_FROM", value_parser = flags::address, value_name = "ADDRESS")]
    from: Option<Address>,

    /// Let the node sign, for --from or else for its first account
    #[arg(long)]
    unlocked: bool,

    /// A private key
    #[arg(long, env = "ETH_PRIVATE_KEY", hide_env_values = true, value_name = "KEY")]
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
    #[arg(long, env = "ETH_PASSWORD", hide_env_values = true, value_name = "FILE")]
    password_file: Option<Secret>,

    /// A seed phrase, or a file that holds one
    #[arg(long, env = "ETH_MNEMONIC", hide_env_values = true, value_name = "PHRASE")]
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

/// The account that the flags name.
pub(crate) struct Account {
    pub(crate) address: Address,
    /// `None` if the flags give only the address.
    pub(crate) signer: Option<Signer>,
}

impl AccountFlags {
    pub(crate) fn resolve(&self, client: &Client) -> Result<Account> {
        let Some(signer) = self.signer(client)? else {
            let advice = "give --from, --private-key, --keystore or --mnemonic, or --unlocked on a dev chain";
            let address = self.from.with_context(|| format!("no account is named; {advice}"))?;
            return Ok(Account { address, signer: None });
        };
        let address = signer.address();
        if let Some(from) = self.from.filter(|from| *from != address) {
            bail!("--from is {from}, but the key is that of {address}; leave one of them out");
        }
        Ok(Account { address, signer: Some(signer) })
    }

    fn signer(&self, client: &Client) -> Result<Option<Signer>> {
        if self.unlocked {
            let address = match self.from {
                Some(address) => address,
                None => *client.accounts()?.first().context("the node has no accounts of its own; give a key")?,
            };
            return Ok(Some(Signer::Unlocked(address)));
        }
        let foundry_keystore = self
            .account
            .as_ref()
            .map(|name| std::env::home_dir().unwrap_or_default().join(".foundry/keystores").join(name));
        let keystore = self.keystore.clone().or(foundry_keystore);
        let given = [self.private_key.is_some(), keystore.is_some(), self.mnemonic.is_some()];
        ensure!(
            given.into_iter().filter(|is_given| *is_given).count() <= 1,
            "more than one of --private-key, --keystore and --mnemonic is set, perhaps in the environment; keep one"
        );
        Ok(Some(match (&self.private_key, keystore, &self.mnemonic) {
            (Some(key), ..) => Signer::from_private_key(&key.0)?,
            (_, Some(path), _) => Signer::from_keystore(&path, || self.password())?,
            (.., Some(Secret(given))) => {
                let phrase = if Path::new(given).is_file() { read_text(given, "--mnemonic")? } else { given.clone() };
                let path =
                    self.mnemonic_derivation_path.clone().unwrap_or(format!("m/44'/60'/0'/0/{}", self.mnemonic_index));
                Signer::from_mnemonic(&phrase, self.mnemonic_passphrase.as_ref().map_or("", |given| &given.0), &path)?
            }
            _ => return Ok(None),
        }))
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
