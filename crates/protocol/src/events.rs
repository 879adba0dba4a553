//! The events that each operation emits, in order.
//!
//! The contract emits these lists and an index compares logs with them. A list ends where the operation first calls
//! out: a receiver can emit events of its own between one [`delivery`] and the next.

use crate::{ComposeRecord, Ladder, Shape, Token, TokenId, abi::IShapes};
use alloc::{vec, vec::Vec};
use alloy_primitives::{Address, U256};

/// Any event of the Shapes contract.
pub type Event = IShapes::IShapesEvents;

macro_rules! event {
    ($name:ident { $($fields:tt)* }) => {
        Event::$name(IShapes::$name { $($fields)* })
    };
}

/// The whole deployment, which mints the owner token to the deployer.
pub fn deployment(ladder: Ladder, deployer: Address, token: &Token) -> Vec<Event> {
    let mut events = vec![
        event!(AdminTransferred { previousAdmin: Address::ZERO, newAdmin: deployer }),
        owner_token_moved(None, Some(token.id)),
    ];
    events.extend(mint(ladder, U256::ZERO, deployer, &[*token]));
    events.push(delivery(deployer, token.id));
    events
}

/// A mint, up to its deliveries. `fees` is the total for the call.
pub fn mint(ladder: Ladder, fees: U256, to: Address, tokens: &[Token]) -> Vec<Event> {
    let mut events = Vec::with_capacity(1 + 2 * tokens.len());
    if !fees.is_zero() {
        events.push(event!(MintFeeAccrued { amountWei: fees }));
    }
    for Token { id, shape } in tokens {
        events.push(event!(ShapeMinted {
            tokenId: id.0,
            to,
            amountWei: ladder.wei(shape.denomination),
            seed: shape.seed,
            originCount: U256::from(shape.origin_count),
        }));
        events.push(ink_gene(*id, shape));
    }
    events
}

/// A whole compose. `survivor` is the result.
pub fn compose(holder: Address, survivor: &Token, record: &ComposeRecord) -> Vec<Event> {
    let Token { id, shape } = survivor;
    let mut events = Vec::with_capacity(5 + 2 * record.inputs.len());
    for input in &record.inputs {
        if record.owner_token_from == Some(input.id) {
            events.push(owner_token_moved(Some(input.id), Some(*id)));
        }
        events.push(destruction(holder, input.id));
        events.push(event!(ShapeAbsorbed { survivorId: id.0, burnedId: input.id.0 }));
    }
    events.extend([
        event!(Composed {
            survivorId: id.0,
            burnedIds: ids(&record.inputs),
            denomIndex: shape.denomination.index(),
            originCount: shape.origin_count,
        }),
        ink_gene(*id, shape),
        modules_sampled(*id, shape),
        event!(MetadataUpdate { tokenId: id.0 }),
    ]);
    events
}

/// A decompose, up to its deliveries. [`owner_token_returned`] follows those.
pub fn decompose(survivor: TokenId, record: &ComposeRecord) -> Vec<Event> {
    let mut events = Vec::with_capacity(4 + 3 * record.inputs.len());
    events.extend([
        event!(Decomposed {
            survivorId: survivor.0,
            restoredIds: ids(&record.inputs),
            survivorDenomIndex: record.survivor.denomination.index(),
            survivorOriginCount: record.survivor.origin_count,
        }),
        ink_gene(survivor, &record.survivor),
        modules_sampled(survivor, &record.survivor),
    ]);
    for Token { id, shape } in &record.inputs {
        events.push(ink_gene(*id, shape));
        events.push(event!(ShapeRevived { survivorId: survivor.0, revivedId: id.0 }));
        events.push(modules_sampled(*id, shape));
    }
    events.push(event!(MetadataUpdate { tokenId: survivor.0 }));
    events
}

/// The last event of a decompose whose record names an owner token.
pub fn owner_token_returned(survivor: TokenId, record: &ComposeRecord) -> Option<Event> {
    record.owner_token_from.map(|input| owner_token_moved(Some(survivor), Some(input)))
}

