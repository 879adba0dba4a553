use super::{
    hash::{hash, roll, word},
    not_black,
    stream::Stream,
};
use crate::{Denomination, Gene, Modules, Refusal, Shape, Token, TokenId};
use alloc::{collections::BTreeMap, vec::Vec};
use alloy_primitives::B256;
use core::{cmp::Ordering, iter};

/// What a compose pushes on its survivor's stack. A decompose pops it and restores exactly this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComposeRecord {
    /// The survivor as it was.
    pub survivor: Shape,
    /// The inputs, in the order given.
    pub inputs: Vec<Token>,
    /// The input that was the owner token.
    pub owner_token_from: Option<TokenId>,
}

impl ComposeRecord {
    /// The record of a compose made while `owner_token` was the owner token.
    pub fn new(survivor: Shape, inputs: Vec<Token>, owner_token: Option<TokenId>) -> Self {
        let owner_token_from = owner_token.filter(|id| inputs.iter().any(|input| input.id == *id));
        Self { survivor, inputs, owner_token_from }
    }

    /// The survivor, then the inputs by ascending id.
    pub fn donors(&self) -> Vec<&Shape> {
        donors(&self.survivor, &self.inputs)
    }
}

/// What the survivor becomes when it absorbs the inputs.
///
/// # Errors
/// No inputs; a Black Shape; an id given twice; a sum that is not on the ladder.
pub fn compose(survivor: &Token, inputs: &[Token]) -> Result<Shape, Refusal> {
    compose_tokens(survivor, inputs).map(|composition| composition.result)
}

pub(super) fn compose_tokens(survivor: &Token, inputs: &[Token]) -> Result<Composition, Refusal> {
    let ids: Vec<TokenId> = inputs.iter().map(|input| input.id).collect();
    let mut given = iter::once(survivor).chain(inputs);
    let next = |_| Ok::<_, Refusal>(given.next().expect("each Shape is asked for once, in order").shape);
    compose_by_id(survivor.id, &ids, next)
}

/// The Shapes that go into a compose, and the one that comes out.
#[derive(Debug)]
pub(crate) struct Composition {
    pub(crate) survivor: Token,
    pub(crate) inputs: Vec<Token>,
    pub(crate) result: Shape,
}

/// Runs a compose's checks in the contract's order. `find` adds those that need state: live, and held by the caller.
pub(crate) fn compose_by_id<E: From<Refusal>>(
    survivor_id: TokenId,
    input_ids: &[TokenId],
    mut find: impl FnMut(TokenId) -> Result<Shape, E>,
) -> Result<Composition, E> {
    if input_ids.is_empty() {
        return Err(Refusal::NoComposeInputs.into());
    }
    let mut usable = |id| -> Result<Token, E> {
        let token = not_black(Token { id, shape: find(id)? })?;
        if let Some(modules) = token.shape.modules {
            Modules::check_length(token.shape.denomination, modules.len())?;
        }
        Ok(token)
    };
    let survivor = usable(survivor_id)?;

    let mut sorted = input_ids.to_vec();
    sorted.sort_unstable();
    if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(Refusal::DuplicateComposeInput(pair[0]).into());
    }
    let inputs = input_ids
        .iter()
        .map(|&id| if id == survivor_id { Err(Refusal::CannotComposeWithSelf(id).into()) } else { usable(id) })
        .collect::<Result<Vec<Token>, E>>()?;

    let donors = donors(&survivor.shape, &inputs);
    let denomination =
        Denomination::from_units(donors.iter().map(|donor| u64::from(donor.denomination.units())).sum())?;
    let result = Shape {
        denomination,
        origin_count: donors.iter().fold(0, |sum, donor| sum.saturating_add(donor.origin_count)),
        gene: walk_gene(&donors, denomination, entropy(b"ink:compose", &donors, denomination)),
        modules: Some(sample_modules(&donors, denomination)),
        ..survivor.shape
    };
    Ok(Composition { survivor, inputs, result })
}

fn donors<'a>(survivor: &'a Shape, inputs: &'a [Token]) -> Vec<&'a Shape> {
    let mut sorted: Vec<&Token> = inputs.iter().collect();
    sorted.sort_unstable_by_key(|input| input.id);
    iter::once(survivor).chain(sorted.into_iter().map(|input| &input.shape)).collect()
}

/// One step per rung climbed, toward the donors' mean, highest or lowest gene.
fn walk_gene(donors: &[&Shape], denomination: Denomination, entropy: B256) -> Gene {
    let survivor = donors[0];
    let gene_of = |donor: &Shape| u32::from(donor.gene.index());
    let start = gene_of(survivor);
    let lowest = donors.iter().map(|donor| gene_of(donor)).fold(start, u32::min);
    let highest = donors.iter().map(|donor| gene_of(donor)).fold(start, u32::max);
    let weighted: u32 = donors.iter().map(|donor| gene_of(donor) * donor.denomination.units()).sum();
    let mean = (2 * weighted + denomination.units()) / (2 * denomination.units());

    let rungs = denomination.index() - survivor.denomination.index();
    let end = (1..=rungs).fold(start, |gene, rung| {
        let target = match roll(hash(&[&entropy[..], &word(rung.into())])) {
            0..70 => mean,
            70..90 => highest,
            _ => lowest,
        };
        match target.cmp(&gene) {
            Ordering::Less => gene - 1,
            Ordering::Equal => gene,
            Ordering::Greater => gene + 1,
        }
    });
    Gene::ALL[end as usize]
}

fn entropy(label: &[u8], donors: &[&Shape], denomination: Denomination) -> B256 {
    let fold = donors[1..].iter().fold(B256::ZERO, |fold, input| fold ^ input.seed);
    hash(&[label, &donors[0].seed[..], &fold[..], &[denomination.index()]])
}

fn sample_modules(donors: &[&Shape], denomination: Denomination) -> Modules {
    let mut cards: BTreeMap<usize, Modules> = BTreeMap::new();
    let modules = sampled_cells(donors, denomination)
        .map(|(donor, cell)| cards.entry(donor).or_insert_with(|| donors[donor].effective_modules())[cell]);
    Modules::draw(denomination, modules)
}

/// Each cell's donor and its cell there, drawn without replacement. Every donor has a larger grid than the result.
pub(super) fn sampled_cells(donors: &[&Shape], denomination: Denomination) -> impl Iterator<Item = (usize, usize)> {
    let run_ends: Vec<usize> = donors
        .iter()
        .scan(0, |end, donor| {
            *end += donor.denomination.units() as usize;
            Some(*end)
        })
        .collect();
    let mut stream = Stream::open(entropy(b"Shapes/sample/v1", donors, denomination));
    let mut untaken: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..denomination.cells()).map(move |_| {
        let unit = stream.below(denomination.units() as usize);
        let donor = run_ends.partition_point(|end| *end <= unit);
        let left = untaken.entry(donor).or_insert_with(|| (0..donors[donor].denomination.cells()).collect());
        (donor, left.remove(stream.below(left.len())))
    })
}
