//! Logs, errors and results in words, decoded by the contracts' ABIs.

use alloy_dyn_abi::{DynSolValue, EventExt, FunctionExt, JsonAbiExt};
use alloy_json_abi::JsonAbi;
use alloy_primitives::{B256, LogData, hex};
use alloy_sol_types::{Panic, Revert, SolError};
use shapes_protocol::abi::{IShapeAuctionHouse, IShapeCollection, IShapePacks, IShapeRenderer, IShapes};
use std::sync::LazyLock;

static ABIS: LazyLock<[JsonAbi; 5]> = LazyLock::new(|| {
    [
        IShapes::abi::contract(),
        IShapeRenderer::abi::contract(),
        IShapeCollection::abi::contract(),
        IShapePacks::abi::contract(),
        IShapeAuctionHouse::abi::contract(),
    ]
});

pub(crate) fn log(log: &LogData) -> String {
    let known = ABIS.iter().flat_map(JsonAbi::events).find(|event| log.topics().first() == Some(&event.selector()));
    let decoded = known.and_then(|event| {
        let decoded = event.decode_log(log).ok()?;
        let mut indexed = decoded.indexed.iter();
        let mut body = decoded.body.iter();
        let mut fields = Vec::new();
        for input in &event.inputs {
            let values = if input.indexed { &mut indexed } else { &mut body };
            fields.push((&input.name, values.next()?));
        }
        Some(call(&event.name, fields.into_iter()))
    });
    decoded.unwrap_or_else(|| raw_log(log))
}

pub(crate) fn raw_log(log: &LogData) -> String {
    format!("topics [{}], data {}", list(log.topics().iter().map(B256::to_string)), log.data)
}

/// Revert data as an error's name and fields, if it is one that we know.
pub(crate) fn error(data: &[u8]) -> Option<String> {
    if let Ok(revert) = Revert::abi_decode(data) {
        return Some(revert.reason.escape_debug().to_string());
    }
    if let Ok(panic) = Panic::abi_decode(data) {
        return Some(format!("Panic({:#x})", panic.code));
    }
    let error = ABIS.iter().flat_map(JsonAbi::errors).find(|error| data.starts_with(&error.selector()[..]))?;
    let values = error.abi_decode_input(&data[4..]).ok()?;
    Some(call(&error.name, error.inputs.iter().map(|input| &input.name).zip(&values)))
}

/// The return data of a call with this calldata, if the function is one that we know.
pub(crate) fn result(calldata: &[u8], output: &[u8]) -> Option<String> {
    let function =
        ABIS.iter().flat_map(JsonAbi::functions).find(|function| calldata.starts_with(&function.selector()[..]))?;
    let values = function.abi_decode_output(output).ok()?;
    Some(call("", function.outputs.iter().map(|output| &output.name).zip(&values)))
}

/// `name(field: value, …)`, with the bare value for a field that has no name.
fn call<'a>(name: &str, fields: impl Iterator<Item = (&'a String, &'a DynSolValue)>) -> String {
    let field =
        |(name, field): (&String, _)| if name.is_empty() { value(field) } else { format!("{name}: {}", value(field)) };
    format!("{name}({})", list(fields.map(field)))
}

fn value(field: &DynSolValue) -> String {
    match field {
        DynSolValue::Bool(flag) => flag.to_string(),
        DynSolValue::Int(number, _) => number.to_string(),
        DynSolValue::Uint(number, _) => number.to_string(),
        DynSolValue::Address(address) => format!("{address:#x}"),
        DynSolValue::FixedBytes(word, size) => hex::encode_prefixed(&word[..*size]),
        DynSolValue::Bytes(bytes) => hex::encode_prefixed(bytes),
        DynSolValue::String(text) => format!("{text:?}"),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => format!("[{}]", list(items.iter().map(value))),
        DynSolValue::Tuple(items) => format!("({})", list(items.iter().map(value))),
        other => format!("{other:?}"),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
