//! One run of a command: plan what remains, show it, ask, send it, and report.

use super::{
    NextRound, Runner, cards, export,
    outcome::{Outcome, sent_line},
    preview::Preview,
    unknown_outcome,
};
use crate::wording;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use shapes_plan::{Plan, PlanError, custody::Call, words::counted};
use shapes_wallet::{Allowance, Error, Estimates, PlanEnd, Progress, Sender, Task};

/// How often one run plans anew, after a reorg or an estimate above the cap.
const MOST_ROUNDS: usize = 10;
/// How often stages are made smaller before a plan is shown. Each time takes at least a tenth off.
const MOST_RESIZES: usize = 20;
const EARLIER_SHOWN: usize = 10;

/// Plans what remains of a command after some progress, under a gas cap.
trait Planner: FnMut(&Progress, u64) -> Result<Plan> {}
impl<F: FnMut(&Progress, u64) -> Result<Plan>> Planner for F {}

pub(crate) struct Run<'r> {
    runner: &'r Runner,
    sender: Sender<'r>,
    task: Task,
    /// What earlier runs have done.
    pub(crate) earlier: Progress,
    /// What to run once the first round of an exported plan is mined.
    pub(crate) next_round: NextRound,
    command: String,
    /// The planner's cap, which is below the holder's where the node's estimates are above the planner's.
    gas_cap: u64,
    outcome: Outcome,
}

impl<'r> Run<'r> {
    pub(super) fn new(runner: &'r Runner, command: &str, mut sender: Sender<'r>, task: Task) -> Result<Self> {
        Ok(Self {
            earlier: sender.progress(&task)?,
            runner,
            sender,
            task,
            next_round: NextRound::Again,
            command: command.into(),
            gas_cap: runner.gas_cap,
            outcome: Outcome::default(),
        })
    }

    /// Gives the run the flags that limit its plans, such as `--keep`. They do not tell commands apart, but each command
    /// line that is offered for going on must have them.
    pub(crate) fn with_flags(mut self, flags: String) -> Self {
        self.command += &flags;
        self.task.set_flags(flags);
        self
    }

    /// Whether an earlier run has reported the outcome already.
    pub(crate) fn was_reported(&self) -> bool {
        self.task.was_reported()
    }

    /// Plans what remains, and then sends it, exports it or only shows it, as the flags say.
    pub(crate) fn carry_out(mut self, mut planner: impl FnMut(&Progress, u64) -> Result<Plan>) -> Result<()> {
        let connection = &self.runner.connection;
        self.recall();
        let json = if self.runner.sends() {
            self.send_all(&mut planner).map_err(|error| self.with_open_nonce(error))
        } else {
            self.look(&mut planner)
        };
        let mut json = connection.noting_unknown(json)?;
        if connection.is_json {
            json["names"] = serde_json::to_value(&*self.runner.names.borrow())?;
            for (name, value) in self.runner.json_fields.take() {
                json[name] = value;
            }
            connection.write_json(json)?;
        }
        // Until the outcome is out, a rerun must find the task, or it would do the work again.
        if let Err(error) = self.sender.finish(self.task) {
            tracing::warn!("{error}; the next run of this command will take it for unfinished");
        }
        Ok(())
    }

    /// A run that fails while a transaction may yet be mined has an outcome that is not known, whatever it failed of.
    fn with_open_nonce(&mut self, error: anyhow::Error) -> anyhow::Error {
        if unknown_outcome(&error).is_some() {
            return error;
        }
        match self.sender.open_nonce(&self.task) {
            Some((nonce, hash)) => {
                tracing::warn!("{:#}", wording::with_advice(&error));
                Error::Unknown { nonce, hash, cause: None }.into()
            }
            None => error,
        }
    }

