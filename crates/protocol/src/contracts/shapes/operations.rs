//! The contract's storage, as the operations in the rules use it.

use super::{Frame, state::TOTAL_MINTED};
use crate::{
    ComposeRecord, Denomination, SplitOrigin, Token, TokenId,
    contracts::failure::{Abort, Result},
    operations::Storage,
};
use alloy_primitives::U256;

impl Storage for Frame<'_> {
    type Error = Abort;
    type Record = ComposeRecord;

    fn owner_token(&mut self) -> Result<Option<TokenId>> {
        Frame::owner_token(self)
    }

    fn set_owner_token(&mut self, id: Option<TokenId>) -> Result<()> {
        Frame::set_owner_token(self, id)
    }

    fn newest_record(&mut self, id: TokenId) -> Result<Option<ComposeRecord>> {
        Frame::newest_record(self, id)
    }

    fn push_record(&mut self, id: TokenId, record: ComposeRecord) -> Result<ComposeRecord> {
        Frame::push_record(self, id, &record)?;
        Ok(record)
    }

    fn drop_newest_record(&mut self, id: TokenId) -> Result<()> {
        Frame::drop_newest_record(self, id)
    }

    fn update(&mut self, token: &Token) -> Result<()> {
        self.store_token(token)
    }

    fn remove(&mut self, id: TokenId) -> Result<()> {
        self.destroy(id)
    }

    fn next_id(&mut self) -> Result<TokenId> {
        Ok(TokenId(TOTAL_MINTED.get(self.host)?))
    }

    fn origin_denomination(&mut self, id: TokenId) -> Result<Option<Denomination>> {
        Ok(self.split_origin(id)?.map(|origin| origin.origin_denomination))
    }

    fn issue(&mut self, children: &[Token], origins: &[SplitOrigin]) -> Result<()> {
        TOTAL_MINTED.add(self.host, U256::from(children.len()))?;
        for (child, origin) in children.iter().zip(origins) {
            self.store_token(child)?;
            self.store_split_origin(child.id, origin)?;
        }
        Ok(())
    }
}
