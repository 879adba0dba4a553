//! Which providers are asked, and when their answers count as agreed.

use super::{Cause, Fault, Filter, Header, Provider, logs::Answer};
use crate::{
    Error,
    block::{Log, by_block, digest},
};
use std::{
    cmp::Ordering,
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// Answers that still differ after this many are given up on.
const MOST_ROUNDS: u32 = 40;

/// Every provider, one of which is in use.
pub(crate) struct Source {
    providers: Vec<Arc<Provider>>,
    current: usize,
    cross_check: bool,
}

impl Source {
    pub(crate) fn new(urls: &[String], cross_check: bool) -> Result<Self, Error> {
        let providers = urls.iter().map(|url| Provider::new(url).map(Arc::new)).collect::<Result<Vec<_>, _>>()?;
        if providers.is_empty() {
            return Err(Error::Refused("an RPC URL is needed".into()));
        }
        Ok(Self { providers, current: 0, cross_check })
    }

    pub(crate) fn providers(&self) -> &[Arc<Provider>] {
        &self.providers
    }

    pub(crate) fn primary(&self) -> Arc<Provider> {
        Arc::clone(&self.providers[self.current])
    }

    pub(crate) fn fail_over(&mut self) {
        self.current = (self.current + 1) % self.providers.len();
    }

    pub(crate) fn panel(&self) -> Arc<Panel> {
        let others = self.providers.iter().cycle().skip(self.current + 1).take(self.providers.len() - 1);
        let second = others.min_by_key(|provider| provider.trust().is_caught);
        Arc::new(Panel {
            primary: self.primary(),
            second: second.filter(|provider| self.cross_check || !provider.trust().is_caught).cloned(),
            second_has_failed: false.into(),
            cross_check: self.cross_check,
        })
    }

    pub(crate) fn is_cross_checking(&self) -> bool {
        self.cross_check || self.primary().trust().is_caught
    }

    /// Requests sent, and those that failed.
    pub(crate) fn request_counts(&self) -> (u64, u64) {
        let counts = self.providers.iter().map(|p| (p.requests.load(Relaxed), p.failed_requests.load(Relaxed)));
        counts.fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1))
    }
}

/// The providers of one fetch.
pub(crate) struct Panel {
    pub(crate) primary: Arc<Provider>,
    second: Option<Arc<Provider>>,
    second_has_failed: AtomicBool,
    cross_check: bool,
}

#[derive(Clone, Copy)]
enum Question<'a> {
    Range(u64, u64),
    Block(&'a Header),
}

impl Panel {
    pub(super) fn alone(primary: Arc<Provider>) -> Arc<Self> {
        Arc::new(Self { primary, second: None, second_has_failed: false.into(), cross_check: false })
    }

    fn is_checking(&self) -> bool {
        self.cross_check || self.primary.trust().is_caught
    }

    pub(super) async fn range_logs(&self, filter: &Filter, from: u64, to: u64) -> Result<Answer, Fault> {
        let first = self.primary.range_logs(filter, from, to).await?;
        if self.is_checking() { self.agree(filter, Question::Range(from, to), first).await } else { Ok(first) }
    }

    pub(super) async fn block_logs(&self, filter: &Filter, header: &Header) -> Result<Vec<Log>, Fault> {
        if header.logs_bloom.as_ref().is_some_and(|bloom| !filter.may_be_in(bloom)) {
            return Ok(Vec::new());
        }
        let mut answer = self.primary.block_logs(filter, header).await?;
        // An empty answer is usually the bloom's false alarm, but it is also what a loss looks like.
        if answer.logs.is_empty() || self.is_checking() {
            answer = self.agree(filter, Question::Block(header), answer).await?;
        }
        if answer.logs.is_empty() && self.primary.trust().is_caught {
            match self.primary.receipt_logs(filter, header).await {
                Err(fault) if fault.is_unsupported() => {}
                receipts => answer = receipts?,
            }
        }
        Ok(answer.logs)
    }

