//! All that the workbench can do. A tool's name is its `tool` or `action` in the address.

use super::{
    fields::*,
    form::Form,
    holdings::Holdings,
    pickers::Picker::{self, *},
    plans::{Proposal, auctions, packs, shapes},
};
use crate::failure::Failure;

pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) label: &'static str,
    /// What follows "Preview" on its button.
    pub(super) noun: &'static str,
    pub(super) help: &'static str,
    pub(super) pickers: &'static [Picker],
    pub(super) fields: &'static [Field],
    /// The fields that are folded away until one is used.
    pub(super) options: &'static [Field],
    pub(super) plan: fn(&mut Holdings<'_>, &Form<'_>) -> Result<Proposal, Failure>,
}

impl Tool {
    /// The fields that are always in view. Wherever Shapes can be ticked, they can be typed too.
    pub(super) fn open_fields(&self) -> impl Iterator<Item = &'static Field> {
        self.fields.iter().chain(self.pickers.contains(&Shapes).then_some(&MORE))
    }
}

/// Each group opens with its first tool.
pub(super) const GROUPS: [(&str, &[Tool]); 3] = [("Shapes", SHAPES), ("Packs", PACKS), ("Auctions", AUCTIONS)];

pub(super) fn named(name: &str) -> Result<&'static Tool, Failure> {
    let mut tools = GROUPS.iter().flat_map(|(_, tools)| *tools);
    tools
        .find(|tool| tool.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| Failure::bad_request("there is no such operation"))
}

const SHAPES: &[Tool] = &[
    Tool {
        name: "transfer",
        label: "Send",
        noun: "transfer",
        help: "Give the ticked Shapes to another account.",
        pickers: &[Shapes],
        fields: &[RECIPIENT],
        options: &[],
        plan: shapes::transfer,
    },
    Tool {
        name: "pay",
        label: "Pay",
        noun: "payment",
        help: "Make exact change from this account's Shapes, and send it.",
        pickers: &[],
        fields: &[AMOUNT, RECIPIENT],
        options: &[KEEP, USE_OWNER_TOKEN, BREAK_COMPLETE],
        plan: shapes::pay,
    },
    Tool {
        name: "mint",
        label: "Mint",
        noun: "mint",
        help: "Put ETH into new Shapes, for a fee each.",
        pickers: &[],
        fields: &[DENOMINATIONS, COUNT],
        options: &[OTHER_RECIPIENT, COMPLETE],
        plan: shapes::mint,
    },
    Tool {
        name: "split",
        label: "Split",
        noun: "split",
        help: "Split one ticked Shape into smaller ones, for good.",
        pickers: &[Shapes],
        fields: &[PIECES],
        options: &[OTHER_RECIPIENT],
        plan: shapes::split,
    },
    Tool {
        name: "compose",
        label: "Compose",
        noun: "compose",
        help: "Make the ticked Shapes one. The survivor keeps its id, and a decompose undoes it.",
        pickers: &[Shapes],
        fields: &[SURVIVOR],
        options: &[],
        plan: shapes::compose,
    },
    Tool {
        name: "decompose",
        label: "Decompose",
        noun: "decompose",
        help: "Undo the newest compose of each ticked Shape.",
        pickers: &[Shapes],
        fields: &[],
        options: &[OTHER_RECIPIENT, WHOLE_STACK, WHOLE_TREE],
        plan: shapes::decompose,
    },
    Tool {
        name: "reshape",
        label: "Reshape",
        noun: "reshape",
        help: "Reach some denominations from what this account holds. The rest stays, or becomes change.",
        pickers: &[],
        fields: &[TARGETS, FEWEST],
        options: &[KEEP, COMPLETE, USE_OWNER_TOKEN, BREAK_COMPLETE],
        plan: shapes::reshape,
    },
    Tool {
        name: "redeem",
        label: "Redeem",
        noun: "redeem",
        help: "Destroy the ticked Shapes, and take out their ETH.",
        pickers: &[Shapes],
        fields: &[],
        options: &[OTHER_RECIPIENT],
        plan: shapes::redeem,
    },
    Tool {
        name: "revoke",
        label: "Revoke",
        noun: "revocation",
        help: "Take back an approval for all of this account's Shapes.",
        pickers: &[],
        fields: &[OPERATOR],
        options: &[],
        plan: shapes::revoke,
    },
];

