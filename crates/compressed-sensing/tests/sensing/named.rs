//! The named kernels' wrappers. On the simulator, an output left unwritten is an error.

use approx::assert_relative_eq;
use compressed_sensing::{self as sensing, Device, Real};
use testkit::{SIZES, assert_fails};

use crate::eighths;

testkit::on_every_device!(element_wise, correlate, thresholds_pass_nan_through, updates_round_once);

fn element_wise_in<T: Real>(device: &Device) {
    for len in SIZES {
        let (x, other, level, zero) =
            (eighths::<T>(len, 1), eighths::<T>(len, 2), T::of(1.5), T::zero());
        let map = |f: &dyn Fn(usize) -> T| (0..len).map(f).collect::<Vec<T>>();
        assert_eq!(
            sensing::hard_threshold(device, &x, level).unwrap(),
            map(&|i| if x[i].abs() > level { x[i] } else { zero })
        );
        assert_eq!(
            sensing::soft_threshold(device, &x, level).unwrap(),
            map(&|i| x[i].signum() * (x[i].abs() - level).max(zero))
        );
        assert_eq!(
            sensing::svt_threshold(device, &x, level).unwrap(),
            map(&|i| (x[i] - level).max(zero))
        );
        assert_eq!(sensing::tv_grad(device, &x).unwrap(), map(&|i| x[(i + 1).min(len - 1)] - x[i]));
        let (mut stepped, expected) = (x.clone(), map(&|i| x[i] + level * other[i]));
        sensing::iht_step(device, &mut stepped, &other, level).unwrap();
        assert_eq!(
            (stepped, sensing::amp_onsager(device, &x, &other, level).unwrap()),
            (expected.clone(), expected)
        );
    }
}

fn element_wise(device: &Device) {
    element_wise_in::<f32>(device);
    element_wise_in::<f64>(device);
}

fn correlate(device: &Device) {
    for (m, n) in SIZES.into_iter().flat_map(|size| [(size, 33), (33, size)]) {
        let (phi, r) = (eighths::<f32>(m * n, 1), eighths::<f32>(m, 2));
        let expected: Vec<f32> =
            (0..n).map(|j| (0..m).map(|i| phi[i * n + j] * r[i]).sum()).collect();
        assert_relative_eq!(sensing::correlate(device, &phi, &r, n).unwrap()[..], expected[..]);
    }
}

fn thresholds_pass_nan_through(device: &Device) {
    for threshold in [sensing::hard_threshold, sensing::soft_threshold, sensing::svt_threshold] {
        let found = threshold(device, &[f32::NAN, f32::INFINITY, 1.0], 1.0).unwrap();
        assert!(found[0].is_nan() && found[1..] == [f32::INFINITY, 0.0]);
        for bad in [-1.0, f32::NAN, f32::INFINITY] {
            assert_fails(threshold(device, &[1.0], bad), "must be finite and not negative");
        }
    }
}

fn updates_round_once(device: &Device) {
    let (near_one, mut x) = (1.0 + f32::EPSILON, [-1.0 - 2.0 * f32::EPSILON]);
    assert_eq!(
        sensing::amp_onsager(device, &x, &[near_one], near_one).unwrap(),
        [f32::EPSILON.powi(2)]
    );
    sensing::iht_step(device, &mut x, &[near_one], near_one).unwrap();
    assert_eq!(x, [f32::EPSILON.powi(2)]);
}

#[test]
fn mismatched_lengths_are_refused() {
    let device = &Device::simulated(90);
    assert_fails(
        sensing::correlate(device, &[1.0; 5], &[1.0; 2], 3),
        "a 2×3 matrix should have 6 values, not 5",
    );
    assert_fails(
        sensing::iht_step(device, &mut [1.0; 2], &[1.0], 1.0),
        "`grad` should have 2 values",
    );
    assert_fails(
        sensing::amp_onsager(device, &[1.0; 2], &[1.0], 1.0),
        "`z_prev` should have 2 values",
    );
}