    /// Asks again until every block has two answers alike, and a block that all of them lack is unlikely.
    async fn agree(&self, filter: &Filter, question: Question<'_>, first: Answer) -> Result<Answer, Fault> {
        let mut tally = Tally { through: first.through, ..Tally::default() };
        tally.add(&self.primary, first)?;
        for round in 1..MOST_ROUNDS {
            let question = match question {
                Question::Range(from, _) => Question::Range(from, tally.through),
                block => block,
            };
            let (provider, answer) = self.ask(filter, question, round).await?;
            tally.add(provider, answer)?;
            for (provider, _) in tally.voters().filter(|(_, was_lossy)| *was_lossy) {
                provider.trust().is_caught = true;
            }
            if tally.unconfirmed().is_none() && round + 1 >= self.primary.trust().asks_needed(tally.blocks.len()) {
                if !tally.blocks.is_empty() {
                    tally.voters().for_each(|(provider, was_lossy)| provider.trust().compared(was_lossy));
                }
                return Ok(Answer {
                    logs: tally.blocks.into_values().flat_map(|(_, logs)| logs).collect(),
                    through: tally.through,
                });
            }
        }
        Err(self.primary.fault(Cause::Disagreement(tally.unconfirmed().unwrap_or(tally.through))))
    }

    /// Every other round goes to the second provider, for as long as it answers.
    async fn ask(&self, filter: &Filter, question: Question<'_>, round: u32) -> Result<(&Provider, Answer), Fault> {
        let put = async |provider: &Provider| match question {
            Question::Range(from, to) => provider.range_logs(filter, from, to).await,
            Question::Block(header) => provider.block_logs(filter, header).await,
        };
        let second = self.second.as_deref().filter(|_| round % 2 == 1 && !self.second_has_failed.load(Relaxed));
        if let Some(second) = second {
            let answer = match second.confirm().await {
                Ok(()) => put(second).await,
                Err(fault) => Err(fault),
            };
            match (answer, question) {
                (Ok(answer), _) => return Ok((second, answer)),
                (Err(fault), Question::Range(from, to)) if from < to && fault.may_be_a_limit() => return Err(fault),
                (Err(fault), _) if !self.second_has_failed.swap(true, Relaxed) => {
                    tracing::warn!("{fault}; cross-checking {} against itself", self.primary.label());
                }
                (Err(_), _) => {}
            }
        }
        Ok((&self.primary, put(&self.primary).await?))
    }
}

#[derive(Default)]
struct Tally<'a> {
    through: u64,
    /// The fullest version of each block, with its digest.
    blocks: BTreeMap<u64, (i64, Vec<Log>)>,
    /// Each answer's digests by block.
    answers: Vec<(&'a Provider, BTreeMap<u64, i64>)>,
}

impl<'a> Tally<'a> {
    fn add(&mut self, provider: &'a Provider, answer: Answer) -> Result<(), Fault> {
        self.through = self.through.min(answer.through);
        self.blocks.retain(|number, _| *number <= answer.through);
        let mut digests = BTreeMap::new();
        for logs in by_block(&answer.logs).filter(|logs| logs[0].block_number <= self.through) {
            let (number, digest) = (logs[0].block_number, digest(logs));
            digests.insert(number, digest);
            let (best_digest, best) = self.blocks.entry(number).or_default();
            match logs.len().cmp(&best.len()) {
                _ if best.first().is_some_and(|log| log.block_hash != logs[0].block_hash) => {
                    return Err(provider.fault(Cause::Moved));
                }
                Ordering::Greater => (*best_digest, *best) = (digest, logs.to_vec()),
                Ordering::Equal if digest != *best_digest => return Err(provider.fault(Cause::Disagreement(number))),
                _ => {}
            }
        }
        self.answers.push((provider, digests));
        Ok(())
    }

    /// A block that only one answer has in full.
    fn unconfirmed(&self) -> Option<u64> {
        let votes =
            |number, digest| self.answers.iter().filter(|(_, digests)| digests.get(number) == Some(digest)).count();
        self.blocks.iter().find(|(number, (digest, _))| votes(*number, digest) < 2).map(|(number, _)| *number)
    }

    /// Who gave each answer, and whether it lacked anything.
    fn voters(&self) -> impl Iterator<Item = (&'a Provider, bool)> {
        self.answers.iter().map(|(provider, digests)| {
            (*provider, self.blocks.iter().any(|(number, (digest, _))| digests.get(number) != Some(digest)))
        })
    }
}
