//! Each check has a broken kernel that trips it, and a correct twin that does not.

use ptx_sim::{Error, Module, Simulator};

use crate::{FIRST_LINE, WORDS, module, run, run_on};

/// In `body`, `<<broken|correct>>` marks the difference between the twins.
#[track_caller]
fn twins(body: &str, shape: [u32; 2], expected: &str) {
    let (before, rest) = body.split_once("<<").unwrap();
    let (choices, after) = rest.split_once(">>").unwrap();
    let (broken, correct) = choices.split_once('|').unwrap();
    let simulators =
        || (0..6).map(|seed| Simulator::new().shuffled(seed)).chain([Simulator::new()]);
    let run = |simulator: Simulator, choice| {
        run_on(simulator.step_limit(100_000), &[before, choice, after].concat(), shape, WORDS / 2)
    };
    for (first, second) in simulators().zip(simulators()) {
        let error = run(first, broken).expect_err("the broken twin must fail");
        assert!(
            matches!(error, Error::Thread { .. }) && error.to_string().contains(expected),
            "{error}"
        );
        run(second, correct).unwrap();
    }
}

#[test]
fn a_fault_names_its_kernel_line_and_thread() {
    let body = "setp.eq.u32 %p0, %t, 37;\nsetp.eq.u32 %p1, %b, 2;\nand.pred %p0, %p0, %p1;\n@%p0 st.global.u32 [%g+1024], 1;";
    let line = FIRST_LINE + 3;
    assert_eq!(
        run(body, [3, 64]).unwrap_err().to_string(),
        format!(
            "probe, line {line}, block [2, 0, 0], thread [37, 0, 0]: out of bounds: \
             4-byte access to global memory at byte 1024 of a 1024-byte allocation"
        )
    );
}

#[test]
fn out_of_bounds() {
    twins("st.global.u32 [%gt+<<900|896>>], 1;", [1, 32], "out of bounds");
    twins("st.global.u32 [%gt+<<-4|0>>], 1;", [1, 32], "out of bounds");
    twins("st.shared.u32 [%st+<<900|896>>], 1;", [1, 32], "byte 1024 of `tile`");
    twins("st.global.u32 [<<%st|%gt>>], 1;", [1, 32], "no live allocation");
    twins(
        "<<mov.u64|cvta.shared.u64>> %rd0, %st; st.u32 [%rd0], 1;",
        [1, 32],
        "no live allocation",
    );
}

#[test]
fn misaligned() {
    twins("ld.global.u32 %r0, [%g+<<2|4>>];", [1, 1], "misaligned");
    twins("ld.global.u64 %rd0, [%g+<<4|8>>];", [1, 1], "misaligned");
    twins("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%g+<<8|16>>];", [1, 1], "misaligned");
}

#[test]
fn unwritten_register() {
    twins(
        "setp.lt.u32 %p0, %t, <<31|32>>; @%p0 mov.u32 %r0, 1; add.u32 %r1, %r0, 1;",
        [1, 32],
        "unwritten register %r0",
    );
    twins("<<|mov.pred %p1, 0;>> @%p1 ret;", [1, 32], "unwritten register %p1");
    let shuffle =
        "setp.eq.u32 %p0, %t, 3; @%p0 mov.u32 %r0, 1; shfl.sync.idx.b32 %r1, %r0, <<4|3>>, 31, -1;";
    twins(shuffle, [1, 32], "unwritten register %r0");
    twins(
        "setp.<<eq|ge>>.u32 %p0, %b, 0; @%p0 mov.u32 %r0, 1; add.u32 %r1, %r0, 1;",
        [2, 32],
        "unwritten register",
    );
}

#[test]
fn unwritten_memory() {
    twins(
        "<<|st.shared.u32 [%st], 0;>> ld.shared.u32 %r0, [%st];",
        [1, 32],
        "unwritten shared memory",
    );
    twins(
        "<<|st.shared.u32 [%st], 0;>> red.shared.add.u32 [%st], 1;",
        [1, 32],
        "unwritten shared memory",
    );
    let earlier_block =
        "setp.<<eq|ge>>.u32 %p0, %b, 0; @%p0 st.shared.u32 [%st], 0; ld.shared.u32 %r0, [%st];";
    twins(earlier_block, [2, 32], "unwritten shared memory");
    twins("ld.global.u32 %r0, [%g+<<512|508>>];", [1, 32], "unwritten global memory at byte 512");
}

