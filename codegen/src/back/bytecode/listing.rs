//! Bytecode as text, for people. It reads the words as the interpreter does.

use std::fmt::{self, Formatter};

use super::{
    Bytecode, FIELD_BITS, FIELDS_PER_WORD, FIRST_SPECIAL, FROM_REGISTER, FROM_TABLE, NORMAL,
    OWN_SEGMENT, Special,
};
use crate::ir::Math;
use crate::program::surface::Entry;

/// Prints one step on each line, as in `r2 = multiply last, r1.xxxx`, and then the register of each
/// field.
impl fmt::Display for Bytecode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for entry in Entry::ALL {
            writeln!(f, "{entry:?}:")?;
            let mut at = self.words(0)[entry as usize] as usize;
            while self.words(at)[0] != 0 {
                self.write_step(self.words(at), f)?;
                at += 1;
            }
            // The host's fields end the surface's list, which the next entry's code follows.
            let end =
                self.words(0).get(entry as usize + 1).map_or(self.0.len(), |&next| next as usize);
            let listed = (end - at - 1) * 4 * FIELDS_PER_WORD;
            for (index, field) in entry.fields(u8::MAX).take(listed).enumerate() {
                let word = index / FIELDS_PER_WORD;
                let shift = index % FIELDS_PER_WORD * FIELD_BITS;
                let register = self.words(at + 1 + word / 4)[word % 4] >> shift & 127;
                if register != 0 {
                    writeln!(f, "  {field} = r{register}")?;
                }
            }
        }
        Ok(())
    }
}

impl Bytecode {
    fn words(&self, chunk: usize) -> [u32; 4] {
        self.0[chunk].map(|float| float.to_bits() & !NORMAL)
    }

    fn write_step(&self, [head, operands @ ..]: [u32; 4], f: &mut Formatter<'_>) -> fmt::Result {
        let (opcode, detail, register) = (head & 255, head >> 8 & 255, head >> 16);
        f.write_str("  ")?;
        if register != 0 {
            write!(f, "r{register} = ")?;
        }
        let count = match opcode.checked_sub(FIRST_SPECIAL) {
            Some(special) => {
                write!(f, "{:?}({detail})", Special::ALL[special as usize])?;
                operands.len()
            }
            None => {
                let math = Math::ALL[opcode as usize - 1];
                f.write_str(math.name())?;
                if math.is_selection() { 2 } else { math.arity() + usize::from(detail != 0) }
            }
        };
        for (at, &word) in operands[..count].iter().enumerate() {
            f.write_str(if at == 0 { " " } else { ", " })?;
            self.write_operand(word, f)?;
        }
        writeln!(f)
    }

    fn write_operand(&self, word: u32, f: &mut Formatter<'_>) -> fmt::Result {
        let (segment, swizzle, index) = (word >> 2 & 7, word >> 5 & 255, word >> 13);
        match word & (FROM_REGISTER | FROM_TABLE) {
            FROM_REGISTER => write!(f, "r{index}")?,
            FROM_TABLE if segment == OWN_SEGMENT => write!(f, "{:?}", self.0[index as usize])?,
            FROM_TABLE => write!(f, "chunk {segment}:{index}")?,
            _ => f.write_str("last")?,
        }
        if swizzle != 0 {
            let letter =
                |lane: usize| ['x', 'y', 'z', 'w'][swizzle as usize >> (2 * lane) & 3 ^ lane];
            write!(f, ".{}", (0..4).map(letter).collect::<String>())?;
        }
        Ok(())
    }
}
