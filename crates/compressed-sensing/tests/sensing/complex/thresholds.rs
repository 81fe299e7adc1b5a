//! Thresholds by modulus.

use compressed_sensing::complex::{Complex, hard_threshold, keep_largest, soft_threshold};
use compressed_sensing::{Device, Real};
use testkit::assert_fails;

use super::{Value, error, length, narrowed, values};

testkit::on_every_device!(known_answers_at_any_scale, thresholds_are_the_plain_ones, odd_values);

const ZERO: Value = Complex::new(0.0, 0.0);

fn known_answers_at_any_scale(device: &Device) {
    fn check<T: Real>(device: &Device, scale: f64) {
        let x = [(3.0, 4.0), (-5.0, 12.0), (0.0, 13.0), (10.0, -10.0)];
        let x = x.map(|(re, im)| Complex::new(re, im) * scale);
        let (given, at) = (narrowed::<T>(&x), |threshold: f64| T::of(threshold * scale));
        let soft = soft_threshold(device, &given[..1], at(2.5)).unwrap();
        assert!(error(&soft, &[x[0] / 2.0]) <= T::epsilon().widen());
        let hard = hard_threshold(device, &given, at(13.0)).unwrap();
        assert_eq!(hard, narrowed(&[ZERO, ZERO, ZERO, x[3]]));
        assert_eq!(keep_largest(device, &given, 2).unwrap(), narrowed(&[ZERO, x[1], ZERO, x[3]]));
    }
    let shrunk = soft_threshold(device, &[Complex::new(3.0, 4.0)], 1.0).unwrap();
    assert_eq!(shrunk, [Complex::new(2.4, 3.2)]);
    [-140, 0, 124].into_iter().for_each(|power| check::<f32>(device, 2f64.powi(power)));
    [-1000, 1020].into_iter().for_each(|power| check::<f64>(device, 2f64.powi(power)));
}

fn thresholds_are_the_plain_ones(device: &Device) {
    for len in [0, 1, 257, 700] {
        let (x, size) = (values(len, 3), |value: Value| length(&[value]));
        let soft = soft_threshold(device, &x, 0.75).unwrap();
        let hard = hard_threshold(device, &x, 0.75).unwrap();
        let kept = keep_largest(device, &x, len / 3).unwrap();
        assert!([&soft, &hard, &kept].iter().all(|found| found.len() == len));
        let mut order: Vec<_> = (0..len).collect();
        order.sort_by(|&a, &b| x[b].norm_sqr().total_cmp(&x[a].norm_sqr()));
        for (rank, i) in order.into_iter().enumerate() {
            assert!(size(soft[i] - x[i] * (1.0 - 0.75 / size(x[i])).max(0.0)) < 1e-15);
            assert_eq!(hard[i], if size(x[i]) > 0.75 { x[i] } else { ZERO });
            assert_eq!(kept[i], if rank < len / 3 { x[i] } else { ZERO });
        }
    }
}

fn odd_values(device: &Device) {
    let x = [Complex::new(f32::NAN, 0.0), Complex::new(1.0, f32::INFINITY)];
    for found in [soft_threshold(device, &x, 2.0), hard_threshold(device, &x, 2.0)] {
        let found = found.unwrap();
        assert!(found[0].re.is_nan() && found[1] == x[1]);
    }
    assert_fails(keep_largest(device, &x[1..], 1), "1+infi at position 0");
    assert_fails(soft_threshold(device, &x, -1.0), "not negative");

    // Both moduli are beyond the greatest `f32`.
    let huge = [Complex::new(3e38f32, 3e38), Complex::new(3.1e38, -3e38)];
    assert_eq!(keep_largest(device, &huge, 1).unwrap(), [Complex::new(0.0, 0.0), huge[1]]);
    assert_fails(keep_largest(device, &huge, 3), "cannot keep 3 of 2 values");
    let shrunk = soft_threshold(device, &huge[..1], 2f32.sqrt() * 1e38).unwrap();
    assert!(error(&shrunk, &[Complex::new(2e38, 2e38)]) < 1e-6);
}
