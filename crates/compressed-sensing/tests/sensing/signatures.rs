//! The promised entry names, parameter orders and blocks, as another program would use them.

use compressed_sensing as sensing;
use testkit::Argument::{self, SameAs, Word};
use testkit::{launch_by_hand, words};

const X: [f32; 3] = [3.0, -2.0, 0.5];

/// Each of these kernels writes through its first parameter.
#[track_caller]
fn check(text: String, name: &str, arguments: &[Argument], expected: &[f32]) {
    assert_eq!(launch_by_hand(&text, name, [256, 1, 1], arguments)[0], words(expected));
}

fn float(value: f32) -> Argument {
    Word(value.to_bits())
}

#[test]
fn thresholds_also_work_in_place() {
    for (ptx, name, expected) in [
        (sensing::hard_threshold_ptx as fn(u32) -> String, "hard_threshold", [3.0, -2.0, 0.0]),
        (sensing::soft_threshold_ptx, "soft_threshold", [2.0, -1.0, 0.0]),
        (sensing::svt_threshold_ptx, "svt_threshold", [2.0, 0.0, 0.0]),
    ] {
        check(
            ptx(90),
            name,
            &[Argument::poison(3), Argument::floats(&X), float(1.0), Word(3)],
            &expected,
        );
        check(ptx(75), name, &[Argument::floats(&X), SameAs(0), float(1.0), Word(3)], &expected);
    }
}

#[test]
fn correlate() {
    let (phi, r) =
        (Argument::floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), Argument::floats(&[1.0, 10.0]));
    check(
        sensing::correlate_ptx(90),
        "correlate",
        &[Argument::poison(3), phi, r, Word(2), Word(3)],
        &[41.0, 52.0, 63.0],
    );
}

/// The matrix would take 26 GB, so its load is replaced: each entry holds its own address.
#[test]
fn correlate_indexes_past_32_bits() {
    let text = sensing::correlate_ptx(90);
    let load = text.lines().find(|line| line.contains("ld.global")).unwrap();
    let address = load.replace("ld.global.nc.b32", "cvt.rn.f32.u64").replace(['[', ']'], "");
    let (phi, r) = (Argument::floats(&[0.0]), Argument::floats(&[-1.0, 0.0, 1.0]));
    let two_rows_in_bytes = [2f32.powi(34); 256];
    check(
        text.replace(load, &address),
        "correlate",
        &[Argument::poison(256), phi, r, Word(3), Word(1 << 31)],
        &two_rows_in_bytes,
    );
}

#[test]
fn iht_step() {
    let arguments = [Argument::floats(&X), Argument::floats(&[1.0, 2.0, 4.0]), float(0.5), Word(2)];
    check(sensing::iht_step_ptx(90), "iht_step", &arguments, &[3.5, -1.0, 0.5]);
}

#[test]
fn amp_onsager() {
    let (text, z) = (|| sensing::amp_onsager_ptx(90), || Argument::floats(&[1.0, 2.0, 4.0]));
    check(
        text(),
        "amp_onsager",
        &[Argument::poison(3), Argument::floats(&X), z(), float(0.5), Word(3)],
        &[3.5, -1.0, 2.5],
    );
    check(
        text(),
        "amp_onsager",
        &[z(), Argument::floats(&X), SameAs(0), float(0.5), Word(3)],
        &[3.5, -1.0, 2.5],
    );
}

#[test]
fn tv_grad() {
    check(
        sensing::tv_grad_ptx(90),
        "tv_grad",
        &[Argument::poison(3), Argument::floats(&X), Word(3)],
        &[-5.0, 2.5, 0.0],
    );
}
