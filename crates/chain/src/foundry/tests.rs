use super::{
    host::GuessingHost,
    memo::{Memo, Observation},
    *,
};
use alloy_dyn_abi::{DynSolType, DynSolValue, JsonAbiExt, Specifier};
use alloy_json_abi::StateMutability;
use alloy_primitives::{Address, B256, Bytes};
use fastrand::Rng;

const CALLER: Address = Address::repeat_byte(0xca);

fn question(request: &Code::Request) -> Vec<u8> {
    let deployment = setup(Ladder::MAINNET).deployment;
    Code::runCall { deployment, isConstructor: false, request: request.abi_encode().into() }.abi_encode()
}

fn request(stub: Address, value: U256, data: Vec<u8>, facts: Vec<Observation>) -> Code::Request {
    let memo = alloy_rlp::encode(Memo { fact_count: facts.len(), observations: facts }).into();
    let zero = U256::ZERO;
    Code::Request {
        stub,
        caller: CALLER,
        value,
        data: data.into(),
        current: Code::Block { chainId: zero, number: zero, timestamp: zero, prevRandao: zero, parentHash: B256::ZERO },
        slots: Vec::new(),
        usualCount: zero,
        words: Vec::new(),
        contracts: Vec::new(),
        surprise: Code::Surprise { memo, rightGuesses: zero, word: zero, data: Bytes::new() },
    }
}

fn word(rng: &mut Rng) -> U256 {
    match rng.u8(..12) {
        0..3 => U256::ZERO,
        3..7 => CALLER.into_word().into(),
        7 | 8 => U256::from(rng.u8(..4)),
        9 => U256::MAX,
        10 => Ladder::MAINNET.unit(),
        _ => U256::from_limbs([(); 4].map(|()| rng.u64(..) >> rng.u8(..64))),
    }
}

fn argument(kind: &DynSolType, rng: &mut Rng) -> DynSolValue {
    match kind {
        DynSolType::Uint(256) => DynSolValue::Uint(word(rng), 256),
        DynSolType::Uint(bits) => DynSolValue::Uint(U256::from(rng.u8(..3)), *bits),
        DynSolType::Address => CALLER.into(),
        DynSolType::Bool => rng.bool().into(),
        DynSolType::FixedBytes(size) => DynSolValue::FixedBytes(B256::ZERO, *size),
        DynSolType::String => String::new().into(),
        DynSolType::Array(item) => {
            let length = [0, 1, 2, 4, 9][rng.usize(..5)];
            DynSolValue::Array((0..length).map(|_| argument(item, rng)).collect())
        }
        DynSolType::Tuple(fields) => DynSolValue::Tuple(fields.iter().map(|field| argument(field, rng)).collect()),
        _ => DynSolValue::Bytes(Vec::new()),
    }
}

/// Wrong guesses show the contracts storage that no history could have made.
#[test]
fn no_function_panics_whatever_it_reads() {
    let contracts = Contracts::new();
    let mut rng = Rng::with_seed(1);
    let deployment = deployment_of(&setup(Ladder::MAINNET).deployment).unwrap();
    let mut successes = 0;
    for (stub, abi) in [
        (contracts.shapes, abi::IShapes::abi::contract()),
        (contracts.collection, abi::IShapeCollection::abi::contract()),
        (contracts.packs, abi::IShapePacks::abi::contract()),
        (contracts.auction_house, abi::IShapeAuctionHouse::abi::contract()),
    ] {
        for function in abi.functions().flat_map(|function| std::iter::repeat_n(function, 20)) {
            let arguments: Vec<_> =
                function.inputs.iter().map(|input| argument(&input.resolve().unwrap(), &mut rng)).collect();
            let data = function.abi_encode_input(&arguments).unwrap();
            let count = rng.usize(..40);
            let facts =
                (0..count).map(|_| Observation { word: word(&mut rng), data: word(&mut rng).abi_encode().into() });
            let request = request(stub, U256::ZERO, data, facts.collect());
            let guesses = Guesses::new(&request, &deployment).unwrap();
            let mut host = GuessingHost::new(&guesses, word(&mut rng), 50);
            let outcome = deployment.contract_at(stub).unwrap().call(&mut host, &request.data);
            successes += usize::from(outcome.is_ok() && function.state_mutability == StateMutability::NonPayable);
        }
    }
    assert!(successes > 50, "only {successes} calls got past their checks to write");
}

#[test]
fn a_question_that_is_cut_short_or_of_another_version_is_refused() {
    let whole = question(&request(Contracts::new().shapes, U256::ZERO, vec![1; 40], Vec::new()));
    for length in 0..whole.len() - 32 {
        assert!(matches!(answer(&whole[..length], Ladder::MAINNET), Err(QuestionError::Unknown)), "{length}");
    }
    let newer = Code::setupCall { version: U256::from(VERSION + 1), unit: U256::ZERO };
    assert!(matches!(answer(&newer.abi_encode(), Ladder::MAINNET), Err(QuestionError::Unknown)));
}

#[test]
fn a_stub_at_another_address_or_a_unit_too_large_is_refused() {
    let foreign = question(&request(CALLER, U256::ZERO, Vec::new(), Vec::new()));
    assert!(matches!(answer(&foreign, Ladder::MAINNET), Err(QuestionError::ForeignAddress)));
    let vast = Code::setupCall { version: U256::from(VERSION), unit: U256::MAX };
    assert!(matches!(answer(&vast.abi_encode(), Ladder::MAINNET), Err(QuestionError::InvalidUnit(_))));
}
