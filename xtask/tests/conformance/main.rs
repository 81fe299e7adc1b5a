//! The simulator against NVIDIA's compiler.
//!
//! NVRTC turns small CUDA C programs into PTX, the simulator runs that, and the results must equal
//! values worked out here in plain Rust. Inline PTX is used only for a spelling of ours that the
//! compiler would not choose.

mod cooperation;
mod floats;
mod integers;
mod nvrtc;
mod scalars;

use std::collections::BTreeSet;

use ptx_sim::{Module, Simulator};

/// Runs programs, and remembers the opcodes in them.
#[derive(Default)]
struct Suite {
    covered: BTreeSet<String>,
}

fn opcodes(ptx: &str) -> impl Iterator<Item = &str> {
    let statements =
        ptx.lines().flat_map(|line| line.split("//").next().unwrap().split_inclusive(';'));
    let words = statements.filter(|statement| statement.ends_with(';')).filter_map(|statement| {
        statement
            .split([' ', '\t', ';', '{'])
            .find(|word| !word.is_empty() && !word.starts_with('@'))
    });
    words.filter(|word| !word.starts_with('.'))
}

/// A compiled program, in which each kernel takes a pointer to its inputs and one to its outputs.
struct Program(Module);

impl Suite {
    fn compile(&mut self, source: &str) -> Program {
        let prelude = "typedef unsigned u32; typedef int i32; typedef unsigned long long u64; typedef long long i64;
            typedef float f32; typedef double f64;\n#define KERNEL extern \"C\" __global__ void\n";
        let ptx = nvrtc::compile(&format!("{prelude}{source}"));
        self.covered.extend(opcodes(&ptx).map(str::to_owned));
        Program(Module::parse(&ptx).unwrap())
    }
}

impl Program {
    /// The outputs start as zeros. Any `numbers` follow the two pointers.
    fn run(
        &self,
        name: &str,
        [grid, block]: [[u32; 3]; 2],
        inputs: &[u64],
        outputs: usize,
        numbers: &[u64],
    ) -> Vec<u64> {
        let mut simulator = Simulator::new().shuffled(1);
        let pointers = [inputs, &vec![0; outputs]].map(|values| {
            let address = simulator.allocate(8 * values.len()).unwrap();
            simulator
                .write(
                    address,
                    &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
                )
                .unwrap();
            address
        });
        simulator
            .launch(self.0.kernel(name).unwrap(), grid, block, &[&pointers, numbers].concat())
            .unwrap();
        let mut bytes = vec![0; 8 * outputs];
        simulator.read(pointers[1], &mut bytes).unwrap();
        bytes.as_chunks().0.iter().map(|&value| u64::from_le_bytes(value)).collect()
    }
}

#[test]
#[ignore = "needs `cargo xtask tools`"]
fn every_opcode_of_every_kernel_behaves_as_compiled_c_expects() {
    let mut suite = Suite::default();
    scalars::check(
        &mut suite,
        &[integers::cases(), floats::cases()].into_iter().flatten().collect::<Vec<_>>(),
    );
    cooperation::check(&mut suite);

    let mut uncovered = BTreeSet::new();
    for kernel in xtask::kernels::all() {
        let text = kernel.ptx(90);
        assert!(opcodes(&text).count() > 10);
        uncovered.extend(
            opcodes(&text).filter(|opcode| !suite.covered.contains(*opcode)).map(str::to_owned),
        );
    }
    assert!(
        uncovered.is_empty(),
        "kernels use these opcodes, so add a case for each: {uncovered:#?}"
    );
}
