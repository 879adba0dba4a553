//! The contracts inside forge's EVM. A Solidity stub there holds their state, and asks this module what each call does.
//!
//! `foundry/IShapesCode.sol` describes the questions and answers.

mod guessing;
mod host;
mod memo;
#[cfg(test)]
mod tests;

use crate::{
    ACCOUNTS, Contracts, decoding,
    engine::{Constructor, Deployment},
    node::dev_config,
};
use alloy_primitives::U256;
use alloy_sol_types::{SolCall, SolInterface, SolValue, abi::AbiDecoderConfig};
use guessing::Guesses;
use shapes_protocol::{Ladder, abi, art::MetadataText, contracts::ShapesConfig};
use wire::IShapesCode::{self as Code, IShapesCodeCalls as Question};

mod wire {
    #![allow(unreachable_pub, reason = "generated from the Solidity interface")]
    alloy_sol_types::sol!("foundry/IShapesCode.sol");
}

/// The version of `IShapesCode.sol`. Users keep that file, so later releases must go on answering it.
const VERSION: u64 = 1;

/// The name and the text of each file that a forge project needs.
pub const FILES: [(&str, &str); 11] = [
    ("IShapes.sol", abi::SHAPES_SOURCE),
    ("IShapeRenderer.sol", abi::RENDERER_SOURCE),
    ("IShapeCollection.sol", abi::COLLECTION_SOURCE),
    ("IShapePacks.sol", abi::PACKS_SOURCE),
    ("IShapeAuctionHouse.sol", abi::AUCTION_HOUSE_SOURCE),
    ("ShapesBase.sol", include_str!("../../foundry/ShapesBase.sol")),
    ("IShapesCode.sol", include_str!("../../foundry/IShapesCode.sol")),
    ("ShapesCheats.sol", include_str!("../../foundry/ShapesCheats.sol")),
    ("ShapesDeployer.sol", include_str!("../../foundry/ShapesDeployer.sol")),
    ("ShapesLink.sol", include_str!("../../foundry/ShapesLink.sol")),
    ("ShapesStub.sol", include_str!("../../foundry/ShapesStub.sol")),
];

/// Why a stub's question has no answer.
#[derive(Debug, thiserror::Error)]
pub enum QuestionError {
    /// The bytes are no question of a version that we know.
    #[error("this is no question that this release knows; write the files again with `shapes abi --foundry DIR`")]
    Unknown,
    /// No ladder has this unit.
    #[error("no ladder can have a unit of {0} wei")]
    InvalidUnit(U256),
    /// The stub runs as another account, as under `DELEGATECALL`.
    #[error("the stub runs at an address that is none of the five contracts, which take no DELEGATECALL")]
    ForeignAddress,
}

/// Answers a stub. `ladder` is for a deployment that names no unit.
pub fn answer(question: &[u8], ladder: Ladder) -> Result<Vec<u8>, QuestionError> {
    let (selector, arguments) = question.split_first_chunk().ok_or(QuestionError::Unknown)?;
    match Question::abi_decode_raw_with_config(*selector, arguments, strict(arguments))? {
        Question::setup(call) if call.version == U256::from(VERSION) => {
            let ladder = if call.unit.is_zero() { ladder } else { ladder_of(call.unit)? };
            Ok(Code::setupCall::abi_encode_returns(&setup(ladder)))
        }
        Question::setup(_) => Err(QuestionError::Unknown),
        Question::run(call) => Ok(Code::runCall::abi_encode_returns(&run(&call)?)),
    }
}

fn setup(ladder: Ladder) -> Code::Setup {
    let Contracts { shapes, renderer, collection, packs, auction_house: house, .. } = Contracts::new();
    let config = dev_config(ladder);
    let text = MetadataText::default();
    Code::Setup {
        deployment: Code::Deployment { unit: ladder.unit(), shapes, renderer, collection, packs, house },
        deployer: ACCOUNTS[0].address,
        shapesArguments: Code::ShapesArguments {
            mintFee: config.mint_fee,
            feeRecipient: config.fee_recipient,
            mintStart: config.mint_start,
        },
        collectionArguments: Code::CollectionArguments {
            tokenNamePrefix: text.name_prefix,
            description: text.description,
            ownerTokenDescription: text.owner_token_description,
        },
    }
}

fn run(call: &Code::runCall) -> Result<Code::Answer, QuestionError> {
    let deployment = deployment_of(&call.deployment)?;
    let request = Code::Request::abi_decode_with_config(&call.request, strict(&call.request))?;
    let guesses = Guesses::new(&request, &deployment)?;
    if call.isConstructor {
        let constructor = constructor(&deployment, &request)?;
        return Ok(guesses.answer(|host| deployment.construct(&constructor, host).map(|()| Vec::new())));
    }
    let contract = deployment.contract_at(request.stub).ok_or(QuestionError::ForeignAddress)?;
    Ok(guesses.answer(|host| contract.call(host, &request.data)))
}

fn deployment_of(sent: &Code::Deployment) -> Result<Deployment, QuestionError> {
    let Code::Deployment { unit, shapes, renderer, collection, packs, house } = *sent;
    let ladder = ladder_of(unit)?;
    Ok(Deployment { ladder, shapes, renderer, collection, packs: Some(packs), auction_house: Some(house) })
}

fn constructor(deployment: &Deployment, request: &Code::Request) -> Result<Constructor, QuestionError> {
    let data = &request.data;
    if request.stub == deployment.shapes {
        let arguments = Code::ShapesArguments::abi_decode_with_config(data, strict(data))?;
        return Ok(Constructor::Shapes(ShapesConfig {
            mint_fee: arguments.mintFee,
            fee_recipient: arguments.feeRecipient,
            renderer: deployment.renderer,
            mint_start: arguments.mintStart,
        }));
    }
    let arguments = Code::CollectionArguments::abi_decode_with_config(data, strict(data))?;
    Ok(Constructor::Collection(MetadataText {
        name_prefix: arguments.tokenNamePrefix,
        description: arguments.description,
        owner_token_description: arguments.ownerTokenDescription,
    }))
}

fn ladder_of(unit: U256) -> Result<Ladder, QuestionError> {
    Ladder::new(unit).ok_or(QuestionError::InvalidUnit(unit))
}

fn strict(data: &[u8]) -> AbiDecoderConfig {
    decoding::bounded(data).validate(true)
}

impl From<alloy_sol_types::Error> for QuestionError {
    fn from(_: alloy_sol_types::Error) -> Self {
        Self::Unknown
    }
}