    /// Tells what earlier runs have done.
    fn recall(&self) {
        let Runner { connection, ladder, .. } = self.runner;
        let (older, newest) = self.earlier.done.split_at(self.earlier.done.len().saturating_sub(EARLIER_SHOWN));
        if !older.is_empty() {
            connection
                .say(&format!("Sent by an earlier run: {}, and then these.", counted(older.len(), "transaction")));
        }
        for done in newest {
            connection.say(&format!("Sent by an earlier run: {}", sent_line(done, *ladder)));
        }
        if self.earlier.open_nonce.is_some() && connection.is_dry_run {
            tracing::warn!(
                "a transaction of an earlier run may yet be mined, and is not counted; see `shapes pending`"
            );
        }
    }

    /// A plan for what remains, whose stages fit the cap by the node's estimates.
    fn plan(&mut self, planner: &mut impl Planner) -> Result<(Plan, Estimates)> {
        let progress = self.sender.progress(&self.task)?;
        for _ in 0..MOST_RESIZES {
            let plan = match planner(&progress, self.gas_cap) {
                Ok(plan) => plan,
                Err(error) if self.gas_cap < self.runner.gas_cap && is_over_cap(&error) => break,
                Err(error) if !progress.done.is_empty() && is_about_holdings(&error) => {
                    return Err(self
                        .runner
                        .pointing_to_custody(error)
                        .context("cannot finish what an earlier run began, which `shapes pending --forget` gives up"));
                }
                Err(error) => return Err(self.runner.pointing_to_custody(error)),
            };
            match self.sender.estimate(&plan) {
                Err(Error::OverGasCap { smaller_cap, .. }) => self.shrink_stages(smaller_cap),
                estimates => return Ok((plan, estimates?)),
            }
        }
        Err(Error::OverGasCap { gas_cap: self.runner.gas_cap, smaller_cap: 0 }.into())
    }

    fn shrink_stages(&mut self, smaller_cap: u64) {
        self.gas_cap = smaller_cap.min(self.gas_cap - self.gas_cap / 10);
    }

    fn show(&mut self, plan: &Plan, estimates: &Estimates) {
        let connection = &self.runner.connection;
        let preview = Preview { runner: self.runner, plan, estimates };
        preview.warn_of_fees();
        let will_ask = self.runner.sends() && !connection.is_agreed;
        if !connection.is_json || will_ask {
            connection.say(&preview.text());
        }
        self.outcome.note_preview(&preview);
    }

    /// A dry run or an export. Gives the outcome as JSON.
    fn look(&mut self, planner: &mut impl Planner) -> Result<Json> {
        let Runner { connection, ladder, .. } = self.runner;
        let has_begun = self.earlier.open_nonce.is_some() || !(self.earlier.done.is_empty() || self.was_reported());
        // The journal would never hear of the exported calls, and a rerun would make them again.
        ensure!(
            connection.is_dry_run || !has_begun,
            "an earlier run of this command is unfinished; finish it without --export, or see `shapes pending`"
        );
        let (plan, estimates) = self.plan(planner)?;
        ensure!(
            connection.is_dry_run || !plan.effects().filter_map(|it| it.step.custody_call()).any(Call::lacks_pack),
            "a pack this large is made in stages, which need its id; export a smaller one, and then `shapes pack add`"
        );
        if plan.transactions.is_empty() {
            connection.say("There is nothing to send.");
        } else {
            self.show(&plan, &estimates);
        }
        let mut json = self.outcome.of_plan(&plan, &estimates, *ladder);
        if !connection.is_dry_run {
            let next = self.next_round.commands(self.runner, &self.command, &plan)?;
            json["export"] = export::write(self.runner, &self.sender, &plan, &estimates, &next)?;
        } else if !plan.transactions.is_empty() {
            connection.say("A dry run: nothing was sent.");
        }
        Ok(json)
    }

    /// Sends until nothing remains. Gives the outcome as JSON.
    fn send_all(&mut self, planner: &mut impl Planner) -> Result<Json> {
        let mut allowance = None;
        for _ in 0..MOST_ROUNDS {
            if let Some(plan) = self.round(planner, &mut allowance)? {
                return self.report(&plan).context("all is sent and mined; run this again to see the outcome");
            }
            tracing::info!("the chain is not as the plan assumed, so what remains is planned anew");
            self.sender.settle(&self.task)?;
        }
        bail!("the chain has changed under {MOST_ROUNDS} plans in a row; run this again")
    }

