//! Turns the names and literals of one entry into registers.

use std::collections::HashMap;

use super::Decoded;
use crate::memory::shared_address;
use crate::program::{Preset, Program, Reg};
use crate::syntax::{Entry, Operand, integer};

pub(super) struct Names<'e> {
    entry: &'e Entry<'e>,
    registers: HashMap<&'e str, Reg>,
    presets: HashMap<Preset, Reg>,
    register_names: Vec<String>,
    /// The registers that the current instruction reads.
    reads: Vec<Reg>,
}

impl<'e> Names<'e> {
    pub fn new(entry: &'e Entry<'e>) -> Self {
        let (registers, presets, register_names, reads) = Default::default();
        Self { entry, registers, presets, register_names, reads }
    }

    pub fn into_program(self) -> Program {
        let presets = self.presets.into_iter().map(|(preset, reg)| (reg, preset)).collect();
        Program { instructions: Vec::new(), register_names: self.register_names, presets }
    }

    pub fn take_reads(&mut self) -> Vec<Reg> {
        std::mem::take(&mut self.reads)
    }

    /// The index of the statement at a label.
    pub fn label(&self, name: &str) -> Decoded<usize> {
        self.entry.labels.get(name).copied().ok_or_else(|| format!("no label `{name}`"))
    }

    /// The type that a register was declared with.
    pub fn declared_type(&self, name: &str) -> Option<&'e str> {
        let declaration = self.entry.registers.iter().find(|declared| {
            match (name.strip_prefix(declared.name), declared.count) {
                (Some(index), Some(count)) => index.parse::<u64>().is_ok_and(|index| index < count),
                (rest, _) => rest == Some(""),
            }
        });
        declaration.map(|declared| declared.ty)
    }

    pub fn register(&mut self, name: &'e str) -> Decoded<Reg> {
        self.declared_type(name).ok_or_else(|| format!("`{name}` is not a declared register"))?;
        Ok(*self.registers.entry(name).or_insert_with(|| {
            self.register_names.push(name.to_owned());
            self.register_names.len() - 1
        }))
    }

    fn preset(&mut self, preset: Preset) -> Reg {
        *self.presets.entry(preset).or_insert_with(|| {
            self.register_names.push(format!("{preset:?}"));
            self.register_names.len() - 1
        })
    }

    /// The register that holds a parameter, which must have `size` bytes.
    pub fn parameter(&mut self, name: &str, size: usize) -> Decoded<Reg> {
        let index = self.entry.parameters.iter().position(|&parameter| parameter == (name, size));
        let index = index.ok_or_else(|| format!("no {size}-byte parameter `{name}`"))?;
        Ok(self.preset(Preset::Parameter(index)))
    }

    pub fn destination(&mut self, operand: &Operand<'e>) -> Decoded<Reg> {
        match operand {
            Operand::Word(name) => self.register(name),
            other => Err(format!("cannot write to {other:?}")),
        }
    }

    /// Resolves an operand, and notes that the instruction reads it.
    pub fn source(&mut self, operand: &Operand<'e>) -> Decoded<Reg> {
        let reg = self.resolve(operand)?;
        self.reads.push(reg);
        Ok(reg)
    }

    pub fn resolve(&mut self, operand: &Operand<'e>) -> Decoded<Reg> {
        let preset = match *operand {
            Operand::Word(word) => {
                let array = self.entry.shared.iter().position(|array| array.0 == word);
                let constant = literal(word).or(array.map(shared_address));
                match constant.map(Preset::Constant).or_else(|| special(word)) {
                    Some(preset) => Some(preset),
                    None => return self.register(word),
                }
            }
            Operand::Negative(word) => integer(word).map(|n| Preset::Constant(n.wrapping_neg())),
            _ => None,
        };
        Ok(self.preset(preset.ok_or_else(|| format!("cannot read {operand:?}"))?))
    }
}

fn literal(word: &str) -> Option<u64> {
    match (word.as_bytes(), word.len()) {
        ([b'0', b'f' | b'F', ..], 10) | ([b'0', b'd' | b'D', ..], 18) => {
            u64::from_str_radix(&word[2..], 16).ok()
        }
        _ => integer(word),
    }
}

fn special(word: &str) -> Option<Preset> {
    if word == "%laneid" {
        return Some(Preset::Lane);
    }
    let (name, axis) = word.split_once('.')?;
    let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
    Some(match name {
        "%tid" => Preset::Thread(axis),
        "%ntid" => Preset::BlockSize(axis),
        "%ctaid" => Preset::Block(axis),
        "%nctaid" => Preset::GridSize(axis),
        _ => return None,
    })
}
