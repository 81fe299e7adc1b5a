//! The generated scan, against the sums that define it.

use std::f64::consts::TAU;

use compressed_sensing::complex::Complex;
use compressed_sensing::generate::ScanProblem;
use testkit::assert_fails;

fn mask(side: usize, acceleration: f64, seed: u64) -> Vec<bool> {
    let problem = ScanProblem::<f32>::new(side, side, 1, acceleration, seed).unwrap();
    problem.scan.samples().iter().map(|&sample| sample != Complex::default()).collect()
}

#[test]
fn the_samples_are_the_centred_unitary_transform_of_what_each_coil_sees() {
    for [rows, columns] in [[9, 12], [10, 7]] {
        let ScanProblem { scan, maps, image, .. } =
            ScanProblem::<f64>::new(rows, columns, 3, 1.0, 1).unwrap();
        assert_eq!(scan.shape(), [1, 3, rows, columns]);
        let pixels = rows * columns;
        let turns = |a: usize, b: usize, len: usize| {
            (a as f64 - (len / 2) as f64) * (b as f64 - (len / 2) as f64) / len as f64
        };
        for (i, sample) in scan.samples().iter().enumerate() {
            let term = |j: usize| {
                let down = turns(i % pixels / columns, j / columns, rows);
                let across = turns(i % columns, j % columns, columns);
                maps[i / pixels * pixels + j] * image[j] * Complex::cis(-TAU * (down + across))
            };
            let sum: Complex<f64> = (0..pixels).map(term).sum();
            assert!((sample - sum / (pixels as f64).sqrt()).norm() < 1e-12);
        }
        for pixel in 0..pixels {
            let squares: f64 = maps[pixel..].iter().step_by(pixels).map(Complex::norm_sqr).sum();
            assert!((squares - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn the_phantom_has_its_greys_in_their_places() {
    let image = ScanProblem::<f32>::new(100, 100, 1, 1.0, 1).unwrap().image;
    let tenths = |[row, column]: [usize; 2]| (10.0 * image[100 * row + column].norm()).round();
    let [corner, skull, top, bottom, ventricle] = [[0, 0], [5, 50], [32, 50], [67, 50], [34, 34]];
    assert_eq!([corner, skull, top, bottom, ventricle].map(tenths), [0.0, 10.0, 3.0, 2.0, 0.0]);
}

#[test]
fn the_mask_has_the_centre_and_thins_outwards() {
    let taken = mask(128, 4.0, 1);
    let count = |rows: std::ops::Range<usize>, columns: std::ops::Range<usize>| {
        rows.flat_map(|row| &taken[128 * row..][columns.clone()]).filter(|&&is| is).count()
    };
    assert_eq!((count(0..128, 0..128), count(52..76, 52..76)), (128 * 128 / 4, 24 * 24));
    assert!(count(36..52, 52..76) > 2 * count(0..16, 52..76) && count(0..16, 0..16) > 0);
    assert!(taken == mask(128, 4.0, 1) && taken != mask(128, 4.0, 2));
    assert_eq!(mask(32, 1e9, 1).iter().filter(|&&is_taken| is_taken).count(), 24 * 24);
}

#[test]
fn impossible_scans_are_refused() {
    assert_fails(ScanProblem::<f32>::new(0, 4, 1, 1.0, 1), "is empty");
    assert_fails(ScanProblem::<f32>::new(4, 4, 0, 1.0, 1), "is empty");
    for acceleration in [0.5, f64::NAN, f64::INFINITY] {
        assert_fails(ScanProblem::<f32>::new(4, 4, 1, acceleration, 1), "the acceleration is");
    }
    assert_fails(ScanProblem::<f32>::new(usize::MAX, 4, 1, 1.0, 1), "exceeds the limit");
    assert_fails(ScanProblem::<f32>::new(4, 4, usize::MAX, 1.0, 1), "more memory");
}
