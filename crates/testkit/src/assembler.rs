//! Just enough of an EVM assembler to keep the spare contracts readable.

use alloy_primitives::hex;
use revm::bytecode::opcode::{JUMPDEST, OpCode, PUSH0, PUSH2};
use std::collections::HashMap;

/// Assembles words: `0x…` pushes those bytes, `name:` marks a jump destination, `@name` pushes its position, and any
/// other word is an opcode. A `;` starts a comment.
pub fn assemble(source: &str) -> Vec<u8> {
    let mut code = Vec::new();
    let mut labels = HashMap::new();
    let mut references = Vec::new();
    let lines = source.lines().map(|line| line.split_once(';').map_or(line, |(before, _)| before));
    for word in lines.flat_map(str::split_whitespace) {
        if word.starts_with("0x") {
            let bytes = hex::decode(word).expect("a literal is whole bytes");
            code.push(PUSH0 + u8::try_from(bytes.len()).expect("a literal fits in a word"));
            code.extend(bytes);
        } else if let Some(label) = word.strip_suffix(':') {
            labels.insert(label, u16::try_from(code.len()).expect("the program is short"));
            code.push(JUMPDEST);
        } else if let Some(label) = word.strip_prefix('@') {
            references.push((label, code.len() + 1));
            code.extend([PUSH2, 0, 0]);
        } else {
            code.push(opcode(word));
        }
    }
    for (label, at) in references {
        code[at..at + 2].copy_from_slice(&labels[label].to_be_bytes());
    }
    code
}

fn opcode(name: &str) -> u8 {
    let mut opcodes = (0..=u8::MAX).filter_map(OpCode::new);
    opcodes.find(|opcode| opcode.as_str() == name).unwrap_or_else(|| panic!("{name} is no opcode")).get()
}
