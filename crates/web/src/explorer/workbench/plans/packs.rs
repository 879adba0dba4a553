//! The plans of the tools for packs.

use super::{
    Proposal, Proposed, approvals, at_least_one, custodian, denominations, exactly_one, funds, other_recipient,
    recipient,
};
use crate::{
    explorer::{
        parts::counted,
        workbench::{
            fields::*,
            form::{Form, field_error, within_limit},
            holdings::Holdings,
            words,
        },
    },
    failure::Failure,
};
use shapes_index::custody::CustodianKind::Packs;
use shapes_plan::{
    amount::{self, worth},
    custody::{self, Exit, Funds, Pack, PackTarget},
    gas, ids,
};
use shapes_protocol::{Ladder, TokenId};

const IN_THE_PACKS: &str = "Packed";

/// The ticked packs, by ascending id.
pub(super) fn ticked(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Result<Vec<Pack>, Failure> {
    let mut keys = at_least_one(form.keys(&holdings.contracts, Packs)?, "a pack")?;
    keys.sort_unstable();
    let read = |key| {
        let row = holdings.own_pack_row(key)?;
        holdings.pack(&row)
    };
    keys.into_iter().map(read).collect()
}

fn name(packs: &[Pack]) -> String {
    match packs {
        [pack] => format!("pack {}", pack.id),
        _ => counted(packs.len(), "pack"),
    }
}

fn contents(packs: &[Pack]) -> Vec<TokenId> {
    packs.iter().flat_map(|pack| &pack.shapes).copied().collect()
}

fn summaries(packs: &[Pack], ladder: Ladder) -> Vec<String> {
    packs
        .iter()
        .map(|pack| format!("Pack {} holds {}.", pack.id, worth(pack.units, pack.shapes.len(), ladder)))
        .collect()
}

pub(in super::super) fn create(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let contract = custodian(holdings, form, Packs)?;
    let target = PackTarget { contract, pack: None, to: other_recipient(holdings, form)? };
    fill(holdings, form, target)
}

pub(in super::super) fn add(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let pack = exactly_one(ticked(holdings, form)?, "one pack")?;
    pack.check_owner(holdings.account)?;
    let proposal = fill(holdings, form, PackTarget { contract: pack.contract, pack: Some(pack.id), to: None })?;
    Ok(proposal.noting(summaries(&[pack], holdings.ladder())))
}

fn fill(holdings: &mut Holdings<'_>, form: &Form<'_>, target: PackTarget) -> Proposed {
    let ladder = holdings.ladder();
    // One amount is minted as the fewest Shapes.
    let (mints, warning) = match form.text(MINTS).map(|text| amount::units(text, ladder)) {
        None => (Vec::new(), None),
        Some(Ok(units)) => (within_limit(amount::fewest_denominations(units)?)?, None),
        Some(Err(_)) => denominations(holdings, form, MINTS)?,
    };
    let change_units = form.optional(CHANGE, |text| amount::units(text, ladder))?.unwrap_or(0);
    let mut named = form.shapes()?;
    named.sort_unstable();
    if named.is_empty() && change_units == 0 && mints.is_empty() {
        return Err(Failure::bad_request("nothing would go into the pack; tick Shapes, or give an amount"));
    }
    let minted_units: u64 = mints.iter().map(|rung| u64::from(rung.units())).sum();
    let (wallet, policy) = funds(holdings, form, &named, change_units > 0)?;
    let plan = custody::fill(&wallet, target, &Funds { named, change_units, mints }, &approvals(form), &policy)?;
    let total = words::units(plan.units_gone() + minted_units, ladder);
    let title = match target.pack {
        Some(pack) => format!("Add {total} to pack {pack}"),
        None => format!("Create a pack of {total}"),
    };
    let contract = format!("The packs contract is {}.", words::short(target.contract));
    Ok(Proposal::new(title, plan).noting(warning).noting([contract]).then("pack-add"))
}

pub(in super::super) fn merge(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let mut packs = ticked(holdings, form)?;
    if let Some(survivor) = form.optional(SURVIVOR, |text| ids::one(text).or(Err("write a pack's id like 3")))? {
        let place = packs.iter().position(|pack| TokenId::from(pack.id.0) == survivor);
        packs[..=place.ok_or_else(|| field_error(SURVIVOR, "it must be one of the ticked packs"))?].rotate_right(1);
    }
    let (target, sources) = (&packs[0], &packs[1..]);
    if sources.is_empty() || sources.iter().any(|source| source.contract != target.contract) {
        return Err(Failure::bad_request("a merge takes two packs or more, all of one contract"));
    }
    let plan = custody::merge(&holdings.wallet(&[])?, target, sources, holdings.account, gas::CAP)?;
    let proposal = Proposal::new(format!("Merge {} into pack {}", name(sources), target.id), plan);
    Ok(with_contents(proposal, &packs, holdings.ladder()).then("pack-add"))
}

pub(in super::super) fn transfer(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let packs = ticked(holdings, form)?;
    let to = recipient(holdings, form)?;
    let plan = custody::give(&holdings.wallet(&[])?, &packs, holdings.account, to, gas::CAP)?;
    let proposal = Proposal::new(format!("Send {} to {}", name(&packs), words::short(to)), plan);
    Ok(with_contents(proposal, &packs, holdings.ladder()).then("pack-add"))
}

pub(in super::super) fn unseal(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let packs = ticked(holdings, form)?;
    let plan = custody::unseal(&holdings.wallet(&[])?, &packs, holdings.account, gas::CAP)?;
    let proposal = Proposal::new(format!("Unseal {}", name(&packs)), plan);
    Ok(with_contents(proposal, &packs, holdings.ladder()).then("pack-claim"))
}

/// Adds what is in packs whose Shapes stay where they are.
fn with_contents(proposal: Proposal, packs: &[Pack], ladder: Ladder) -> Proposal {
    proposal.noting(summaries(packs, ladder)).showing(IN_THE_PACKS, contents(packs))
}

pub(in super::super) fn open(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    unpack(holdings, form, "Open", false)
}

pub(in super::super) fn redeem(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    unpack(holdings, form, "Redeem", true)
}

pub(in super::super) fn claim(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    for pack in ticked(holdings, form)? {
        pack.check_claimant(holdings.account)?;
    }
    let as_ether = form.is_on(AS_ETHER);
    unpack(holdings, form, if as_ether { "Redeem what is left in" } else { "Claim what is left in" }, as_ether)
}

fn unpack(holdings: &mut Holdings<'_>, form: &Form<'_>, verb: &str, as_ether: bool) -> Proposed {
    let packs = ticked(holdings, form)?;
    let to = other_recipient(holdings, form)?;
    let exit = if as_ether {
        Exit::Ether { to, may_end_owner_token: form.is_on(END_OWNER_TOKEN) }
    } else {
        Exit::Shapes { to }
    };
    let wallet = holdings.wallet_from_custody(&contents(&packs))?;
    let plan = custody::unpack(&wallet, &packs, exit, holdings.account, gas::CAP)?;
    Ok(Proposal::new(format!("{verb} {}", name(&packs)), plan).noting(summaries(&packs, wallet.ladder)))
}
