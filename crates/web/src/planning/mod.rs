//! What the workbench and GraphQL's previews both need before they call the planner.

mod addresses;
mod wallets;

pub(crate) use addresses::{BadRecipient, address, check_recipient, is_published_custodian};
pub(crate) use wallets::{Funds, WalletLimits, funds, wallet};