const PACKS: &[Tool] = &[
    Tool {
        name: "pack-open",
        label: "Open",
        noun: "opening",
        help: "Destroy the ticked packs, and take out their Shapes.",
        pickers: &[Packs],
        fields: &[],
        options: &[OTHER_RECIPIENT],
        plan: packs::open,
    },
    Tool {
        name: "pack-create",
        label: "Create",
        noun: "new pack",
        help: "Make a pack of the ticked Shapes, of exact change, of new Shapes, or of all three.",
        pickers: &[Shapes],
        fields: &[CHANGE, MINTS],
        options: &[OTHER_RECIPIENT, CONTRACT, KEEP, USE_OWNER_TOKEN, BREAK_COMPLETE, APPROVE_ALL],
        plan: packs::create,
    },
    Tool {
        name: "pack-add",
        label: "Add",
        noun: "addition",
        help: "Put the ticked Shapes, exact change or new Shapes into one ticked pack.",
        pickers: &[Packs, Shapes],
        fields: &[CHANGE, MINTS],
        options: &[KEEP, USE_OWNER_TOKEN, BREAK_COMPLETE, APPROVE_ALL],
        plan: packs::add,
    },
    Tool {
        name: "pack-merge",
        label: "Merge",
        noun: "merge",
        help: "Move the Shapes of the ticked packs into one of them, and destroy the others.",
        pickers: &[Packs],
        fields: &[SURVIVOR],
        options: &[],
        plan: packs::merge,
    },
    Tool {
        name: "pack-transfer",
        label: "Send",
        noun: "transfer",
        help: "Give the ticked packs to another account.",
        pickers: &[Packs],
        fields: &[RECIPIENT],
        options: &[],
        plan: packs::transfer,
    },
    Tool {
        name: "pack-redeem",
        label: "Redeem",
        noun: "redeem",
        help: "Destroy the ticked packs and their Shapes, and take out the ETH.",
        pickers: &[Packs],
        fields: &[],
        options: &[OTHER_RECIPIENT, END_OWNER_TOKEN],
        plan: packs::redeem,
    },
    Tool {
        name: "pack-unseal",
        label: "Unseal",
        noun: "unsealing",
        help: "Destroy the ticked packs, and keep a claim to their Shapes for later.",
        pickers: &[Packs],
        fields: &[],
        options: &[],
        plan: packs::unseal,
    },
    Tool {
        name: "pack-claim",
        label: "Claim",
        noun: "claim",
        help: "Take what is left in the ticked packs, which were unsealed for this account.",
        pickers: &[Claims],
        fields: &[],
        options: &[AS_ETHER, OTHER_RECIPIENT, END_OWNER_TOKEN],
        plan: packs::claim,
    },
];

const AUCTIONS: &[Tool] = &[
    Tool {
        name: "auction-bid",
        label: "Bid",
        noun: "bid",
        help: "Cards that this account has in the auction count toward the bid, as do ticked Shapes. Exact change makes the rest.",
        pickers: &[OpenAuctions, Shapes],
        fields: &[WHOLE_BID, MINT_THE_REST],
        options: &[KEEP, USE_OWNER_TOKEN, BREAK_COMPLETE, APPROVE_ALL],
        plan: auctions::bid,
    },
    Tool {
        name: "auction-create",
        label: "Sell a Shape",
        noun: "auction",
        help: "Put up one ticked Shape. The duration runs from the first bid.",
        pickers: &[Shapes],
        fields: &[RESERVE, DURATION],
        options: &[INCREMENT, EXTENSION, START, CONTRACT, COLLECTION, TOKEN],
        plan: auctions::sell_token,
    },
    Tool {
        name: "auction-pack",
        label: "Sell a pack",
        noun: "auction",
        help: "Put up one ticked pack. The duration runs from the first bid.",
        pickers: &[Packs],
        fields: &[RESERVE, DURATION],
        options: &[INCREMENT, EXTENSION, START, CONTRACT],
        plan: auctions::sell_pack,
    },
    Tool {
        name: "auction-collect",
        label: "Collect",
        noun: "collection",
        help: "Fetch outbid cards, lots and proceeds from the ticked auctions. With none ticked, fetch all, and what is left in unsealed packs.",
        pickers: &[Dues],
        fields: &[],
        options: &[],
        plan: auctions::collect,
    },
    Tool {
        name: "auction-settle",
        label: "Settle",
        noun: "settlement",
        help: "Close an auction whose time is up. Anyone may, and Collect does it for the winner and the seller.",
        pickers: &[EndedAuctions],
        fields: &[],
        options: &[],
        plan: auctions::settle,
    },
    Tool {
        name: "auction-cancel",
        label: "Cancel",
        noun: "cancellation",
        help: "End an auction of this account that has no bid, and take the lot back.",
        pickers: &[UnbidAuctions],
        fields: &[],
        options: &[],
        plan: auctions::cancel,
    },
];