/// Each thread writes its word, and then reads that of thread `t ^ distance`.
fn exchange(space: &str, distance: u32, between: &str) -> String {
    let base = &space[..1];
    format!(
        "st.{space}.u32 [%{base}t], 0; bar.sync 0; st.{space}.u32 [%{base}t], %t; {between}
         xor.b32 %r0, %t, {distance}; mad.wide.u32 %rd0, %r0, 4, %{base}; ld.{space}.u32 %r1, [%rd0];"
    )
}

#[test]
fn races_between_lanes_and_warps() {
    for space in ["shared", "global"] {
        let expected = format!("data race on {space} memory");
        twins(&exchange(space, 1, "<<|bar.warp.sync -1;>>"), [1, 64], &expected);
        twins(
            &exchange(space, 1, "<<shfl.sync.idx.b32 %r2, %t, 0, 31, -1;|bar.sync 0;>>"),
            [1, 64],
            &expected,
        );
        twins(&exchange(space, 32, "<<bar.warp.sync -1;|bar.sync 0;>>"), [1, 64], &expected);
        let halves = "setp.lt.u32 %p0, %t, 16; selp.b32 %r2, 0xFFFF, 0xFFFF0000, %p0; bar.warp.sync <<%r2|-1>>;";
        twins(&exchange(space, 16, halves), [1, 32], &expected);
    }
}

#[test]
fn a_write_races_with_earlier_reads() {
    for writer in [0, 17, 63] {
        let body = format!(
            "ld.global.u32 %r0, [%g]; <<|bar.sync 0;>> setp.eq.u32 %p0, %t, {writer}; @%p0 st.global.u32 [%g], 1;"
        );
        twins(&body, [1, 64], "data race");
    }
}

#[test]
fn races_between_blocks() {
    twins(
        "bar.sync 0; <<st|st.relaxed.gpu>>.global.u32 [%gt], 1; bar.sync 0;",
        [2, 32],
        "of another block",
    );
    twins(
        "<<ld.global.u32 %r0, [%g]; add.u32 %r0, %r0, 1; st.global.u32 [%g], %r0;|red.global.add.u32 [%g], 1;>>",
        [2, 1],
        "data race",
    );
}

#[test]
fn deliberate_races_must_be_relaxed_on_both_sides() {
    twins("<<st|st.relaxed.gpu>>.global.u32 [%g], 1;", [1, 32], "data race");
    twins(
        "<<ld|ld.relaxed.gpu>>.global.u32 %r0, [%g]; red.global.add.u32 [%g], 1;",
        [1, 32],
        "data race",
    );
    let one_reader = "red.global.add.u32 [%g], 1; <<|bar.sync 0;>> setp.eq.u32 %p0, %t, 0; @%p0 ld.global.u32 %r0, [%g];";
    twins(one_reader, [1, 32], "data race");
}

#[test]
fn barriers_that_some_threads_miss() {
    twins("setp.ge.u32 %p0, %t, <<60|64>>; @%p0 ret; bar.sync 0;", [1, 64], "never arrives");
    twins("setp.ge.u32 %p0, %t, <<32|64>>; @%p0 ret; bar.sync 0;", [1, 64], "has exited");
    let two_barriers =
        "setp.ge.u32 %p0, %t, <<32|0>>; @%p0 bra other; bar.sync 0; ret; other: bar.sync 0;";
    twins(two_barriers, [1, 64], "waits at line");
}

#[test]
fn warp_collectives_that_some_lanes_miss() {
    for collective in
        ["bar.warp.sync", "vote.sync.ballot.b32 %r0, %p0,", "shfl.sync.bfly.b32 %r0, %t, 1, 31,"]
    {
        twins(
            &format!("setp.ge.u32 %p0, %t, 8; @%p0 bra end; {collective} <<-1|0xFF>>; end:"),
            [1, 32],
            "never arrives",
        );
        twins(
            &format!("setp.ge.u32 %p0, %t, 8; {collective} <<0xFFFF|-1>>;"),
            [1, 32],
            "leaves out its own lane",
        );
    }
    twins(
        "setp.ge.u32 %p0, %t, 8; @%p0 ret; shfl.sync.idx.b32 %r0, %t, <<8|7>>, 31, 0xFF;",
        [1, 32],
        "reads lane 8",
    );
}

