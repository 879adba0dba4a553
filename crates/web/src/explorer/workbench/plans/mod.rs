//! From a form to a plan. These only read what was asked for: the planner decides.

pub(super) mod auctions;
pub(super) mod packs;
pub(super) mod shapes;

use super::{
    fields::{APPROVE_ALL, BREAK_COMPLETE, CONTRACT, Field, KEEP, OTHER_RECIPIENT, RECIPIENT, USE_OWNER_TOKEN},
    form::{Form, field_error, within_limit},
    holdings::Holdings,
};
use crate::{failure::Failure, planning};
use alloy_primitives::Address;
use shapes_index::custody::CustodianKind;
use shapes_plan::{Permissions, Plan, Policy, Wallet, amount, custody::Approvals, ids};
use shapes_protocol::{Denomination, TokenId};

type Proposed = Result<Proposal, Failure>;

/// A plan, and what its preview says besides.
pub(super) struct Proposal {
    /// What was asked for, as a heading.
    pub(super) title: String,
    pub(super) plan: Plan,
    pub(super) notes: Vec<String>,
    /// Cards to show that no step changes, under a heading.
    pub(super) also_shown: Option<(&'static str, Vec<TokenId>)>,
    /// The tool whose lists show the outcome.
    pub(super) then: &'static str,
}

impl Proposal {
    fn new(title: impl Into<String>, plan: Plan) -> Self {
        Self { title: title.into(), plan, notes: Vec::new(), also_shown: None, then: "transfer" }
    }

    fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    fn showing(self, heading: &'static str, shapes: Vec<TokenId>) -> Self {
        Self { also_shown: Some((heading, shapes)), ..self }
    }

    fn then(self, then: &'static str) -> Self {
        Self { then, ..self }
    }
}

fn at_least_one<T>(ticked: Vec<T>, noun: &str) -> Result<Vec<T>, Failure> {
    Some(ticked).filter(|ticked| !ticked.is_empty()).ok_or_else(|| Failure::bad_request(format!("tick {noun} first")))
}

fn exactly_one<T>(ticked: Vec<T>, noun: &str) -> Result<T, Failure> {
    let one = <[T; 1]>::try_from(at_least_one(ticked, noun)?);
    one.map(|[one]| one)
        .map_err(|many| Failure::bad_request(format!("this takes {noun}, and {} are ticked", many.len())))
}

fn address(holdings: &Holdings<'_>, form: &Form<'_>, field: Field) -> Result<Option<Address>, Failure> {
    form.optional(field, |text| planning::address(text, holdings.snapshot.deployment().chain_id))
}

/// Who gets ETH, Shapes or packs, if not the account. An address at which they would be lost is refused.
fn other_recipient(holdings: &Holdings<'_>, form: &Form<'_>) -> Result<Option<Address>, Failure> {
    let Some(to) = address(holdings, form, OTHER_RECIPIENT)? else { return Ok(None) };
    planning::check_recipient(to, holdings.snapshot.deployment(), holdings.contracts.get(to).is_some())
        .map_err(|problem| field_error(RECIPIENT, problem))?;
    Ok(Some(to).filter(|to| *to != holdings.account))
}

fn recipient(holdings: &Holdings<'_>, form: &Form<'_>) -> Result<Address, Failure> {
    other_recipient(holdings, form)?.ok_or_else(|| field_error(RECIPIENT, "give the address of another account"))
}

/// A list of denominations, and a warning if a comma in it may have been meant as a decimal point.
fn denominations(
    holdings: &Holdings<'_>,
    form: &Form<'_>,
    field: Field,
) -> Result<(Vec<Denomination>, Option<String>), Failure> {
    let ladder = holdings.ladder();
    let list = within_limit(form.required(field, |text| amount::denominations(text, ladder))?)?;
    Ok((list, form.text(field).and_then(|text| amount::comma_warning(text, ladder))))
}

/// The named Shapes, with the account's others if change is to be made, and the limits on making it.
fn funds(
    holdings: &mut Holdings<'_>,
    form: &Form<'_>,
    named: &[TokenId],
    makes_change: bool,
) -> Result<(Wallet, Policy), Failure> {
    let keep = within_limit(form.optional(KEEP, ids::many)?.unwrap_or_default())?;
    // A mistyped id would let the Shape that was meant be used.
    holdings.own_tokens(&keep).map_err(|failure| match failure.status.is_client_error() {
        true => field_error(KEEP, failure.message),
        false => failure,
    })?;
    if let Some(id) = named.iter().find(|id| keep.contains(id)) {
        return Err(field_error(KEEP, format!("Shape #{id} is ticked too")));
    }
    let permissions =
        Permissions { use_owner_token: form.is_on(USE_OWNER_TOKEN), break_complete: form.is_on(BREAK_COMPLETE) };
    let wallet = if makes_change { holdings.whole_wallet(named)? } else { holdings.wallet(named)? };
    Ok((wallet, Policy { keep: keep.into_iter().collect(), permissions, ..Policy::default() }))
}

/// The index keeps no approvals. The plan has them all, and the browser passes over those that are in place.
fn approvals(form: &Form<'_>) -> Approvals {
    Approvals { wants_operator: form.is_on(APPROVE_ALL), ..Approvals::default() }
}

/// The contract in which a pack or an auction is to be made.
fn custodian(holdings: &Holdings<'_>, form: &Form<'_>, kind: CustodianKind) -> Result<Address, Failure> {
    match address(holdings, form, CONTRACT)? {
        None => Ok(holdings.contracts.primary(kind)?.address),
        Some(given) if holdings.contracts.get(given).is_some_and(|it| it.kind == kind) => Ok(given),
        Some(_) => Err(field_error(CONTRACT, format!("this index follows no {} there", kind.noun()))),
    }
}
