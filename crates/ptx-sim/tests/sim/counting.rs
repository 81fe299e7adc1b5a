//! Kernels whose costs can be worked out by hand.

use ptx_sim::{Counts, Module, Simulator};

use crate::{WORDS, module, run_on};

/// What every thread runs besides the body: six instructions before it, and the exit.
const OVERHEAD: u64 = 7;

fn count(body: &str, [blocks, threads]: [u32; 2]) -> Counts {
    let mut simulator = Simulator::new().allow_races();
    let data = simulator.allocate(4 * WORDS).unwrap();
    simulator.fill(data, 4 * WORDS, 0).unwrap();
    let module = Module::parse(&module(body)).unwrap();
    let kernel = module.kernel("probe").unwrap();
    simulator.launch(kernel, [blocks, 1, 1], [threads, 1, 1], &[data]).unwrap()
}

/// One warp runs `access` with `%rd0` at `stride` bytes a lane from `base`, wrapping at 1 KiB.
fn strided(base: &str, stride: u32, access: &str) -> Counts {
    let address = format!(
        "mul.lo.u32 %r0, %t, {stride}; and.b32 %r0, %r0, 1023; mad.wide.u32 %rd0, %r0, 1, {base};"
    );
    count(&format!("{address} {access}"), [1, 32])
}

#[test]
fn a_warp_instruction_counts_each_sector_once() {
    let load = "ld.global.u32 %r1, [%rd0];";
    for (stride, sectors) in [(0, 1), (4, 4), (8, 8), (32, 32), (64, 16), (512, 2)] {
        assert_eq!(strided("%g", stride, load).sectors, sectors, "stride {stride}");
    }
    assert_eq!(strided("%g", 4, "ld.global.u32 %r1, [%rd0+4];").sectors, 5);
    assert_eq!(strided("%g", 16, "st.v4.u32 [%rd0], {%t, %t, %t, %t};").sectors, 16);
    assert_eq!(strided("%g", 4, &load.repeat(3)).sectors, 12);
    assert_eq!(strided("%g", 4, &format!("setp.lt.u32 %p0, %t, 9; @%p0 {load}")).sectors, 2);
    assert_eq!(count("ld.global.u32 %r1, [%gt];", [3, 64]).sectors, 3 * 2 * 4);
}

#[test]
fn lanes_conflict_on_different_words_of_a_bank() {
    let word = "st.shared.u32 [%rd0], %t;";
    let pair = "st.shared.u64 [%rd0], %g;";
    let vector = "st.shared.v4.u32 [%rd0], {%t, %t, %t, %t};";
    for (access, stride, conflicts) in [
        (word, 0, 0),
        (word, 4, 0),
        (word, 12, 0),
        (word, 8, 1),
        (word, 32, 7),
        // Eight different words, each wanted by four lanes.
        (word, 128, 7),
        (pair, 8, 0),
        (pair, 16, 2),
        (vector, 16, 0),
        (vector, 32, 4),
        (vector, 128, 4 * 7),
    ] {
        let counts = strided("%s", stride, access);
        assert_eq!((counts.bank_conflicts, counts.sectors), (conflicts, 0), "{access} {stride}");
    }
    let generic = strided("%s", 8, "cvta.shared.u64 %rd1, %rd0; st.u32 [%rd1], %t;");
    assert_eq!((generic.bank_conflicts, generic.sectors), (1, 0));
}

#[test]
fn atomics_count_for_each_thread() {
    let counts = count("setp.lt.u32 %p0, %t, 40; @%p0 red.global.add.u32 [%g], 1;", [2, 96]);
    assert_eq!((counts.atomics, counts.sectors), (80, 4));
}

#[test]
fn the_busiest_warp_is_the_one_with_the_longest_loop() {
    // Thread t goes round t + 1 times, in three instructions.
    let body =
        "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %t; @%p0 bra again;";
    let counts = count(body, [5, 64]);
    let [first, second] = [32, 64].map(|rounds| OVERHEAD + 1 + 3 * rounds);
    assert_eq!((counts.busiest_warp, counts.warp_instructions), (second, 5 * (first + second)));
    assert_eq!(counts.thread_instructions, 5 * (64 * (OVERHEAD + 1) + 3 * 64 * 65 / 2));
    assert_eq!((counts + counts).busiest_warp, 2 * second);
    assert_eq!(count("", [1, 48]).active_lanes(), 24.0);
}

#[test]
fn races_can_be_allowed_while_other_faults_are_still_found() {
    let run = |body| run_on(Simulator::new().allow_races(), body, [2, 32], WORDS);
    assert_eq!(run("st.global.u32 [%g], 5;").unwrap()[0], 5);
    assert!(run("st.global.u32 [%g+1024], 5;").is_err());
}
