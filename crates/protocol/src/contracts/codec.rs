//! Calldata and return data, read as strictly as Solidity reads them.

use super::{
    Call, Failure, Halt, Host, Reply,
    failure::{Abort, Result},
    gas,
};
use crate::Ladder;
use alloc::vec::Vec;
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{
    SolCall, SolInterface, SolType, SolValue,
    abi::{AbiDecoderConfig, TokenSeq},
};

/// Runs a contract's dispatcher, charging for the data that goes in and out.
pub(super) fn run(
    host: &mut dyn Host,
    ladder: Ladder,
    data: &[u8],
    dispatch: impl FnOnce(&mut dyn Host) -> Result<Vec<u8>>,
) -> core::result::Result<Vec<u8>, Failure> {
    host.charge(gas::PER_CALL + gas::each(data.len() / 32, gas::PER_DATA_WORD))?;
    let output = dispatch(host).map_err(|abort| abort.into_failure(ladder))?;
    host.charge(gas::each(output.len() / 32, gas::PER_DATA_WORD))?;
    Ok(output)
}

/// The selector and the arguments, if the data names a function of `I`.
pub(super) fn function_of<I: SolInterface>(data: &[u8]) -> Option<([u8; 4], &[u8])> {
    let (selector, arguments) = data.split_first_chunk()?;
    I::valid_selector(*selector).then_some((*selector, arguments))
}

pub(super) fn refuse_value(host: &dyn Host) -> Result<()> {
    if host.message().value.is_zero() { Ok(()) } else { Err(Abort::EMPTY) }
}

pub(super) fn decode_call<I: SolInterface>(selector: [u8; 4], arguments: &[u8]) -> Result<I> {
    I::abi_decode_raw_with_config(selector, arguments, config(arguments)).map_err(undecodable)
}

/// Reads a tuple of arguments or results. A Solidity string may hold any bytes, so strings are read as `Bytes`.
pub(super) fn decode<T>(data: &[u8]) -> Result<T::RustType>
where
    T: SolType,
    for<'a> T::Token<'a>: TokenSeq<'a>,
{
    T::abi_decode_params_with_config(data, config(data)).map_err(undecodable)
}

/// Limits the decoder's memory. Offsets may overlap, so a little data can describe a vast value, and copying that
/// would exhaust any gas limit.
fn config(data: &[u8]) -> AbiDecoderConfig {
    AbiDecoderConfig::new().validate(true).memory_limit(data.len().saturating_mul(16).saturating_add(1 << 16))
}

fn undecodable(error: alloy_sol_types::Error) -> Abort {
    match error {
        alloy_sol_types::Error::MemoryLimitExceeded(_) => Halt.into(),
        _ => Abort::EMPTY,
    }
}

/// Return data for a function's result. The call fixes the result's type.
pub(super) fn answer<C: SolCall>(_call: &C, result: impl Into<C::Return>) -> Result<Vec<u8>> {
    Ok(C::abi_encode_returns(&result.into()))
}

/// Return data for a string or bytes.
pub(super) fn answer_text(text: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    Ok(text.as_ref().abi_encode())
}

/// The return data of a function that returns nothing.
pub(super) fn done<T>(result: Result<T>) -> Result<Vec<u8>> {
    result.map(|_| Vec::new())
}

/// A call that may change state, and whose revert is passed on.
pub(super) fn send<C: SolCall>(host: &mut dyn Host, to: Address, value: U256, call: &C) -> Result<C::Return> {
    // A call to an account without code would succeed and do nothing.
    if !host.has_code(to)? {
        return Err(Abort::EMPTY);
    }
    let reply = host.call(Call { to, value, data: call.abi_encode().into(), ..Call::default() })?;
    if reply.success { decode_result::<C>(&reply.data) } else { Err(Abort::with_data(reply.data)) }
}

/// A static call that may fail.
pub(super) fn try_view(host: &mut dyn Host, to: Address, data: Vec<u8>) -> Result<Reply> {
    Ok(host.call(Call { to, data: data.into(), is_static: true, ..Call::default() })?)
}

/// A static call whose revert is passed on.
pub(super) fn view_data(host: &mut dyn Host, to: Address, data: Vec<u8>) -> Result<Bytes> {
    let reply = try_view(host, to, data)?;
    if reply.success { Ok(reply.data) } else { Err(Abort::with_data(reply.data)) }
}

pub(super) fn view<C: SolCall>(host: &mut dyn Host, to: Address, call: &C) -> Result<C::Return> {
    decode_result::<C>(&view_data(host, to, call.abi_encode())?)
}

pub(super) fn decode_result<C: SolCall>(data: &[u8]) -> Result<C::Return> {
    C::abi_decode_returns_with_config(data, config(data)).map_err(undecodable)
}

pub(super) fn view_text(host: &mut dyn Host, to: Address, data: Vec<u8>) -> Result<Bytes> {
    let output = view_data(host, to, data)?;
    let (text,) = decode::<(alloy_sol_types::sol_data::Bytes,)>(&output)?;
    Ok(text)
}
