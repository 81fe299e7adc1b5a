//! A finished kernel, and its text.

use std::cell::RefCell;

use crate::emitter::{Draft, REGISTER_CLASSES};
use crate::{Block, Emitter, IsaVersion, Target};

/// A PTX module that holds one kernel.
#[derive(Debug)]
pub struct Module {
    entry: String,
    target: Target,
    block: Block,
    draft: Draft,
}

impl Module {
    /// Writes the kernel `NAME_kernel` for a GPU of the given SM.
    pub fn build(name: &str, sm: u32, block: Block, body: impl FnOnce(&Emitter)) -> Self {
        let emitter = Emitter { block, draft: RefCell::default() };
        body(&emitter);
        Self {
            entry: format!("{name}_kernel"),
            target: Target::for_sm(sm),
            block,
            draft: emitter.draft.into_inner(),
        }
    }

    /// The name of the kernel's entry point.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The architecture that the module names.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The block that the kernel must be launched with.
    pub fn block(&self) -> Block {
        self.block
    }

    /// Each parameter's name and PTX type, in order.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.draft.parameters.iter().map(|(name, ty)| (name.as_str(), *ty))
    }

    /// The shared memory that a block uses.
    pub fn shared_bytes(&self) -> u32 {
        self.draft.shared.iter().fold(0, |total, &bytes| bytes.saturating_add(total))
    }

    /// The lowest version that the target and the instructions allow.
    pub fn lowest_version(&self) -> IsaVersion {
        let floor = self.target.introduced();
        self.draft.needs.map_or(floor, |needs| needs.max(floor))
    }

    /// The version of [`text`](Self::text): the target's tier, unless the module needs more.
    pub fn version(&self) -> IsaVersion {
        self.target.tier().max(self.lowest_version())
    }

    /// The whole module.
    pub fn text(&self) -> String {
        self.text_at(self.version())
    }

    /// The same module at its [lowest version](Self::lowest_version), for an older driver.
    pub fn lowest_text(&self) -> String {
        self.text_at(self.lowest_version())
    }

    fn text_at(&self, version: IsaVersion) -> String {
        let parameters = self.parameters().map(|(name, ty)| format!("\n\t.param .{ty} {name}"));
        let parameters = parameters.collect::<Vec<_>>().join(",");
        let [x, y] = self.block.shape();

        let mut text = self.target.header(version);
        text += &format!(".visible .entry {}({parameters}\n)\n", self.entry);
        text += &format!(".reqntid {x}, {y}, 1\n");
        text.extend(self.draft.resident_blocks.map(|count| format!(".minnctapersm {count}\n")));
        text += "{\n";
        for ((ty, prefix), count) in REGISTER_CLASSES.into_iter().zip(self.draft.registers) {
            if count > 0 {
                text += &format!("\t.reg .{ty} {prefix}<{count}>;\n");
            }
        }
        for (index, bytes) in self.draft.shared.iter().enumerate() {
            text += &format!("\t.shared .align 16 .b8 shared{index}[{bytes}];\n");
        }
        text + "\n" + &self.draft.body + "\tret;\n}\n"
    }
}
