//! The checksum without which Safe's Transaction Builder warns that a batch was modified.

use alloy_primitives::{B256, keccak256};
use serde_json::{Value as Json, json};

/// The value for a batch's `meta.checksum`. It covers neither itself nor the batch's name, which may be edited.
///
/// The app hashes numbers as JavaScript writes them, so a batch may hold only integers below 2^53.
pub(super) fn checksum(batch: &Json) -> B256 {
    let mut covered = batch.clone();
    if let Some(meta) = covered.get_mut("meta").and_then(Json::as_object_mut) {
        meta.remove("checksum");
        meta.insert("name".into(), Json::Null);
    }
    keccak256(hashed_text(&covered))
}

/// The text is JSON, except that an object is the list of its sorted keys, and then each value with a comma after it.
fn hashed_text(value: &Json) -> String {
    match value {
        Json::Object(fields) => {
            let mut keys: Vec<&String> = fields.keys().collect();
            keys.sort_unstable();
            let values: String = keys.iter().map(|key| hashed_text(&fields[*key]) + ",").collect();
            format!("{{{}{values}}}", json!(keys))
        }
        Json::Array(items) => format!("[{}]", items.iter().map(hashed_text).collect::<Vec<_>>().join(",")),
        scalar => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_covers_all_but_itself_and_the_name() {
        let mut batch = json!({
            "version": "1.0",
            "createdAt": 1_700_000_000_000_u64,
            "meta": { "name": "Shapes" },
            "transactions": [{ "value": "0", "description": "split \"#1\" → 2" }, { "data": "0x12" }],
        });
        let expected = keccak256(concat!(
            r#"{["createdAt","meta","transactions","version"]1700000000000,{["name"]null,},"#,
            r##"[{["description","value"]"split \"#1\" → 2","0",},{["data"]"0x12",}],"1.0",}"##,
        ));
        assert_eq!(checksum(&batch), expected);
        batch["meta"] = json!({ "name": "Renamed", "checksum": expected });
        assert_eq!(checksum(&batch), expected);
    }
}
