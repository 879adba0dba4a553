//! Calls to the contracts, each with what it must answer if the index is right. Nothing here asks a node.

use crate::{custody::audit::Holding, store::Deployment};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use serde::{Serialize, Serializer};
use shapes_protocol::TokenId;
use std::{
    collections::BTreeSet,
    fmt::{self, Debug, Display},
};

/// The value on which all else about a token depends.
pub(super) const LIVE: &str = "live";
const NO_ANSWER: &str = "no answer";

/// One value on which the index and the contract disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// `None` for a value of the collection, or of a pack or an auction.
    #[serde(serialize_with = "decimal")]
    pub token: Option<TokenId>,
    /// Set for a value of a packs contract or an auction house.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holding: Option<Holding>,
    /// The value's name in GraphQL.
    pub field: String,
    /// What the index says.
    pub index: String,
    /// What the contract says.
    pub contract: String,
}

fn decimal<S: Serializer>(id: &Option<TokenId>, serializer: S) -> Result<S::Ok, S::Error> {
    id.map(|id| id.to_string()).serialize(serializer)
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.token.map_or("collection".into(), |id| format!("token {id}"));
        let subject = self.holding.map_or(subject, |holding| holding.to_string());
        write!(f, "{subject} {}: the index has {}, the contract {}", self.field, self.index, self.contract)
    }
}

/// A call's output, or `None` if it reverted.
pub(crate) type Answer = Option<Bytes>;

/// Gives the contract's version of each value of a claim.
type Reading = Box<dyn Fn(&Answer) -> Vec<String> + Send + Sync>;

struct Claim {
    token: Option<TokenId>,
    holding: Option<Holding>,
    to: Address,
    input: Bytes,
    /// Each value's name, and the index's version of it.
    values: Vec<(String, String)>,
    read: Reading,
}

pub(crate) struct Claims {
    pub(crate) deployment: Deployment,
    claims: Vec<Claim>,
    /// What is wrong with the rows themselves, whatever the contract says.
    damage: Vec<Difference>,
}

impl Claims {
    pub(crate) fn new(deployment: Deployment) -> Self {
        Self { deployment, claims: Vec::new(), damage: Vec::new() }
    }

    /// The target and the input of each call.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (Address, &Bytes)> {
        self.claims.iter().map(|claim| (claim.to, &claim.input))
    }

    /// Claims that a call to the contract `to` gives these values. `read` gets `None` for a revert.
    pub(super) fn add<C: SolCall, const N: usize>(
        &mut self,
        token: Option<TokenId>,
        to: Address,
        call: C,
        values: [(&str, String); N],
        read: impl Fn(Option<C::Return>) -> [String; N] + Send + Sync + 'static,
    ) {
        let decode = |answer: &Answer| answer.as_ref().and_then(|data| C::abi_decode_returns_validate(data).ok());
        self.claims.push(Claim {
            token,
            holding: None,
            to,
            input: call.abi_encode().into(),
            values: values.map(|(field, index)| (field.into(), index)).into(),
            read: Box::new(move |answer| read(decode(answer)).into()),
        });
    }

    /// Claims that a call to a custodian gives these values. `read` gives `None` for an output that has none.
    pub(crate) fn add_output(
        &mut self,
        holding: Holding,
        call: impl SolCall,
        values: Vec<(&str, String)>,
        read: impl Fn(&[u8]) -> Option<Vec<String>> + Send + Sync + 'static,
    ) {
        let unanswered = vec![NO_ANSWER.to_owned(); values.len()];
        self.claims.push(Claim {
            token: None,
            holding: Some(holding),
            to: holding.contract,
            input: call.abi_encode().into(),
            values: values.into_iter().map(|(field, index)| (field.into(), index)).collect(),
            read: Box::new(move |answer| {
                read(answer.as_ref().map_or(&[], |output| &output[..])).unwrap_or_else(|| unanswered.clone())
            }),
        });
    }

    /// Claims that a call to a custodian gives this value, or with `None` that it reverts.
    pub(crate) fn add_view<C>(&mut self, holding: Holding, field: &str, index: Option<C::Return>, call: C)
    where
        C: SolCall<Return: Debug>,
    {
        let index = shown(index.map(|value| format!("{value:?}")));
        self.add_output(holding, call, vec![(field, index)], |output| {
            Some(vec![format!("{:?}", C::abi_decode_returns_validate(output).ok()?)])
        });
    }

    /// Claims a custodian's count. One that does not answer may not be deployed yet, and so has made nothing.
    pub(crate) fn add_count<C: SolCall<Return = U256>>(&mut self, holding: Holding, field: &str, index: u64, call: C) {
        self.add_output(holding, call, vec![(field, index.to_string())], |output| {
            Some(vec![C::abi_decode_returns_validate(output).unwrap_or_default().to_string()])
        });
    }

    pub(super) fn add_damage(&mut self, token: TokenId, field: &str, index: impl Display, wanted: impl Display) {
        let (field, index, contract) = (field.into(), index.to_string(), wanted.to_string());
        self.damage.push(Difference { token: Some(token), holding: None, field, index, contract });
    }

    /// What differs, given an answer to each call. Of a token that only one side has live, that is all that is said.
    pub(crate) fn judge(&self, answers: &[Answer]) -> Vec<Difference> {
        let mut differences = Vec::new();
        for (claim, answer) in self.claims.iter().zip(answers) {
            for ((field, index), contract) in claim.values.iter().zip((claim.read)(answer)) {
                if *index != contract {
                    differences.push(Difference {
                        token: claim.token,
                        holding: claim.holding,
                        field: field.clone(),
                        index: index.clone(),
                        contract,
                    });
                }
            }
        }
        let disputed: BTreeSet<_> = differences.iter().filter(|it| it.field == LIVE).map(|it| it.token).collect();
        differences.retain(|it| it.field == LIVE || !disputed.contains(&it.token));
        differences.extend_from_slice(&self.damage);
        differences
    }
}

/// A value as text, or the words for a call that gave none.
pub(super) fn shown(value: Option<impl Display>) -> String {
    value.map_or(NO_ANSWER.into(), |value| value.to_string())
}