#[test]
fn stores_to_memory_read_through_the_non_coherent_cache() {
    twins("ld.global<<.nc|>>.u32 %r0, [%gt]; st.global.u32 [%gt], 1;", [1, 32], "read through .nc");
    twins(
        "st.global.u32 [%gt], 1; bar.sync 0; ld.global.nc.u32 %r0, [%gt+<<0|128>>];",
        [1, 32],
        "read through .nc",
    );
}

#[test]
fn a_kernel_that_never_ends() {
    let body = "mov.u32 %r0, 0; again: add.u32 %r0, %r0, <<2|1>>; setp.ne.u32 %p0, %r0, 99; @%p0 bra again;";
    twins(body, [1, 64], "still running after 100000");
}

#[test]
fn launches_past_the_limits() {
    let launch = |text: &str, grid, block, arguments: &[u64]| {
        let launched = Simulator::new().launch(
            Module::parse(text).unwrap().kernel("probe").unwrap(),
            grid,
            block,
            arguments,
        );
        launched.map(drop).map_err(|error| error.to_string())
    };
    let (plain, one) = (module(""), [1; 3]);
    let bounded = |directive: &str| plain.replace("data) {", &format!("data) {directive} {{"));
    let shared = |bytes: &str| plain.replace("[1024]", bytes);
    for (refused, accepted, reason) in [
        (launch(&plain, one, [1025, 1, 1], &[0]), launch(&plain, one, [1024, 1, 1], &[0]), "block"),
        (
            launch(&plain, one, [33, 32, 1], &[0]),
            launch(&plain, one, [32, 32, 1], &[0]),
            "1024 threads",
        ),
        (launch(&plain, one, [1, 1, 65], &[0]), launch(&plain, one, [1, 1, 64], &[0]), "block"),
        (
            launch(&plain, [1, 65_536, 1], one, &[0]),
            launch(&plain, [1, 65_535, 1], one, &[0]),
            "grid",
        ),
        (launch(&plain, [0, 1, 1], one, &[0]), launch(&plain, one, one, &[0]), "empty"),
        (launch(&plain, one, one, &[]), launch(&plain, one, one, &[0]), "0 arguments"),
        (
            launch(&shared("[49156]"), one, one, &[0]),
            launch(&shared("[49152]"), one, one, &[0]),
            "shared memory",
        ),
        (
            launch(&bounded(".reqntid 64"), one, [32, 1, 1], &[0]),
            launch(&bounded(".reqntid 64"), one, [64, 1, 1], &[0]),
            ".reqntid",
        ),
        (
            launch(&bounded(".maxntid 64"), one, [96, 1, 1], &[0]),
            launch(&bounded(".maxntid 64"), one, [32, 1, 1], &[0]),
            ".maxntid",
        ),
    ] {
        assert!(
            refused.as_ref().is_err_and(
                |error| error.starts_with("cannot launch probe") && error.contains(reason)
            ),
            "{refused:?}"
        );
        assert_eq!(accepted, Ok(()));
    }
}

#[test]
fn the_host_is_checked_too() {
    let mut simulator = Simulator::new();
    let address = simulator.allocate(8).unwrap();
    assert!(simulator.read(address, &mut [0; 8]).unwrap_err().to_string().contains("unwritten"));
    assert!(simulator.write(address, &[0; 12]).unwrap_err().to_string().contains("out of bounds"));
    simulator.free(address).unwrap();
    simulator.allocate(8).unwrap();
    assert!(simulator.write(address, &[0; 8]).is_err() && simulator.free(address).is_err());
    assert!(matches!(
        simulator.allocate(usize::MAX),
        Err(Error::OutOfMemory { needed: usize::MAX, .. })
    ));
}
