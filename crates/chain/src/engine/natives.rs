//! Which accounts are native contracts, and how revm reaches them.

use super::{EvmContext, MULTICALL, SPEC, Tracing, host::EvmHost, multicall, placeholder::PLACEHOLDER};
use alloy_primitives::{Address, map::AddressSet};
use revm::{
    handler::{EthPrecompiles, PrecompileProvider},
    interpreter::{CallInputs, CallScheme, InterpreterResult},
    primitives::hardfork::SpecId,
};
use shapes_protocol::{
    Ladder,
    art::MetadataText,
    contracts::{AuctionHouse, Collection, Contract, Failure, Host, Packs, Renderer, Shapes, ShapesConfig},
};

/// Each native call nests on the Rust stack, and calls can be 1,024 deep.
const STACK_RED_ZONE: usize = 512 << 10;
const STACK_GROWTH: usize = 4 << 20;

/// Where the contracts are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deployment {
    pub(crate) ladder: Ladder,
    pub(crate) shapes: Address,
    pub(crate) renderer: Address,
    pub(crate) collection: Address,
    pub(crate) packs: Option<Address>,
    pub(crate) auction_house: Option<Address>,
}

/// A native contract that is being deployed, with its constructor's arguments.
pub(crate) enum Constructor {
    Shapes(ShapesConfig),
    Renderer,
    Collection(MetadataText),
}

#[derive(Clone, Copy)]
enum Native {
    Shapes,
    Renderer,
    Collection,
    Packs,
    AuctionHouse,
    Multicall,
}

impl Deployment {
    pub(crate) fn address_of(&self, constructor: &Constructor) -> Address {
        match constructor {
            Constructor::Shapes(_) => self.shapes,
            Constructor::Renderer => self.renderer,
            Constructor::Collection(_) => self.collection,
        }
    }

    /// The contracts that have no constructor, and so need only their code.
    pub(crate) fn custodians(&self) -> impl Iterator<Item = Address> + use<> {
        self.packs.into_iter().chain(self.auction_house)
    }

    fn native_at(&self, address: Address) -> Option<Native> {
        [
            (Some(self.shapes), Native::Shapes),
            (Some(self.renderer), Native::Renderer),
            (Some(self.collection), Native::Collection),
            (self.packs, Native::Packs),
            (self.auction_house, Native::AuctionHouse),
            (Some(MULTICALL), Native::Multicall),
        ]
        .into_iter()
        .find_map(|(at, native)| (at == Some(address)).then_some(native))
    }

    fn collection_contract(&self) -> Collection {
        Collection::new(self.ladder, self.shapes, self.renderer)
    }

    /// The one of the protocol's contracts that is at this address.
    pub(crate) fn contract_at(&self, address: Address) -> Option<Box<dyn Contract>> {
        self.contract(self.native_at(address)?)
    }

    fn contract(&self, native: Native) -> Option<Box<dyn Contract>> {
        Some(match native {
            Native::Shapes => Box::new(Shapes::new(self.ladder)),
            Native::Renderer => Box::new(Renderer::new(self.ladder)),
            Native::Collection => Box::new(self.collection_contract()),
            Native::Packs => Box::new(Packs::new(self.ladder, self.shapes)),
            Native::AuctionHouse => Box::new(AuctionHouse::new(self.ladder, self.shapes)),
            Native::Multicall => return None,
        })
    }

    fn call(&self, native: Native, host: &mut EvmHost<'_, '_>, data: &[u8]) -> Result<Vec<u8>, Failure> {
        match self.contract(native) {
            Some(contract) => contract.call(host, data),
            None => multicall::call(host, data),
        }
    }

    pub(crate) fn construct(&self, constructor: &Constructor, host: &mut dyn Host) -> Result<(), Failure> {
        match constructor {
            Constructor::Shapes(config) => Shapes::new(self.ladder).deploy(host, config),
            Constructor::Renderer => Ok(()),
            Constructor::Collection(text) => self.collection_contract().deploy(host, text),
        }
    }
}

/// Ethereum's precompiles, and our contracts. Ours are not warm, as no deployed contract is.
pub(super) struct NativeContracts<'a> {
    deployment: &'a Deployment,
    constructor: Option<&'a Constructor>,
    ethereum: EthPrecompiles,
    pub(super) tracing: Tracing<'a>,
}

impl<'a> NativeContracts<'a> {
    pub(super) fn new(deployment: &'a Deployment, constructor: Option<&'a Constructor>, tracing: Tracing<'a>) -> Self {
        Self { deployment, constructor, ethereum: EthPrecompiles::new(SPEC), tracing }
    }

    /// Runs one of Ethereum's precompiles, which a caller's overrides may have moved or replaced.
    fn run_precompile(
        &mut self,
        context: &mut &mut EvmContext<'_>,
        inputs: &CallInputs,
    ) -> Result<Option<InterpreterResult>, String> {
        match context.journaled_state.database.precompile_for(inputs.bytecode_address) {
            Some(address) if address == inputs.bytecode_address => self.ethereum.run(context, inputs),
            Some(moved) => self.ethereum.run(context, &CallInputs { bytecode_address: moved, ..inputs.clone() }),
            None => Ok(None),
        }
    }
}

// The context is concrete, since a generic one would nest `&mut` without end, once per level of re-entry.
impl<'w> PrecompileProvider<&mut EvmContext<'w>> for NativeContracts<'_> {
    type Output = InterpreterResult;

    fn set_spec(&mut self, _: SpecId) -> bool {
        false
    }

    fn run(
        &mut self,
        context: &mut &mut EvmContext<'w>,
        inputs: &CallInputs,
    ) -> Result<Option<InterpreterResult>, String> {
        let is_direct = matches!(inputs.scheme, CallScheme::Call | CallScheme::StaticCall);
        let native = self.deployment.native_at(inputs.bytecode_address);
        let Some(native) = native.filter(|_| is_direct && inputs.known_bytecode.0 == PLACEHOLDER.0) else {
            return self.run_precompile(context, inputs);
        };
        let data = inputs.input.bytes(&**context);
        let result = stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || {
            let mut host = EvmHost::new(context, self.deployment, self.tracing, inputs);
            let outcome = match self.constructor.take() {
                Some(constructor) => self.deployment.construct(constructor, &mut host).map(|()| Vec::new()),
                None => self.deployment.call(native, &mut host, &data),
            };
            host.finish(outcome)
        });
        Ok(Some(result))
    }

    fn warm_addresses(&self) -> &AddressSet {
        self.ethereum.warm_addresses()
    }
}
