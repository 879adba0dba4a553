use super::{Reader, Session};
use crate::{
    BlockId, Error, Result, Settings, Status, TokenState, Totals,
    block::first_order_key,
    store::{
        Deployment, InitialValues, Row, Table, Unwind, codec, lookup, meta,
        sql::{Connection, Value, too_slow, values},
    },
};
use shapes_protocol::{
    ComposeRecord, SplitOrigin,
    art::{Metadata, MetadataText},
};
use std::{collections::BTreeMap, sync::Arc, time::Instant};

/// The collection at the end of a block.
#[derive(Clone, Debug)]
pub struct Collection {
    /// The block.
    pub block: u64,
    /// Its figures.
    pub totals: Totals,
    /// Its settings, with first values filled in where the node gave them.
    pub settings: Settings,
    /// Its metadata text, if known.
    pub text: Option<MetadataText>,
}

/// One read transaction. Drop it on a thread that may block.
pub struct Snapshot {
    reader: Reader,
    /// Taken only when dropped.
    session: Option<Session>,
    deployment: Deployment,
    deadline: Option<Instant>,
    collections: BTreeMap<Option<u64>, Arc<Collection>>,
}

impl Snapshot {
    pub(super) fn new(reader: Reader, session: Session, deadline: Option<Instant>) -> Self {
        Self { reader, deployment: session.deployment, session: Some(session), deadline, collections: BTreeMap::new() }
    }

    pub(super) fn db(&mut self) -> Result<&mut dyn Connection> {
        self.check_time()?;
        Ok(&mut *self.session.as_mut().expect("the session is present until dropped").db)
    }

