//! Flags that several commands share, and values as people type them.

use alloy_dyn_abi::DynSolType;
use alloy_primitives::Address;
use anyhow::{Context, Result};
use shapes_index::store::{Location, Reader, Snapshot};
use shapes_protocol::{Formation, Gene};
use shapes_wallet::ens;
use std::{fmt, num::ParseIntError, str::FromStr};

pub(crate) const DEFAULT_DATABASE: &str = "shapes.db";
const FORMATIONS: [Formation; 5] =
    [Formation::Fragment, Formation::Direct, Formation::Composed, Formation::Complete, Formation::Black];

/// A value that may hold a key. clap repeats what it cannot parse, so these are read as plain text and checked later.
#[derive(Clone)]
pub(crate) struct Secret(pub(crate) String);

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.trim().into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Database {
    /// A SQLite file, or a postgres:// URL
    #[arg(long, env = "DATABASE_URL", help_heading = "Database", default_value = DEFAULT_DATABASE, value_name = "PATH")]
    database: Secret,
}

impl Database {
    pub(crate) fn location(&self) -> Result<Location> {
        Location::parse(&self.database.0).context("cannot use --database")
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        Ok(Reader::new(self.location()?).snapshot(None)?)
    }
}

/// An account as someone names it. Only a node can tell which address that is, or whether the chain is the right one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Named {
    Address(Address),
    /// An address on one chain, as Safe writes it: `eth:0x…`.
    OnChain {
        prefix: &'static str,
        chain_id: u64,
        address: Address,
    },
    /// A normalised ENS name.
    Ens(String),
}

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => write!(f, "{address}"),
            Self::OnChain { prefix, address, .. } => write!(f, "{prefix}:{address}"),
            Self::Ens(name) => f.write_str(name),
        }
    }
}

/// An address, with or without a chain's prefix, or an ENS name.
pub(crate) fn named(text: &str) -> Result<Named, String> {
    let text = text.trim();
    if let Some((prefix, digits)) = text.split_once(':') {
        let (prefix, chain_id) = shapes_plan::address::chain_prefix(prefix).ok_or_else(|| {
            format!("the prefix {:?} is not that of a chain with Shapes; those are eth and sep", excerpt(prefix))
        })?;
        return Ok(Named::OnChain { prefix, chain_id, address: bare_address(digits)? });
    }
    // No top-level domain starts with a digit, so an amount such as 0.5 is not taken for a name.
    if text.rsplit_once('.').is_some_and(|(_, domain)| domain.starts_with(char::is_alphabetic)) {
        return ens::normalize(text).map(Named::Ens).map_err(|error| error.to_string());
    }
    if text.starts_with("0x") || text.starts_with("0X") || text.parse::<Address>().is_ok() {
        return bare_address(text).map(Named::Address);
    }
    Err("an account is 0x and 40 hex digits, or an ENS name such as alice.eth".into())
}

/// An address, with or without Ethereum's prefix `eth:`.
pub(crate) fn address(text: &str) -> Result<Address, String> {
    let prefixed = text.split_once(':').filter(|(prefix, _)| prefix.trim().eq_ignore_ascii_case("eth"));
    bare_address(prefixed.map_or(text, |(_, digits)| digits))
}

fn bare_address(text: &str) -> Result<Address, String> {
    shapes_plan::address::read(text).map_err(|error| error.to_string())
}

/// Decimal, with any separators, or hex.
pub(crate) fn block_number(text: &str) -> Result<u64, String> {
    let digits = text.trim().replace([',', '_'], "").to_ascii_lowercase();
    let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    number.map(u64::from).map_err(|_| "a block is a number, such as 25898721".into())
}

/// A whole number, with any space around it.
pub(crate) fn number<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T, ParseIntError> {
    text.trim().parse()
}

/// A switch, as a variable gives it.
pub(crate) fn boolean(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "on" | "1" => Ok(true),
        "false" | "f" | "no" | "n" | "off" | "0" => Ok(false),
        _ => Err("give true or false".into()),
    }
}

