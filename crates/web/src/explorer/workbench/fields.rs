//! The inputs that tools have. A field's name is its parameter in the address.

use maud::{Markup, html};
use shapes_plan::custody::terms::{USUAL_DURATION, USUAL_INCREMENT};

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) label: &'static str,
    control: Control,
}

#[derive(Clone, Copy)]
enum Control {
    /// With a hint.
    Text(&'static str),
    /// With a hint, and room for an address.
    Account(&'static str),
    Switch,
}

const fn text(name: &'static str, label: &'static str, hint: &'static str) -> Field {
    Field { name, label, control: Control::Text(hint) }
}

const fn account(name: &'static str, label: &'static str, hint: &'static str) -> Field {
    Field { name, label, control: Control::Account(hint) }
}

const fn switch(name: &'static str, label: &'static str) -> Field {
    Field { name, label, control: Control::Switch }
}

pub(super) const MORE: Field = text("more", "More Shapes, by id", "e.g. 12, 3-7");
pub(super) const AMOUNT: Field = text("amount", "Amount in ETH", "e.g. 0.13");
pub(super) const DENOMINATIONS: Field = text("amount", "Denominations", "e.g. 1, or 0.5, 0.1x5");
pub(super) const COUNT: Field = text("count", "How many of each", "1");
pub(super) const RECIPIENT: Field = account("to", "Recipient", "0x…");
pub(super) const OTHER_RECIPIENT: Field = account("to", "Recipient", "this account");
pub(super) const PIECES: Field = text("into", "Split into", "e.g. 0.5, 0.1x5");
pub(super) const SURVIVOR: Field = text("survivor", "Survivor", "the lowest id");
pub(super) const TARGETS: Field = text("into", "End with", "e.g. 1x2, 0.5");
pub(super) const FEWEST: Field = switch("fewest", "End with as few Shapes as possible");
pub(super) const COMPLETE: Field = switch("complete", "Make each one Complete");
pub(super) const WHOLE_STACK: Field = switch("all", "Undo every compose on its stack");
pub(super) const WHOLE_TREE: Field = switch("tree", "And those of the Shapes that come out");
pub(super) const KEEP: Field = text("keep", "Leave these ids alone", "e.g. 12, 3-7");
pub(super) const USE_OWNER_TOKEN: Field = switch("use-owner-token", "May use the owner token");
pub(super) const END_OWNER_TOKEN: Field = switch("use-owner-token", "May end the owner token for good");
pub(super) const BREAK_COMPLETE: Field = switch("break-complete", "May break a Complete Shape");
pub(super) const APPROVE_ALL: Field = switch("approve-all", "Approve the contract for all Shapes, until revoked");
pub(super) const OPERATOR: Field = account("operator", "Operator", "0x…");
pub(super) const CONTRACT: Field = account("contract", "Contract", "the primary one");
pub(super) const CHANGE: Field = text("amount", "Add from other Shapes, in ETH", "e.g. 0.25");
pub(super) const MINTS: Field = text("mint", "Add by minting, in ETH", "e.g. 0.37, or 0.01x3");
pub(super) const AS_ETHER: Field = switch("eth", "Destroy the Shapes, and take out their ETH");
pub(super) const RESERVE: Field = text("reserve", "Reserve in ETH", "the ETH in the lot");
pub(super) const DURATION: Field = text("duration", "Duration", USUAL_DURATION);
pub(super) const INCREMENT: Field = text("increment", "Increment", USUAL_INCREMENT);
pub(super) const EXTENSION: Field = text("extension", "Extension", "15m");
pub(super) const START: Field = text("start", "Start", "at once, or 2h");
pub(super) const COLLECTION: Field = account("collection", "Or sell from another collection", "0x…");
pub(super) const TOKEN: Field = text("token", "Its token's id", "e.g. 12");
pub(super) const WHOLE_BID: Field = text("amount", "Whole bid in ETH", "e.g. 0.15");
pub(super) const MINT_THE_REST: Field = switch("mint", "Mint what is lacking, with ETH");

impl Field {
    pub(super) fn draw(self, value: Option<&str>) -> Markup {
        let id = format!("field-{}", self.name);
        html! {
            @match self.control {
                Control::Switch => label.switch { input type="checkbox" name=(self.name) checked[value.is_some()]; (self.label) },
                Control::Text(hint) | Control::Account(hint) => div.input.wide[matches!(self.control, Control::Account(_))] {
                    label for=(id) { (self.label) }
                    input id=(id) name=(self.name) value=[value] placeholder=(hint) spellcheck="false";
                },
            }
        }
    }
}
