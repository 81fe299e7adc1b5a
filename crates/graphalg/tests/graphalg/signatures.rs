//! The promised entry names, parameter orders and blocks, as another program would use them.

use graphalg::NONE;
use testkit::Argument::{self, Array, Word};
use testkit::{launch_by_hand, words};

const BLOCK: [u32; 3] = [256, 1, 1];

/// Vertex 0 has arcs to 1 (twice) and 2, and vertex 2 has one to 3.
fn with_rows(rest: impl IntoIterator<Item = Argument>) -> Vec<Argument> {
    [Array(vec![0, 3, 3, 4, 4]), Array(vec![1, 1, 2, 3])].into_iter().chain(rest).collect()
}

#[test]
fn bfs_level() {
    let arguments = with_rows([
        Array(vec![7, NONE, 3, NONE]),
        Array(vec![1, 0, 0, 0]),
        Array(vec![0; 4]),
        Word(4),
        Word(7),
    ]);
    let after = launch_by_hand(&graphalg::bfs_level_ptx(90), "bfs_level", BLOCK, &arguments);
    assert_eq!([&after[2], &after[4]], [&[7, 8, 3, NONE], &[0, 1, 0, 0]]);
}

#[test]
fn dijkstra_relax_keeps_the_shorter_of_parallel_edges() {
    for weights in [[1.0, 5.0, 9.0, 0.0], [5.0, 1.0, 9.0, 0.0]] {
        let dist = Argument::floats(&[0.0, f32::INFINITY, 9.0, 4.0]);
        let arguments =
            with_rows([Argument::floats(&weights), dist, Array(vec![0; 4]), Word(4), Word(0)]);
        let after =
            launch_by_hand(&graphalg::dijkstra_relax_ptx(80), "dijkstra_relax", BLOCK, &arguments);
        assert_eq!(after[3..5], [words(&[0.0, 1.0, 9.0, 4.0]), vec![0, 1, 0, 0]]);
    }
}

#[test]
fn pagerank_step() {
    let ranks = Argument::floats(&[1.0, 2.0, 4.0, 8.0]);
    let arguments = with_rows([
        Array(vec![0, 2, 1, 1]),
        ranks,
        Argument::poison(4),
        Word(4),
        Word(0.5f32.to_bits()),
    ]);
    let after =
        launch_by_hand(&graphalg::pagerank_step_ptx(75), "pagerank_step", BLOCK, &arguments);
    assert_eq!(after[4], words(&[3.125, 0.125, 4.125, 0.125]));
}

#[test]
fn fw_inner() {
    let dist = Argument::floats(&[0.0, 1.0, 9.0, 5.0, 0.0, 2.0, 4.0, 3.0, 0.0]);
    let after = launch_by_hand(
        &graphalg::fw_inner_ptx(90),
        "fw_inner",
        [16, 16, 1],
        &[dist, Word(3), Word(1)],
    );
    assert_eq!(after[0], words(&[0.0, 1.0, 3.0, 5.0, 0.0, 2.0, 4.0, 3.0, 0.0]));
}

/// The whole matrix would take 17 GB, so only the first block's rows exist. The fault shows where
/// the kernel looks for the last row; a 32-bit index would wrap to the first.
#[test]
#[should_panic(expected = "at byte 17180131328 of")]
fn fw_inner_indexes_past_32_bits() {
    let arguments = [Array(vec![0; 16 * 65_537]), Word(65_537), Word(65_536)];
    launch_by_hand(&graphalg::fw_inner_ptx(90), "fw_inner", [16, 16, 1], &arguments);
}

#[test]
fn triangle_count() {
    let arguments =
        [Array(vec![0, 2, 4, 6]), Array(vec![1, 2, 0, 2, 0, 1]), Argument::poison(3), Word(3)];
    assert_eq!(
        launch_by_hand(&graphalg::triangle_count_ptx(90), "triangle_count", BLOCK, &arguments)[2],
        [1, 0, 0]
    );
}

#[test]
fn csr_spmv_bool() {
    let arguments = with_rows([Array(vec![1, 2, 4, 1 << 31]), Argument::poison(4), Word(4)]);
    assert_eq!(
        launch_by_hand(&graphalg::csr_spmv_bool_ptx(120), "csr_spmv_bool", BLOCK, &arguments)[3],
        [6, 0, 1 << 31, 0]
    );
}

#[test]
fn community_label() {
    let arguments = with_rows([Array(vec![0, 7, 1, 9]), Argument::poison(4), Word(4)]);
    assert_eq!(
        launch_by_hand(&graphalg::community_label_ptx(90), "community_label", BLOCK, &arguments)[3],
        [7, 7, 9, 9]
    );
}