/// A split, up to its deliveries.
pub fn split(holder: Address, parent: &Token, is_owner_token: bool, children: &[Token]) -> Vec<Event> {
    let mut events = Vec::with_capacity(3 + 3 * children.len());
    events.push(destruction(holder, parent.id));
    if is_owner_token {
        events.push(owner_token_moved(Some(parent.id), children.first().map(|child| child.id)));
    }
    events.push(event!(Split {
        tokenId: parent.id.0,
        parentSeed: parent.shape.seed,
        newIds: ids(children),
        outDenoms: children.iter().map(|child| child.shape.denomination.index()).collect(),
        originCounts: children.iter().map(|child| child.shape.origin_count).collect(),
    }));
    for (index, Token { id, shape }) in children.iter().enumerate() {
        events.push(ink_gene(*id, shape));
        events.push(event!(ShapeFragmentCreated {
            parentId: parent.id.0,
            childId: id.0,
            parentSeed: parent.shape.seed,
            childIndex: U256::from(index),
        }));
        events.push(modules_sampled(*id, shape));
    }
    events
}

/// One token's part of a redeem or a burn.
pub fn redeem(ladder: Ladder, holder: Address, payee: Address, token: &Token, is_owner_token: bool) -> Vec<Event> {
    let mut events = Vec::with_capacity(3);
    if is_owner_token {
        events.push(owner_token_moved(Some(token.id), None));
    }
    events.push(destruction(holder, token.id));
    events.push(event!(ShapeRedeemed {
        tokenId: token.id.0,
        to: payee,
        amountWei: ladder.units_to_wei(token.shape.backing_units().into()),
        originCount: U256::from(token.shape.origin_count),
    }));
    events
}

/// A whole `burnBacking`.
pub fn burn_backing(ladder: Ladder, token: &Token) -> Vec<Event> {
    vec![
        event!(BlackShapeCreated { tokenId: token.id.0, burnedWei: ladder.wei(token.shape.denomination) }),
        event!(MetadataUpdate { tokenId: token.id.0 }),
    ]
}

/// A whole `setRenderer`.
pub fn set_renderer(renderer: Address, total_minted: u64) -> Vec<Event> {
    vec![event!(RendererUpdated { renderer }), every_token_changed(total_minted)]
}

/// A whole `setCollection`.
pub fn set_collection(collection: Address, total_minted: u64) -> Vec<Event> {
    let mut events = vec![event!(CollectionUpdated { collection })];
    events.extend(refresh_metadata(total_minted));
    events
}

/// A whole `refreshMetadata`.
pub fn refresh_metadata(total_minted: u64) -> Vec<Event> {
    vec![every_token_changed(total_minted), event!(ContractURIUpdated {})]
}

/// A minted, revived or split-off token reaching its holder.
pub fn delivery(to: Address, id: TokenId) -> Event {
    event!(Transfer { from: Address::ZERO, to, tokenId: id.0 })
}

fn destruction(from: Address, id: TokenId) -> Event {
    event!(Transfer { from, to: Address::ZERO, tokenId: id.0 })
}

fn owner_token_moved(from: Option<TokenId>, to: Option<TokenId>) -> Event {
    event!(OwnerTokenMoved { fromTokenId: TokenId::to_word(from), toTokenId: TokenId::to_word(to) })
}

fn ink_gene(id: TokenId, shape: &Shape) -> Event {
    event!(InkGene { tokenId: id.0, gene: shape.gene.index() })
}

fn modules_sampled(id: TokenId, shape: &Shape) -> Event {
    event!(ModulesSampled { tokenId: id.0, modules: shape.stored_bytes().into() })
}

fn every_token_changed(total_minted: u64) -> Event {
    event!(BatchMetadataUpdate { fromTokenId: U256::ZERO, toTokenId: U256::from(total_minted.saturating_sub(1)) })
}

fn ids(tokens: &[Token]) -> Vec<U256> {
    tokens.iter().map(|token| token.id.0).collect()
}
