//! Seeded mutations of a kernel. Whatever they make of it, the simulator must read and run it or
//! refuse it, and never panic or hang. `PTX_FUZZ_ROUNDS` sets the length of a longer run.

use ptx_sim::{Module, Simulator};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// It uses every form of statement and operand.
const SPECIMEN: &str = ".version 8.0 .target sm_80 .address_size 64
    .global .align 1 .b8 unused[1];
    .visible .entry probe(.param .u64 .ptr .global .align 4 data, .param .s32 n)
    .maxntid 64, 1, 1 .minnctapersm 2 {
    .reg .pred %p<3>; .reg .b32 %r<8>, %t; .reg .b64 %rd<6>; // registers
    .shared .align 16 .b8 tile[1024]; .shared .f32 rows[4][8];
    ld.param.u64 %rd0, [data]; ld.param.s32 %r7, [n]; mov.u32 %t, %tid.x; mov.u64 %rd1, tile;
    cvta.to.global.u64 %rd0, %rd0; mad.wide.u32 %rd2, %t, 16, %rd0; mad.wide.s32 %rd3, %t, 16, %rd1;
    ld.global.nc.L1::no_allocate.v4.u32 {%r0, %r1, %r2, %r3}, [%rd2+16];
    st.shared.v2.b32 [%rd3+8], {%r0, 0f3F800000}; bar.sync 0; /* both barriers */ bar.warp.sync -1;
    cvta.shared.u64 %rd4, %rd3; ld.volatile.u64 %rd5, [%rd4+8]; mov.b64 {%r4, %r5}, %rd5;
    again: { .pragma nounroll; sub.s32 %r7, %r7, 1; setp.gt.s32 %p0, %r7, 0; @%p0 bra.uni again; }
    div.s32 %r4, %r5, %r7; rem.u64 %rd5, %rd5, %rd1; mul.hi.u64 %rd5, %rd5, 0xFFFFFFFFFFFFFFFF;
    shl.b32 %r4, %r4, 33; shr.s64 %rd5, %rd5, %t; abs.s32 %r4, %r4; popc.b64 %r6, %rd5;
    fma.rn.f32 %r4, %r5, %r5, %r0; cvt.rzi.s64.f32 %rd5, %r4; min.f64 %rd5, %rd5, 0d7FF8000000000000;
    shfl.sync.bfly.b32 %r4|%p1, %t, 1, 31, 0xffffffff; vote.sync.ballot.b32 %r5, !%p1, -1;
    selp.b32 %r6, %r4, %laneid, %p1; mov.b64 %rd5, {%r6, %ctaid.x}; not.pred %p2, %p1;
    atom.global.cas.b32 %r6, [%rd0], 0, %t; @!%p2 red.global.add.f32 [%rd0+4], %r4;
    st.relaxed.gpu.global.u32 [%rd0+-0], %r6; @%p2 exit; ret; }";

const NOVELTIES: &str = "0 1 -1 3 31 32 1024 2147483648 4294967295 4294967296 9223372036854775808
    18446744073709551615 18446744073709551616 0x 0b1 08 0f7FC00000 é \0 /* */ // :: | ! @ . .. v2 v4
    u32 s32 b32 f32 u64 s64 b64 f64 pred b8 lo hi wide up down idx all any uni exch max neg clz brev
    shared param reg entry reqntid nctaid z";

/// Words, and every other character by itself.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '%' || c == '_';
    let pieces = text.split_inclusive(|c| !is_word(c));
    let halves = pieces.map(|piece| piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len()));
    halves.flat_map(<[&str; 2]>::from).filter(|token| !token.is_empty()).collect()
}

/// Whether the text was read, and whether it then ran to its end.
fn try_out(text: &str, seed: u64) -> [bool; 2] {
    let Ok(module) = Module::parse(text) else { return [false; 2] };
    let simulator = Simulator::new().step_limit(2000);
    let mut simulator = if seed % 2 == 1 { simulator.shuffled(seed) } else { simulator };
    let data = simulator.allocate(2048).unwrap();
    simulator.fill(data, 2048, seed as u8).unwrap();
    let launch = |kernel| simulator.launch(kernel, [2, 1, 1], [40, 1, 1], &[data, 3]);
    [true, module.kernel("probe").and_then(launch).is_ok()]
}

#[test]
fn no_mutation_of_a_kernel_causes_a_panic() {
    assert_eq!(try_out(SPECIMEN, 0), [true; 2]);
    let rounds = std::env::var("PTX_FUZZ_ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let specimen = tokens(SPECIMEN);
    let (novelties, mut outcomes) = (NOVELTIES.split_whitespace().collect::<Vec<_>>(), [0, 0]);
    for seed in 0..rounds {
        let (mut rng, mut mutant) = (Xoshiro256PlusPlus::seed_from_u64(seed), specimen.clone());
        for _ in 0..rng.random_range(1..=3) {
            let at = rng.random_range(0..mutant.len());
            let source = if rng.random() { &specimen } else { &novelties };
            // A token of the same kind usually still parses, and so reaches the interpreter.
            let kind = |token: &str| {
                token.chars().next().map(|c| (c.is_numeric(), c.is_alphabetic(), c == '%'))
            };
            let alike: Vec<_> =
                source.iter().filter(|token| kind(token) == kind(mutant[at])).collect();
            match rng.random_range(0..8) {
                0 => drop(mutant.drain(at..mutant.len().min(at + rng.random_range(1..20)))),
                1 => mutant.insert(at, source.choose(&mut rng).unwrap()),
                _ => mutant[at] = alike.choose(&mut rng).map_or("", |token| token),
            }
        }
        let text = mutant.concat();
        let outcome = std::panic::catch_unwind(|| try_out(&text, seed));
        let outcome = outcome.unwrap_or_else(|_| panic!("seed {seed} made:\n{text}"));
        outcomes = [0, 1].map(|i| outcomes[i] + u64::from(outcome[i]));
    }
    let [read, ran] = outcomes;
    assert!(rounds / 200 < ran && ran < read && read < rounds, "{read} were read, and {ran} ran");
}
