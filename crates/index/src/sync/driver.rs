//! The loop that does what the machine says. It holds the nodes and the database, and decides nothing.

use super::{
    Options, identity,
    machine::{Action, Exit, Machine, Node, Question, Seen, Situation},
    publisher::StatusPublisher,
    questions::{self, Answer, Fetched, Headway, PendingAnswer},
    waiter::Waiter,
};
use crate::{
    Error, Refusal, Result, Status,
    schema::SCHEMA,
    status::unix_time,
    store::{Deployment, Lock},
    writer::Writer,
};
use shapes_rpc::{Block, Provider, Providers};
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
    options: Arc<Options>,
    providers: Providers,
    database: Database,
    request: Request,
    waiter: Waiter,
    publisher: StatusPublisher,
}

struct Database {
    /// The deployment in the database, or the one that the nodes have shown.
    deployment: Option<Deployment>,
    file_lock: Option<File>,
    /// Until the database has opened once, or shown another writer, a failure means a wrong set-up and not an outage.
    has_worked: bool,
    writer: Option<Writer>,
}

/// What has become of the last question.
enum Request {
    None,
    Pending(PendingAnswer, Headway),
    Fetched(Fetched),
}

impl Driver {
    pub(super) fn new(
        options: Arc<Options>,
        providers: Providers,
        stored: Option<Deployment>,
        publisher: StatusPublisher,
        waiter: Waiter,
    ) -> Self {
        let database = Database { deployment: stored, file_lock: None, has_worked: false, writer: None };
        Self { options, providers, database, request: Request::None, waiter, publisher }
    }

    pub(super) fn run(mut self, mut machine: Machine) -> Result<()> {
        let mut seen = Seen::Done;
        loop {
            let action = machine.next(seen, &self.situation());
            self.publisher.publish(machine.describe(self.status()));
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
        match action {
            Action::Ask(question) => return self.ask(question),
            Action::KeepWaiting => return self.wait_for_answer(),
            Action::OpenDatabase => return self.open_database(),
            Action::Apply => return self.apply(),
            Action::Compare(range) => {
                let blocks = self.request.take_blocks();
                return self.database.writer().first_difference(range, &blocks).map(Seen::Difference);
            }
            Action::Sleep(duration) => self.waiter.sleep(duration)?,
            Action::Commit => self.database.writer().commit()?,
            Action::StartCommit => self.database.writer().start_commit()?,
            Action::Unwind { from_block } => {
                self.database.writer().unwind(from_block)?;
                self.publisher.count_unwind();
            }
            Action::Follow(contract) => self.database.writer().follow(contract)?,
            Action::BuildIndexes => self.database.writer().build_indexes()?,
            Action::StoreRecheck(from) => self.database.writer().set_recheck_from(from)?,
            Action::StoreStatus => {
                let status = Status { written_at: unix_time(), ..self.publisher.status() };
                self.database.writer().store(&status)?;
            }
            Action::FailOver => self.providers.fail_over(),
            Action::DistrustPrimary => self.primary().mark_unreliable(),
            Action::DistrustAll => self.providers.all().iter().for_each(|node| node.mark_unreliable()),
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
            Error::Database(cause) if !self.database.has_worked => {
                Err(Error::database_setup(format!("cannot open {}: {cause}", self.options.location)))
            }
            Error::Database(_) | Error::Busy => {
                self.database.writer = None;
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
            Exit::OtherChain(evidence) => Err(identity::other_chain(&self.options.location, evidence)),
        }
    }

    fn ask(&mut self, question: Question) -> Result<Seen> {
        let fetched = match mem::replace(&mut self.request, Request::None) {
            Request::Fetched(fetched) => Some(fetched),
            _ => None,
        };
        let headway = Headway::default();
        let answer = match question {
            Question::Identity => questions::identity(&self.options, &self.providers, self.database.deployment),
            question => questions::ask(question, &self.providers, self.database.writer(), fetched, headway.clone())?,
        };
        self.request = Request::Pending(answer, headway);
        self.wait_for_answer()
    }

    fn wait_for_answer(&mut self) -> Result<Seen> {
        let Request::Pending(pending, headway) = &mut self.request else { unreachable!("a wait follows a question") };
        let Some(answer) = self.waiter.wait(pending, WAIT)? else {
            return Ok(if headway.take() { Seen::PartOfAnswer } else { Seen::NoAnswerYet });
        };
        self.request = Request::None;
        Ok(match answer? {
            Answer::Seen(seen) => seen,
            Answer::Deployment(deployment) => {
                self.database.deployment = Some(deployment);
                Seen::Identified
            }
            Answer::Blocks(fetched) => {
                let through = fetched.blocks.last().expect("a stream gives no empty run of blocks").id.number;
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
            writer.apply(&block)?;
            logs += block.logs.len() as u64;
        }
        self.publisher.count_logs(logs);
        Ok(Seen::Applied)
    }

    fn open_database(&mut self) -> Result<Seen> {
        self.lock_file()?;
        let location = &self.options.location;
        let Some(mut lock) = Lock::take(location)? else {
            self.database.has_worked = true;
            return Ok(Seen::Locked);
        };
        let found = self.database.deployment.expect("the deployment is known before the database is opened");
        // Another writer may have filled the database since it was first looked at.
        let stored = lock.deployment(&SCHEMA)?.unwrap_or(found);
        identity::check_same(location, &stored, &found)?;
        let mut writer = Writer::open(lock, stored)?;
        self.database.has_worked = true;
        let recheck_from = writer.recheck_from()?;
        self.database.writer = Some(writer);
        Ok(Seen::Opened { start: stored.block, recheck_from })
    }

    pub(super) fn lock_file(&mut self) -> Result<()> {
        if self.database.file_lock.is_none() {
            self.database.file_lock = self.options.location.lock_file()?;
        }
        Ok(())
    }

    fn situation(&self) -> Situation {
        let writer = self.database.writer.as_ref();
        let all = self.providers.all();
        let primary = self.primary();
        let node = |node: &Arc<Provider>| Node {
            label: node.label().into(),
            is_local: node.is_local(),
            is_unreliable: node.is_unreliable(),
            lag_window: node.lag_window(),
        };
        Situation {
            now: Instant::now(),
            position: writer.and_then(Writer::position),
            has_uncommitted: writer.is_some_and(Writer::has_uncommitted),
            is_full: writer.is_some_and(Writer::is_full),
            nodes: all.iter().map(node).collect(),
            primary: all.iter().position(|node| Arc::ptr_eq(node, &primary)).unwrap_or(0),
        }
    }

    /// The last status, with the driver's part brought up to date.
    fn status(&self) -> Status {
        let mut status = self.publisher.status();
        if let Some(writer) = &self.database.writer {
            status.block = writer.position().map(|block| block.number);
        }
        let requests = self.providers.request_counts();
        status.requests = requests.sent;
        status.failed_requests = requests.failed;
        status.cross_checking = self.providers.is_cross_checking();
        status
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Status> {
        self.publisher.subscribe()
    }

    pub(super) fn primary(&self) -> Arc<Provider> {
        self.providers.primary()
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
