//! The loop that does what the machine says. It holds the nodes and the database, and decides nothing.

use super::{
    Job,
    forecast::Forecast,
    identity,
    machine::{Action, Blocks, Exit, Head, Machine, Opened, Question, Seen, Situation, Source, Tracked},
    nodes::Nodes,
    publisher::StatusPublisher,
    questions::{self, Answer, Fetched, PendingAnswer},
    waiter::Waiter,
};
use crate::{
    Error, Phase, Refusal, Result, Status,
    contracts::{Discovery, NamedContract},
    custody::{Custodian, Followed},
    schema::{ARCHIVING, SCHEMA},
    status::clock,
    store::{Deployment, Lock, meta, stored_deployment},
    writer::Writer,
};
use shapes_rpc::{Block, Provider};
use std::{
    fs::File,
    mem,
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::watch;

/// How long one action waits for a node before the machine is told that there is no answer yet.
const WAIT: Duration = Duration::from_millis(500);

pub(super) struct Driver {
    job: Arc<Job>,
    nodes: Nodes,
    database: Database,
    request: Request,
    waiter: Waiter,
    publisher: StatusPublisher,
    forecast: Forecast,
}

#[derive(Default)]
struct Database {
    /// The deployment in the database, or the one that the nodes have shown.
    deployment: Option<Deployment>,
    /// The contracts that a new database follows from the start.
    named: Vec<NamedContract>,
    /// The custodians that are known or were given.
    custodians: Vec<Custodian>,
    file_lock: Option<File>,
    /// Until the database has opened once, or shown another writer, a failure means a wrong set-up and not an outage.
    has_worked: bool,
    writer: Option<Writer>,
    /// The phase that this writer last stored.
    stored_phase: Option<Phase>,
}

/// What has become of the last question.
enum Request {
    None,
    /// With the number of requests that had been answered before the last wait.
    Pending(PendingAnswer, u64),
    Fetched(Fetched),
}

impl Driver {
    pub(super) fn new(
        job: Arc<Job>,
        nodes: Nodes,
        stored: Option<Deployment>,
        publisher: StatusPublisher,
        waiter: Waiter,
    ) -> Self {
        let database = Database { deployment: stored, ..Database::default() };
        Self { job, nodes, database, request: Request::None, waiter, publisher, forecast: Forecast::default() }
    }

    pub(super) fn run(&mut self, mut machine: Machine) -> Result<()> {
        loop {
            match self.drive(machine) {
                Err(Error::Refused(Refusal::Replaced { .. })) if !self.job.is_archiving => {
                    machine = self.start_over()?
                }
                outcome => {
                    // If this fails, readers give up on us when the lease ends.
                    drop(self.sign_off());
                    return outcome;
                }
            }
        }
    }

    /// Begins with whatever file is at the database's path now, as a new process would.
    fn start_over(&mut self) -> Result<Machine> {
        self.database = Database::default();
        let stored = stored_deployment(&SCHEMA, &self.job.options.location)?;
        self.database.deployment = stored.map(|(deployment, _)| deployment);
        if let Some(deployment) = &self.database.deployment {
            identity::check_options(&self.job.options, deployment)?;
        }
        self.publisher.publish(Status {
            block: stored.and_then(|(_, newest)| newest),
            ..Status::stalled("the database was deleted or replaced; starting over".into())
        });
        Ok(Machine::new(self.job.goal(), stored.is_some()))
    }

    /// Tells readers that nobody follows the chain any more. Any other phase already says what they need to know.
    fn sign_off(&mut self) -> Result<()> {
        let is_stale = matches!(self.database.stored_phase, Some(Phase::Ready | Phase::Syncing));
        let Some(writer) = self.database.writer.as_mut().filter(|_| is_stale && !self.job.is_archiving) else {
            return Ok(());
        };
        if writer.is_draft() {
            writer.drop_draft()?;
        }
        self.store_status(self.publisher.status().into_stall("the indexer has stopped".into()))
    }

    fn store_status(&mut self, status: Status) -> Result<()> {
        self.check_location()?;
        let writer = self.database.writer();
        let written_at = writer.wait()?.unix_time()?;
        self.database.stored_phase = Some(status.phase);
        self.database.writer().store(&Status { written_at, ..status })
    }

    /// Fails if what we write no longer reaches the database that readers open.
    fn check_location(&mut self) -> Result<()> {
        if self.database.writer().wait()?.is_current()? {
            return Ok(());
        }
        Err(Refusal::Replaced { location: self.job.options.location.to_string() }.into())
    }

    fn drive(&mut self, mut machine: Machine) -> Result<()> {
        let mut seen = Seen::Done;
        loop {
            let action = machine.next(seen, &self.situation());
            // A halt or a stall is told together with the last block before it.
            if !matches!(action, Action::Commit) {
                self.publisher.publish(machine.describe(self.status()));
            }
            if let Action::Exit(exit) = action {
                return self.outcome(exit);
            }
            seen = match self.perform(action) {
                Ok(seen) => seen,
                Err(error) => self.recover(error)?,
            };
        }
    }

    fn perform(&mut self, action: Action) -> Result<Seen> {
        let is_idle = self.database.writer.as_ref().is_some_and(|writer| !writer.has_uncommitted());
        if is_idle && matches!(action, Action::Listen(_) | Action::Sleep(_)) {
            self.check_location()?;
        }
        match action {
            Action::Ask(question) => return self.ask(question),
            Action::KeepWaiting => return self.wait_for_answer(),
            Action::OpenDatabase => return self.open_database(),
            Action::Apply => return self.apply(),
            Action::Compare(range) => {
                let blocks = self.request.take_blocks();
                return self.database.writer().compare(range, &blocks).map(Seen::Compared);
            }
            Action::Backfill(range) => {
                let blocks = self.request.take_blocks();
                return self.database.writer().backfill(range, &blocks).map(Seen::Compared);
            }
            Action::WeighDraft(blocks) => return self.database.writer().weigh_draft(blocks).map(Seen::Weighed),
            Action::Listen(duration) => {
                let node = self.primary();
                let announcement = self.waiter.wait(node.head_announcement(), duration)?;
                return Ok(announcement.map_or(Seen::Done, |()| Seen::Announcement));
            }
            Action::Sleep(duration) => self.waiter.sleep(duration)?,
            Action::Commit => self.database.writer().commit()?,
            Action::StartCommit => self.database.writer().start_commit()?,
            Action::BeginDraft { from_block } => self.database.writer().begin_draft(from_block)?,
            Action::KeepDraft => {
                let unwinds = self.database.writer().keep_draft()?;
                self.publisher.count_unwinds(unwinds);
            }
            Action::DropDraft => self.database.writer().drop_draft()?,
            Action::Follow(contract) => self.database.writer().follow(contract)?,
            Action::BuildIndexes => self.database.writer().build_indexes()?,
            Action::StoreRecheck(from) => self.database.writer().set_recheck_from(from)?,
            Action::StoreStatus => self.store_status(self.publisher.status())?,
            Action::FailOver => self.nodes.providers.fail_over(),
            Action::DistrustPrimary => self.primary().mark_unreliable(),
            Action::DistrustAll => self.nodes.providers.all().iter().for_each(|node| node.mark_unreliable()),
            Action::MarkLate => self.primary().mark_late(),
            Action::Doubt(blocks) => blocks.into_iter().for_each(|block| self.nodes.providers.doubt_block(block)),
            Action::Exit(_) => {}
        }
        Ok(Seen::Done)
    }

    /// Turns an error that waiting may mend into something seen. Any other ends the sync.
    fn recover(&mut self, error: Error) -> Result<Seen> {
        self.request = Request::None;
        match error {
            Error::Node(fault) => Ok(Seen::NodeFault(fault)),
            Error::Contradiction(contradiction) => Ok(Seen::Contradiction(*contradiction)),
            Error::Stopped => Ok(Seen::Stop),
            Error::Database(_) | Error::Busy | Error::BadQuery(_) if self.waiter.is_stopping() => {
                self.database.writer = None;
                Err(Error::Stopped)
            }
            Error::Database(cause) if !self.database.has_worked => {
                Err(Error::database_setup(format!("cannot open {}: {cause}", self.job.options.location)))
            }
            Error::Database(_) | Error::Busy => {
                self.database.writer = None;
                self.database.stored_phase = None;
                Ok(Seen::DatabaseFault(error.to_string()))
            }
            error => Err(error),
        }
    }

    fn outcome(&self, exit: Exit) -> Result<()> {
        match exit {
            Exit::Finished { .. } => Ok(()),
            Exit::Stopped => Err(Error::Stopped),
            Exit::Denied(fault) => Err(Refusal::NodeDenies(fault).into()),
            Exit::OtherChain(evidence) => Err(identity::other_chain(&self.job.options.location, evidence)),
            Exit::BadArchive(flaw) => Err(self.job.archive.as_ref().expect("only an archive has flaws").refuse(flaw)),
            Exit::GaveUp(cause) => Err(Refusal::GaveUp(cause).into()),
        }
    }

    fn ask(&mut self, question: Question) -> Result<Seen> {
        let fetched = match mem::replace(&mut self.request, Request::None) {
            Request::Fetched(fetched) => Some(fetched),
            _ => None,
        };
        match question {
            Question::Fetch { blocks: Blocks { from, to, source: Source::Node(_), .. }, .. } => {
                self.forecast.begin(from..=to, &self.nodes);
            }
            Question::MoreBlocks => {}
            _ => self.forecast.end(),
        }
        let answer = match question {
            Question::Identity => {
                questions::identity(&self.job, &self.nodes, self.database.deployment, self.publisher.status().block)
            }
            question => questions::ask(question, &self.job, &self.nodes, self.database.writer(), fetched)?,
        };
        self.request = Request::Pending(answer, self.nodes.providers.answered_requests());
        self.wait_for_answer()
    }

    fn wait_for_answer(&mut self) -> Result<Seen> {
        self.forecast.update(&self.nodes);
        let Request::Pending(pending, answered) = &mut self.request else { unreachable!("a wait follows a question") };
        let Some(answer) = self.waiter.wait(pending, WAIT)? else {
            let before = mem::replace(answered, self.nodes.providers.answered_requests());
            return Ok(if *answered > before { Seen::PartOfAnswer } else { Seen::NoAnswerYet });
        };
        self.request = Request::None;
        Ok(match answer? {
            Answer::Seen(seen) => seen,
            Answer::Deployment(Discovery { deployment, named }, custodians) => {
                self.database.named = named;
                self.database.custodians = custodians;
                self.database.deployment = Some(deployment);
                Seen::Identified
            }
            Answer::Head(header) => {
                let head = Head { number: header.number, hash: header.hash, parent_hash: header.parent_hash };
                self.nodes.head = Some(*header);
                Seen::Head(head)
            }
            Answer::Blocks(fetched) => {
                let through = fetched.blocks.last().expect("a stream gives no empty run of blocks").id.number;
                self.forecast.arrive(through);
                self.request = Request::Fetched(fetched);
                Seen::Blocks { through }
            }
            Answer::InitialValues(values) => {
                if let Some(values) = values {
                    self.database.writer().store(&values)?;
                }
                Seen::InitialValuesStored
            }
        })
    }

    fn apply(&mut self) -> Result<Seen> {
        let writer = self.database.writer();
        let mut logs = 0;
        for block in self.request.take_blocks() {
            if let Some(contract) = writer.contracts().newly_named(&block) {
                self.request = Request::None;
                return Ok(Seen::Named(contract));
            }
            if let Some(house) = writer.contracts().new_market(&block) {
                self.request = Request::None;
                writer.follow_custodians(&[house])?;
                return Ok(Seen::NewMarket);
            }
            writer.apply(&block)?;
            self.publisher.warn_of_unknown_events(writer.take_unknown_events());
            logs += block.logs.len() as u64;
        }
        self.publisher.count_logs(logs);
        Ok(Seen::Applied)
    }

    fn open_database(&mut self) -> Result<Seen> {
        self.lock_file()?;
        let location = &self.job.options.location;
        let Some(mut lock) = Lock::take(location)? else {
            self.database.has_worked = true;
            return Ok(Seen::Locked);
        };
        let found = self.database.deployment.expect("the deployment is known before the database is opened");
        let schema = if self.job.is_archiving { &ARCHIVING } else { &SCHEMA };
        // Another writer may have filled the database since it was first looked at.
        let stored = lock.deployment(schema)?.unwrap_or(found);
        identity::check_same(location, &stored, &found)?;
        // Tables that were made for an archive go with it, if it proves wrong.
        let open = if self.job.archive.is_some() { Lock::open_tentatively } else { Lock::open };
        let mut writer = Writer::open(open(lock, schema, stored)?)?;
        if self.job.is_archiving {
            writer.keep_logs();
        }
        if writer.position().is_none() {
            self.database.named.iter().try_for_each(|contract| writer.follow(*contract))?;
        }
        writer.follow_custodians(&self.database.custodians)?;
        self.database.has_worked = true;
        let recheck_from = writer.recheck_from()?;
        let audit = meta::get::<Status>(writer.wait()?)?.unwrap_or_default().audit;
        self.database.writer = Some(writer);
        Ok(Seen::Opened(Opened { chain_id: stored.chain_id, start: stored.block, recheck_from, audit }))
    }

    pub(super) fn lock_file(&mut self) -> Result<()> {
        if self.database.file_lock.is_none() {
            self.database.file_lock = self.job.options.location.lock_file()?;
        }
        Ok(())
    }

    fn situation(&self) -> Situation {
        let writer = self.database.writer.as_ref();
        Situation {
            now: Instant::now(),
            clock: clock(),
            position: writer.and_then(Writer::position),
            recent: writer.map(Writer::recent).unwrap_or_default(),
            is_draft: writer.is_some_and(Writer::is_draft),
            calls: self.nodes.calls(),
            unknown_events: self.publisher.unknown_events(),
            has_uncommitted: writer.is_some_and(Writer::has_uncommitted),
            is_full: writer.is_some_and(Writer::is_full),
            custodians: writer.map(|writer| self.custodians(writer)).unwrap_or_default(),
            movement_gap: writer.and_then(|writer| writer.contracts().movement_gap()),
            archive_end: self.job.archive.as_ref().map_or(0, |archive| archive.contents.last_block.saturating_add(1)),
            nodes: self.nodes.for_machine(),
            primary: self.nodes.primary_place(),
        }
    }

    fn custodians(&self, writer: &Writer) -> Vec<Tracked> {
        let reach = self.job.archive.as_ref().map(|archive| archive.contents.reach());
        let tracked = |followed: &Followed| Tracked {
            followed: followed.clone(),
            archive_end: reach.as_ref().map_or(0, |reach| reach.end_for(&followed.custodian)),
        };
        writer.contracts().custodians().map(tracked).collect()
    }

    /// The last status, with the driver's part brought up to date.
    fn status(&self) -> Status {
        let status = self.publisher.status();
        let block = self.database.writer.as_ref().map_or(status.block, Writer::served);
        self.nodes.describe(Status { block, ..status })
    }

    pub(super) fn into_writer(self) -> Option<Writer> {
        self.database.writer
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Status> {
        self.publisher.subscribe()
    }

    pub(super) fn primary(&self) -> Arc<Provider> {
        self.nodes.primary()
    }
}

impl Database {
    fn writer(&mut self) -> &mut Writer {
        self.writer.as_mut().expect("the machine opens the database before it uses it")
    }
}

impl Request {
    /// Takes the blocks that have arrived, and leaves their stream.
    fn take_blocks(&mut self) -> Vec<Block> {
        let Self::Fetched(fetched) = self else { unreachable!("blocks arrive before they are used") };
        mem::take(&mut fetched.blocks)
    }
}