    /// Plans and sends what remains. Gives the plan if it held to its end.
    fn round(&mut self, planner: &mut impl Planner, allowance: &mut Option<Allowance>) -> Result<Option<Plan>> {
        // A reorg between two reads can make a wallet look wrong, or a task look done.
        let (plan, estimates) = match self.plan(planner) {
            Err(_) if self.sender.was_reorged().unwrap_or(false) => return Ok(None),
            planned => planned?,
        };
        let has_held = if plan.transactions.is_empty() {
            !self.sender.was_reorged()?
        } else {
            self.send(&plan, &estimates, allowance)? == PlanEnd::Finished
        };
        Ok(has_held.then_some(plan))
    }

    fn send(&mut self, plan: &Plan, estimates: &Estimates, agreed: &mut Option<Allowance>) -> Result<PlanEnd> {
        let Runner { connection, ladder, .. } = self.runner;
        // Under --yes nobody sees a second preview in time, so the first one's limit holds for the whole run.
        let mut allowance = match *agreed {
            Some(Allowance(first)) if connection.is_agreed => {
                let progress = self.sender.progress(&self.task)?;
                Allowance(first.saturating_sub(self.outcome.most_spent(&progress)))
            }
            _ => {
                self.show(plan, estimates);
                connection.confirm("Send?")?;
                *agreed.insert(Allowance(estimates.most_for_gas()))
            }
        };
        let total = plan.transactions.len();
        let mut sent = 0;
        let end = self.sender.send(&mut self.task, plan, estimates, &mut allowance, |done| {
            self.outcome.note_sent(done, estimates.transactions[sent], estimates.quote.fees);
            sent += 1;
            connection.announce(&format!("Sent {sent} of {total}: {}", sent_line(done, *ladder)));
        });
        match end {
            Err(Error::OverGasCap { smaller_cap, .. }) => {
                self.shrink_stages(smaller_cap);
                Ok(PlanEnd::Outdated)
            }
            end => end.with_context(|| format!("stopped after {sent} of {}", counted(total, "transaction"))),
        }
    }

    fn report(&mut self, last_plan: &Plan) -> Result<Json> {
        let Runner { connection, ladder, .. } = self.runner;
        let mut progress = self.sender.progress(&self.task)?;
        if self.task.was_reported() {
            progress.done.clear();
        }
        let tokens = connection.client.live_tokens(&progress.changed())?;
        if !connection.is_json && !tokens.is_empty() && tokens != last_plan.results() {
            connection.say(&format!("\nOn the chain\n{}", cards::gallery(&tokens, *ladder)));
        }
        self.report_creation(&progress);
        if progress.done.is_empty() {
            connection.say("There is nothing to send.");
        } else if !self.outcome.had_work() {
            connection.say("That finishes the earlier run, so nothing more was sent.");
        }
        Ok(self.outcome.of_progress(&progress, &tokens, *ladder))
    }

    /// Tells the id of the pack or the auction that the command has made.
    fn report_creation(&self, progress: &Progress) {
        let Some(id) = progress.created() else { return };
        let is_pack = progress.custody_calls().any(|(call, _)| matches!(call, Call::CreatePack { .. }));
        let (noun, field) = if is_pack { ("pack", "packId") } else { ("auction", "auctionId") };
        self.runner.add_json_field(field, id.to_string().into());
        self.runner.connection.announce(&format!("It is {noun} {id}."));
    }
}

fn is_over_cap(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(PlanError::StepOverGasCap { .. }))
}

/// Whether planning failed on what the account holds, which trying again would not mend.
fn is_about_holdings(error: &anyhow::Error) -> bool {
    error.is::<PlanError>() || matches!(error.downcast_ref(), Some(Error::HeldByAnother { .. } | Error::Reverted(_)))
}
