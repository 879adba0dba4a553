//! A payment in exact change, planned as `shapes pay` plans it.

use super::{
    arguments,
    outcome::{Outcome, PreviewedToken, Simulation},
    refusals::{self, bad_argument},
    state::{State, UNAVAILABLE, WALLET_LIMITS},
    types::{charged_list, sending_fields},
    warnings::Warning,
};
use crate::graphql::{
    definitions::{Field, Object},
    resolver::{ResolverContext, child, field, input, object, refusal, scalar, text_argument},
};
use alloy_primitives::Address;
use async_graphql::Result;
use shapes_plan::{Permissions, Plan, PlanError, Policy, Step, amount, gas};
use shapes_protocol::Ladder;
use std::sync::Arc;

struct Payment {
    block: u64,
    amount_wei: String,
    needs_another_round: bool,
    steps: Vec<Arc<PaymentStep>>,
    /// What the payee gets.
    tokens: Vec<Arc<PreviewedToken>>,
    warnings: Vec<Warning>,
}

struct PaymentStep {
    outcome: Outcome,
    can_send_now: bool,
}

pub(super) fn query() -> Field {
    let inputs = [
        input("from", "String!").description("The payer, whose own Shapes are used."),
        input("to", "String!").description("The payee."),
        input("amount", "String")
            .description("In ETH unless it names a unit: \"0.13\", \"0.13 ETH\" or \"130000000 gwei\"."),
        input("amountWei", "BigInt").description("In place of `amount`."),
        input("keep", "[BigInt!]").description("Shapes to leave out of the plan."),
        input("useOwnerToken", "Boolean").description("Use the owner token if nothing else will do."),
        input("breakComplete", "Boolean").description("Break a Complete Shape if nothing else will do."),
        input("gasCap", "BigInt").description(format!("The most gas for one transaction; {} by default.", gas::CAP)),
    ];
    let query = field("planPayment", "paymentPlan!", |context| object(plan(context)?));
    inputs
        .into_iter()
        .fold(query.description("The transactions that make exact change, and transfer it."), Field::argument)
}

pub(super) fn plan_type() -> Object {
    let fields = [
        scalar("block", "BigInt!", |it: &Payment| it.block.to_string())
            .description("The block whose state the plan starts from."),
        scalar("amountWei", "BigInt!", |it: &Payment| it.amount_wei.clone()),
        scalar("needsAnotherRound", "Boolean!", |it: &Payment| it.needs_another_round).description(
            "If so, send only the steps with `canSendNow`, which pay nothing yet, and plan again once they are indexed.",
        ),
        child("steps", "[paymentStep!]!", |it: &Payment, context| charged_list(context, &it.steps))
            .description("One for each transaction, in order. The transfers come last."),
        child("tokens", "[previewToken!]!", |it: &Payment, context| charged_list(context, &it.tokens))
            .description("The Shapes that the payee gets."),
        child("warnings", "[previewWarning!]!", |it: &Payment, context| charged_list(context, &it.warnings))
            .description("Those of all the steps, the gravest first."),
    ];
    fields.into_iter().fold(Object::new("paymentPlan"), Object::field)
}

pub(super) fn step_type() -> Object {
    type Shared = Arc<PaymentStep>;
    let own = [
        scalar("canSendNow", "Boolean!", |it: &Shared| it.can_send_now).description(
            "Whether it may follow the steps before it with no new plan. If not, it is right only if nobody else mints or splits.",
        ),
        child("tokens", "[previewToken!]!", |it: &Shared, context| charged_list(context, &it.outcome.tokens))
            .description("The Shapes that it makes, changes or moves, as it leaves them."),
    ];
    let fields = sending_fields(|it: &Shared| &it.outcome.transaction).into_iter().chain(own);
    fields.fold(Object::new("paymentStep"), Object::field)
}