/// A count, with any separators.
pub(crate) fn calls(text: &str) -> Result<u64, String> {
    let calls = number(&text.replace([',', '_'], "")).ok().filter(|calls: &u64| *calls > 0);
    calls.ok_or_else(|| "a limit is a number of calls above 0, such as 20000".into())
}

/// A price per gas as cast reads it: in wei, unless a unit follows.
pub(crate) fn gas_price(text: &str) -> Result<u128, String> {
    let wei = DynSolType::Uint(128).coerce_str(&text.trim().to_lowercase()).ok().and_then(|value| value.as_uint());
    wei.map(|(wei, _)| wei.to()).ok_or_else(|| "a price is whole wei, or a number with its unit such as 1.5gwei".into())
}

/// An ink, by its name in any case or by its number.
pub(crate) fn gene(text: &str) -> Result<Gene, String> {
    let is_meant =
        |gene: &Gene| gene.name().eq_ignore_ascii_case(text.trim()) || gene.index().to_string() == text.trim();
    Gene::ALL
        .into_iter()
        .find(is_meant)
        .ok_or_else(|| format!("an ink is one of {}", Gene::ALL.map(Gene::name).join(", ")))
}

/// A formation, by its name in any case.
pub(crate) fn formation(text: &str) -> Result<Formation, String> {
    let meant = FORMATIONS.into_iter().find(|formation| formation.name().eq_ignore_ascii_case(text.trim()));
    meant.ok_or_else(|| format!("a formation is one of {}", FORMATIONS.map(Formation::name).join(", ")))
}

/// The start of what someone typed, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    text.trim().chars().take(60).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_in_any_one_case() {
        let checksummed = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
        for text in [checksummed.into(), checksummed.to_uppercase(), format!(" {} ", &checksummed.to_lowercase()[2..])]
        {
            assert_eq!(address(&text).unwrap().to_string(), checksummed);
        }
        assert!(address(&checksummed.replace("66", "67")).unwrap_err().contains("checksum"));
        assert!(address("0x12").is_err());
    }

    #[test]
    fn accounts_are_named_by_address_prefix_or_name() {
        let plain = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
        for (text, shown) in [
            (plain[2..].to_lowercase(), plain.to_string()),
            (format!("ETH:{}", plain.to_uppercase()), format!("eth:{plain}")),
            (format!(" Sep: {plain}"), format!("sep:{plain}")),
            (" Pay.Alice.ETH ".into(), "pay.alice.eth".into()),
            ("0xalice.eth".into(), "0xalice.eth".into()),
        ] {
            assert_eq!(named(&text).unwrap().to_string(), shown);
        }
        assert_eq!(address(&format!("Eth:{plain}")).unwrap().to_string(), plain);
        assert!(address(&format!("sep:{plain}")).is_err());
        for (text, cause) in [
            (format!("oeth:{plain}"), "\"oeth\""),
            (format!("eth:{}", plain.replace("66", "67")), "checksum"),
            ("eth:alice.eth".into(), "40 hex digits"),
            ("alice".into(), "or an ENS name"),
            ("0.5".into(), "or an ENS name"),
            ("аlice.eth".into(), "ASCII"),
        ] {
            assert!(named(&text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn prices_are_wei_unless_they_have_a_unit() {
        for text in ["1500000000", "1.5gwei", " 1.5 GWei ", "0.0000000015ether", "0x59682f00", "15e8"] {
            assert_eq!(gas_price(text), Ok(1_500_000_000), "{text}");
        }
        for text in ["1.5", "1,5gwei", "-1", "", "1e40"] {
            assert!(gas_price(text).is_err(), "{text}");
        }
    }

    #[test]
    fn blocks_are_read_as_explorers_show_them() {
        assert_eq!(["25,898,721", " 25_898_721", "0x18B2EE1"].map(block_number), [const { Ok(25_898_721) }; 3]);
        assert!(block_number("latest").is_err());
    }
}
