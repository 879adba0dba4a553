//! The plans of the tools for Shapes.

use super::{Proposal, Proposed, address, at_least_one, denominations, exactly_one, funds, other_recipient, recipient};
use crate::{
    explorer::{
        parts::counted,
        workbench::{
            MOST_SHAPES,
            fields::*,
            form::{Form, field_error, within_limit},
            holdings::Holdings,
            words,
        },
    },
    failure::Failure,
};
use shapes_plan::{Depth, Draft, Plan, Setting, Step, amount, gas, ids};
use shapes_protocol::TokenId;

/// A plan of steps on these Shapes, which the account must hold.
fn draft(
    holdings: &mut Holdings<'_>,
    ids: &[TokenId],
    add_steps: impl FnOnce(&mut Draft<'_>) -> shapes_plan::Result<()>,
) -> Result<Plan, Failure> {
    let wallet = holdings.wallet(ids)?;
    let mut draft = Draft::new(&wallet, gas::CAP);
    add_steps(&mut draft)?;
    Ok(draft.finish()?)
}

pub(in super::super) fn transfer(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let ids = at_least_one(form.shapes()?, "a Shape")?;
    let to = recipient(holdings, form)?;
    let plan = draft(holdings, &ids, |draft| draft.extend(ids.iter().map(|&id| Step::Transfer { id, to })))?;
    Ok(Proposal::new(format!("Send {} to {}", words::shapes(&ids), words::short(to)), plan))
}

pub(in super::super) fn pay(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let ladder = holdings.ladder();
    let units = form.required(AMOUNT, |text| amount::units(text, ladder))?;
    let to = recipient(holdings, form)?;
    let (wallet, policy) = funds(holdings, form, &[], true)?;
    let title = format!("Pay {} to {}", words::units(units, ladder), words::short(to));
    Ok(Proposal::new(title, shapes_plan::pay(&wallet, units, to, &policy)?))
}

pub(in super::super) fn mint(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let (listed, warning) = denominations(holdings, form, DENOMINATIONS)?;
    let count = form.optional(COUNT, |text| {
        let count = text.replace(['_', ' '], "").parse().ok().filter(|count| (1..=MOST_SHAPES).contains(count));
        count.ok_or(format!("give a whole number from 1 to {MOST_SHAPES}"))
    })?;
    let all = listed.into_iter().flat_map(|rung| std::iter::repeat_n(rung, count.unwrap_or(1)));
    let all = within_limit(all.collect())?;
    let to = other_recipient(holdings, form)?;
    let plan = if form.is_on(COMPLETE) {
        // A Complete Shape takes a mint for each unit.
        within_limit(all.iter().flat_map(|rung| 0..rung.units()).take(MOST_SHAPES + 1).collect())?;
        shapes_plan::mint_complete(&holdings.wallet(&[])?, &all, to, gas::CAP)?
    } else {
        draft(holdings, &[], |draft| draft.mint(&all, to))?
    };
    Ok(Proposal::new(format!("Mint {}", words::denominations(&all, holdings.ladder())), plan).noting(warning))
}

pub(in super::super) fn split(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let id = exactly_one(form.shapes()?, "one Shape")?;
    let (outputs, warning) = denominations(holdings, form, PIECES)?;
    let to = other_recipient(holdings, form)?;
    let plan = draft(holdings, &[id], |draft| draft.split(id, &outputs, to))?;
    Ok(Proposal::new(format!("Split #{id} into {}", counted(outputs.len(), "Shape")), plan).noting(warning))
}

pub(in super::super) fn compose(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let mut ids = at_least_one(form.shapes()?, "two Shapes or more")?;
    let survivor = form.optional(SURVIVOR, ids::one)?;
    ids.sort_unstable_by_key(|id| (Some(*id) != survivor, *id));
    if survivor.is_some_and(|survivor| survivor != ids[0]) {
        return Err(field_error(SURVIVOR, "it must be one of the ticked Shapes"));
    }
    let plan = draft(holdings, &ids, |draft| draft.compose(&ids))?;
    Ok(Proposal::new(format!("Compose {} into #{}", words::shapes(&ids[1..]), ids[0]), plan))
}

pub(in super::super) fn decompose(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let ids = at_least_one(form.shapes()?, "a Shape")?;
    let depth = match (form.is_on(WHOLE_TREE), form.is_on(WHOLE_STACK)) {
        (true, _) => Depth::Tree,
        (_, true) => Depth::Stack,
        _ => Depth::Record,
    };
    let to = other_recipient(holdings, form)?;
    let plan = draft(holdings, &ids, |draft| ids.iter().try_for_each(|id| draft.decompose(*id, depth, to)))?;
    Ok(Proposal::new(format!("Decompose {}", words::shapes(&ids)), plan))
}

pub(in super::super) fn reshape(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    if form.is_on(FEWEST) {
        if form.is_on(TARGETS) {
            return Err(field_error(TARGETS, "leave it empty to end with as few Shapes as possible"));
        }
        let (wallet, policy) = funds(holdings, form, &[], true)?;
        return Ok(Proposal::new("Reshape into the fewest Shapes", shapes_plan::fewest(&wallet, &policy)?));
    }
    let (targets, warning) = denominations(holdings, form, TARGETS)?;
    let (wallet, policy) = funds(holdings, form, &[], true)?;
    let reach = if form.is_on(COMPLETE) { shapes_plan::reshape_complete } else { shapes_plan::reshape };
    let title = format!("Reshape into {}", words::denominations(&targets, wallet.ladder));
    Ok(Proposal::new(title, reach(&wallet, &targets, &policy)?).noting(warning))
}

pub(in super::super) fn redeem(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let ids = at_least_one(form.shapes()?, "a Shape")?;
    let to = other_recipient(holdings, form)?;
    let plan = draft(holdings, &ids, |draft| draft.extend(ids.iter().map(|&id| Step::Redeem { id, to })))?;
    Ok(Proposal::new(format!("Redeem {}", words::shapes(&ids)), plan))
}

pub(in super::super) fn revoke(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Proposed {
    let operator = address(holdings, form, OPERATOR)?.filter(|operator| !operator.is_zero());
    let operator = operator.ok_or_else(|| field_error(OPERATOR, "give the address that was approved"))?;
    let setting = Setting::Operator { operator, is_approved: false };
    let plan = draft(holdings, &[], |draft| draft.extend([Step::Configure { setting }]))?;
    let note = format!("{operator} can then no longer take this account's Shapes.");
    Ok(Proposal::new("Revoke an approval", plan).noting([note]))
}