fn plan(context: &ResolverContext<'_>) -> Result<Payment> {
    let state = State::read(context)?;
    // A Shape that has grown since would be given away for its old amount.
    if state.has_stopped {
        let block = state.collection.block;
        let message = format!("a payment needs an index that follows the chain, and this one stopped at block {block}");
        return Err(refusal(UNAVAILABLE, message));
    }
    let ladder = state.deployment.ladder;
    let units = units(context, ladder)?;
    // The schema requires both addresses.
    let payer = state.address("from")?.unwrap_or_default();
    let payee = state.recipient("to")?.unwrap_or_default();
    if payee == payer {
        return Err(bad_argument("to", "that is the payer; give the address of another account"));
    }
    if state.is_custodian(payer) {
        return Err(bad_argument("from", "that is a packs contract or an auction house, which sends no payments"));
    }
    let policy = policy(&state, payer)?;
    let funds = state.funds(payer)?;
    let wallet = state.wallet(funds.tokens.clone())?;
    let plan = shapes_plan::pay(&wallet, units, payee, &policy).map_err(|error| match error {
        PlanError::TooLittle { .. } | PlanError::NeedsPermission(_) if funds.is_partial => refusal(
            "TooLarge",
            format!("no plan was found, but {}; `shapes pay` draws on all", WALLET_LIMITS.partial_note()),
        ),
        error => refusals::of_plan(error),
    })?;

    let steps = steps(&plan, Simulation::new(&state, payer, wallet, &funds.tokens))?;
    let results = steps.iter().flat_map(|step| &step.outcome.tokens);
    Ok(Payment {
        block: state.collection.block,
        amount_wei: ladder.units_to_wei(units).to_string(),
        needs_another_round: plan.depends_on_new_ids(),
        tokens: results.filter(|token| token.holder == payee).cloned().collect(),
        warnings: warnings(&state, payer, &plan),
        steps,
    })
}

fn units(context: &ResolverContext<'_>, ladder: Ladder) -> Result<u64> {
    let (name, text) = match (text_argument(context, "amount")?, arguments::number(context, "amountWei")?) {
        (Some(text), None) => ("amount", text),
        (None, Some(wei)) => ("amountWei", format!("{wei} wei")),
        _ => return Err(refusal("BadArgument", "give either `amount`, in ETH, or `amountWei`")),
    };
    amount::units(&text, ladder).map_err(|error| refusal("BadAmount", format!("{name}: {error}")))
}

fn policy(state: &State<'_>, payer: Address) -> Result<Policy> {
    let context = state.context;
    let keep = arguments::ids(context, "keep")?;
    // A mistyped id would let the Shape that was meant be used.
    state.held_tokens(&keep, Some(payer)).map_err(|mut error| {
        error.message.insert_str(0, "keep: ");
        error
    })?;
    let permissions = Permissions {
        use_owner_token: arguments::is_on(context, "useOwnerToken")?,
        break_complete: arguments::is_on(context, "breakComplete")?,
    };
    let gas_cap = arguments::number(context, "gasCap")?.map_or(gas::CAP, |cap| cap.saturating_to());
    Ok(Policy { keep: keep.into_iter().collect(), permissions, gas_cap })
}

fn steps(plan: &Plan, mut simulation: Simulation<'_>) -> Result<Vec<Arc<PaymentStep>>> {
    let first_round = plan.first_round();
    let mut steps = Vec::new();
    for (place, effects) in plan.transactions.iter().enumerate() {
        let calls: Vec<Step> = effects.iter().map(|effect| effect.step.clone()).collect();
        steps.push(Arc::new(PaymentStep { outcome: simulation.run(&calls)?, can_send_now: place < first_round }));
    }
    Ok(steps)
}

fn warnings(state: &State<'_>, payer: Address, plan: &Plan) -> Vec<Warning> {
    let largest = plan.transactions.iter().map(|effects| effects.iter().map(|effect| effect.gas).sum()).max();
    let mut warnings = Warning::obstacles(state, payer, largest.unwrap_or(0));
    warnings.extend(plan.depends_on_new_ids().then(Warning::needs_another_round));
    warnings.extend(plan.warnings().into_iter().map(Warning::from));
    warnings
}