    /// Fails once the time limit has passed. Work that does not read should call it now and then.
    pub fn check_time(&self) -> Result<()> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) { Err(too_slow()) } else { Ok(()) }
    }

    pub(super) fn rows(&mut self, table: &'static Table, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        let ladder = self.deployment.ladder;
        let rows = self.db()?.query(sql, parameters)?;
        if rows.first().is_some_and(|row| row.len() != table.width()) {
            return Err(Error::damaged(format_args!("{} has the wrong columns", table.name)));
        }
        Ok(rows.into_iter().map(|values| Row { table, ladder, values }).collect())
    }

    /// The contract that is indexed.
    pub fn deployment(&self) -> Deployment {
        self.deployment
    }

    /// The newest block indexed.
    pub fn position(&mut self) -> Result<Option<BlockId>> {
        Ok(lookup::block(self.db()?, u64::MAX)?.map(|(block, _)| block))
    }

    /// The totals at evenly spaced blocks, from the deployment to the newest. Each comes with the block that set it.
    pub fn timeline(&mut self, samples: u64) -> Result<Vec<(BlockId, Totals)>> {
        let (first, mut timeline) = (self.deployment.block, Vec::new());
        let span = self.position()?.map_or(0, |last| last.number.saturating_sub(first));
        for sample in 0..=samples {
            timeline.extend(lookup::block(self.db()?, first + span * sample / samples.max(1))?);
        }
        timeline.dedup_by_key(|(block, _)| block.number);
        Ok(timeline)
    }

    /// What the writer last said of itself.
    pub fn status(&mut self) -> Result<Status> {
        let starting = || Status { reason: "the indexer is starting".into(), ..Status::default() };
        let status = meta::get(self.db()?)?.map_or_else(starting, Status::aged);
        Ok(Status { block: self.position()?.map(|block| block.number), ..status })
    }

    /// The most recent unwinds, oldest first.
    pub fn unwinds(&mut self) -> Result<Vec<Unwind>> {
        Ok(meta::get(self.db()?)?.unwrap_or_default())
    }

    /// Refuses a block that the index has not reached, since its answer could still change.
    pub(super) fn require_indexed(&mut self, block: Option<u64>) -> Result<()> {
        let Some(block) = block else { return Ok(()) };
        match self.position()? {
            Some(position) if block <= position.number => Ok(()),
            Some(position) => Err(Error::BadQuery(format!(
                "block {block} is not indexed yet; the index is at block {}",
                position.number
            ))),
            None => Err(Error::BadQuery("no block is indexed yet".into())),
        }
    }

    /// One token, now or as of a block.
    pub fn token(&mut self, id: u64, block: Option<u64>) -> Result<Option<TokenState>> {
        self.require_indexed(block)?;
        lookup::token(self.db()?, id, block)
    }

    /// A token's stack, oldest first.
    pub fn compose_records(&mut self, token: &TokenState) -> Result<Vec<ComposeRecord>> {
        let (mut records, mut next) = (Vec::new(), token.record);
        while let Some(key) = next {
            let stacked = lookup::record(self.db()?, key)?;
            // Keys fall toward the bottom. Insisting on it keeps a damaged row from making a loop.
            next = stacked.below.filter(|below| *below < key);
            records.push(stacked.record);
        }
        records.reverse();
        Ok(records)
    }

    /// Where a split child came from.
    pub fn split_origin(&mut self, token: &TokenState) -> Result<Option<SplitOrigin>> {
        let Some(split) = token.birth.split else { return Ok(None) };
        let parent = self.token(split.parent, None)?.ok_or_else(|| Error::damaged("a split's parent is missing"))?;
        Ok(Some(SplitOrigin::new(parent.token(), Some(split.origin_denomination), split.child_index)))
    }

    /// What `metadataJSON` returns for a token as read at this block.
    pub fn metadata(&mut self, token: &TokenState, block: Option<u64>) -> Result<String> {
        self.check_time()?;
        let collection = self.collection(block)?;
        let metadata = Metadata {
            ladder: self.deployment.ladder,
            text: &collection.text.clone().unwrap_or_default(),
            token: token.token(),
            compose_depth: token.depth.into(),
            is_owner_token: collection.totals.owner_token == Some(token.id),
            split_from: token.birth.split.map(|split| (split.parent_denomination, split.origin_denomination)),
        };
        Ok(metadata.json())
    }

    /// The collection, now or as of a block.
    pub fn collection(&mut self, block: Option<u64>) -> Result<Arc<Collection>> {
        if let Some(collection) = self.collections.get(&block) {
            return Ok(Arc::clone(collection));
        }
        let start = self.deployment.block;
        let block_number = block.or(self.position()?.map(|position| position.number)).unwrap_or(start);
        self.require_indexed(Some(block_number))?;
        let db = self.db()?;
        let (_, totals) = lookup::block(db, block_number)?.ok_or_else(|| {
            Error::BadQuery(format!("block {block_number} is before the deployment, in block {start}"))
        })?;
        let mut settings = lookup::settings(db, block_number)?;
        let mut initial: InitialValues = meta::get(db)?.unwrap_or_default();
        settings.mint_fee = settings.mint_fee.or(initial.mint_fee);
        settings.fee_recipient = settings.fee_recipient.or(initial.fee_recipient);
        settings.renderer = settings.renderer.or(initial.renderer);

        let mut text = None;
        if let Some(address) = settings.collection {
            let sql = "SELECT json FROM metadata_text WHERE collection = ?1 AND order_key < ?2 ORDER BY order_key DESC LIMIT 1";
            let row = db.first(sql, &values![address, first_order_key(block_number + 1)])?;
            let changed = row.map(|row| codec::read_json(&row[0])).transpose()?;
            text = changed.or_else(|| initial.texts.remove(&address)).map(codec::read_text);
        }
        let collection = Arc::new(Collection { block: block_number, totals, settings, text });
        self.collections.insert(block, Arc::clone(&collection));
        Ok(collection)
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(session) = self.session.take() {
            self.reader.give_back(session);
        }
    }
}

impl Row {
    /// A row of the token table, as the ledger knows it.
    pub fn token(&self) -> Result<TokenState> {
        codec::read_token(&self.values)
    }
}
