//! Control flow and ordering. Single instructions are checked against NVRTC, in xtask's tests.

use std::collections::HashSet;

use ptx_sim::Simulator;

use crate::{WORDS, run, run_on};

#[test]
fn lanes_leave_a_loop_one_by_one_and_meet_again() {
    let body = "mov.u32 %r0, 0; mov.u32 %r1, 0;
        again: add.u32 %r1, %r1, %r0; add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %t; @%p0 bra again;
        shfl.sync.bfly.b32 %r2, %r1, 31, 31, -1; st.global.u32 [%gt], %r2;";
    let expected: Vec<u32> = (0..64).map(|t| (0..=t ^ 31).sum()).collect();
    assert_eq!(run(body, [1, 64]).unwrap()[..64], expected);
}

#[test]
fn a_collective_waits_for_lanes_in_a_later_part_of_the_text() {
    let body = "mov.u32 %r0, 1; setp.lt.u32 %p0, %t, 5; @%p0 bra aside;
        back: shfl.sync.idx.b32 %r1, %r0, 2, 31, -1; st.global.u32 [%gt], %r1; ret;
        aside: mov.u32 %r0, 7; bra back;";
    assert_eq!(run(body, [1, 32]).unwrap()[..32], [7; 32]);
}

#[test]
fn a_partial_warp_passes_barriers() {
    let body = "st.shared.u32 [%st], %t; bar.sync 0; ld.shared.u32 %r0, [%s+156]; st.global.u32 [%gt], %r0;";
    assert_eq!(run(body, [1, 40]).unwrap()[38..42], [39, 39, 0, 0]);
}

#[test]
fn seeds_change_the_order_of_blocks_warps_and_lanes_repeatably() {
    let tickets = "atom.global.add.u32 %r0, [%g+1020], 1; mad.wide.u32 %rd0, %r0, 4, %g;
        mad.lo.u32 %r1, %b, 1000, %t; st.global.u32 [%rd0], %r1;";
    for shape in [[6, 1], [1, 128], [1, 32]] {
        let order = |seed| run_on(Simulator::new().shuffled(seed), tickets, shape, WORDS).unwrap();
        let granularity = if shape[1] == 128 { 32 } else { 1 };
        let firsts: HashSet<u32> = (0..12).map(|seed| order(seed)[0] / granularity).collect();
        assert!(firsts.len() > 2, "{shape:?} always starts with {firsts:?}");
        assert_eq!(order(3), order(3));
    }
}
