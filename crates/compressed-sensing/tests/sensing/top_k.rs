use compressed_sensing::{Device, Real, keep_largest};
use testkit::{SIZES, assert_fails, scattered};

use crate::eighths;

testkit::on_every_device!(matches_a_stable_sort, ties_across_many_blocks);

#[track_caller]
fn check<T: Real>(device: &Device, x: &[T], count: usize) {
    let (mut order, mut expected): (Vec<usize>, _) =
        ((0..x.len()).collect(), vec![T::zero(); x.len()]);
    order.sort_by(|&a, &b| x[b].abs().partial_cmp(&x[a].abs()).unwrap());
    order[..count].iter().for_each(|&i| expected[i] = x[i]);
    assert!(keep_largest(device, x, count).unwrap() == expected);
}

fn matches_a_stable_sort(device: &Device) {
    for len in SIZES {
        // These differ only in their last digits, and those in every digit.
        let close =
            scattered(len, 600, 1).into_iter().map(|ulps| 1.0 + f64::from(ulps) * f64::EPSILON);
        let spread = scattered(len, 0x7F00_0000, 2).into_iter().map(|bits| -f32::from_bits(bits));
        let (close, spread): (Vec<f64>, Vec<f32>) = (close.collect(), spread.collect());
        for count in [0, 1.min(len), len / 3, len] {
            check(device, &eighths::<f32>(len, 3), count);
            check(device, &close, count);
            check(device, &spread, count);
        }
    }
}

fn ties_across_many_blocks(device: &Device) {
    let x: Vec<f32> = (0..270_000).map(|i| [2.0, -2.0, 1.0][i % 3]).collect();
    check(device, &x, 179_000);
}

#[test]
fn bad_input_is_refused() {
    assert_fails(keep_largest(&Device::cpu(), &[1.0], 2), "cannot keep 2 of 1");
    assert_fails(keep_largest(&Device::cpu(), &[1.0, f32::NAN], 1), "NaN at position 1");
}
