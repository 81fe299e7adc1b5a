//! ESPIRiT, against the coils that made a scan.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use compressed_sensing::complex::Complex;
use compressed_sensing::generate::{ScanProblem, gaussian_matrix};
use compressed_sensing::mri::{CoilMaps, Espirit, Scan};
use compressed_sensing::{Device, Error, Real};
use testkit::{assert_fails, on_every_device};

on_every_device!(the_maps_are_the_coils, slices_are_independent);

fn phantom<T: Real>(rows: usize, columns: usize, coils: usize) -> ScanProblem<T> {
    ScanProblem::new(rows, columns, coils, 1.0, 1).unwrap()
}

fn on_cpu<T: Real>(scan: &Scan<T>) -> Result<CoilMaps<T>, Error> {
    Espirit::default().run(&Device::cpu(), scan)
}

fn changed<T: Real>(scan: &Scan<T>, change: impl Fn(usize, Complex<T>) -> Complex<T>) -> Scan<T> {
    let samples = scan.samples().iter().enumerate().map(|(i, &sample)| change(i, sample));
    Scan::new(scan.shape(), samples.collect()).unwrap()
}

fn masked(scan: &Scan<f32>, is_taken: impl Fn(usize, usize) -> bool) -> Scan<f32> {
    let [.., rows, columns] = scan.shape();
    changed(scan, |i, sample| sample * f32::from(is_taken(i / columns % rows, i % columns)))
}

fn noise(len: usize, deviation: f32) -> Vec<Complex<f32>> {
    let parts = gaussian_matrix::<f32>(2, len, 0.0, 1).unwrap();
    let pairs = (0..len).map(|i| parts.column(i).unwrap());
    pairs.map(|pair| Complex::new(pair[0], pair[1]) * deviation).collect()
}

/// At each pixel, the inner product of the true maps with these: a phase, if they are right.
fn overlaps<T: Real>(problem: &ScanProblem<T>, maps: &[Complex<T>]) -> Vec<Complex<T>> {
    let mut sums = vec![Complex::default(); problem.image.len()];
    for (i, (truth, found)) in problem.maps.iter().zip(maps).enumerate() {
        sums[i % problem.image.len()] += truth.conj() * found;
    }
    sums
}

/// The least magnitude of those within the phantom.
fn agreement<T: Real>(problem: &ScanProblem<T>, maps: &[Complex<T>]) -> f64 {
    let pairs = overlaps(problem, maps).into_iter().zip(&problem.image);
    let within = pairs.filter(|(_, pixel)| pixel.norm() > T::zero());
    within.map(|(overlap, _)| overlap.norm().widen()).fold(f64::INFINITY, f64::min)
}

fn the_maps_are_the_coils(device: &Device) {
    fn check<T: Real>(device: &Device, rows: usize, columns: usize, coils: usize) {
        let problem = phantom::<T>(rows, columns, coils);
        let maps = Espirit::default().run(device, &problem.scan).unwrap();
        assert_eq!(maps.calibration, [rows.min(24), columns.min(24)]);
        let agreement = agreement(&problem, &maps.values);
        assert!((0.998..1.0001).contains(&agreement), "{coils} coils: {agreement}");
    }
    check::<f32>(device, 27, 20, 5);
    check::<f64>(device, 18, 33, 2);
}

fn slices_are_independent(device: &Device) {
    let problem = phantom::<f32>(18, 20, 3);
    let (alone, len) = (Espirit::default().run(device, &problem.scan).unwrap(), 18 * 20 * 3);
    let samples = [&noise(len, 1e3), &vec![Complex::default(); len], problem.scan.samples()];
    let volume = Scan::new([3, 3, 18, 20], samples.concat()).unwrap();
    let maps = Espirit::default().run(device, &volume).unwrap();
    assert!(maps.values[..len].iter().all(|value| value.norm() <= 1.0));
    assert!(maps.values[len..2 * len].iter().all(|&value| value == Complex::default()));
    assert_eq!((&maps.values[2 * len..], maps.calibration), (&alone.values[..], [18, 20]));
}

#[test]
fn the_most_coils_are_found_too() {
    let problem = phantom::<f32>(16, 16, 64);
    assert!(agreement(&problem, &on_cpu(&problem.scan).unwrap().values) > 0.99);
    assert_fails(on_cpu(&phantom::<f32>(8, 8, 65).scan), "65 coils exceed the limit of 64");
}

#[test]
fn the_phase_is_smooth_and_the_background_is_cropped() {
    let problem = ScanProblem::<f32>::new(96, 80, 8, 4.0, 1).unwrap();
    let phases = overlaps(&problem, &on_cpu(&problem.scan).unwrap().values);
    for (pixel, phase) in phases.iter().enumerate().filter(|(i, _)| problem.image[*i].norm() > 0.0)
    {
        assert!([1, 80].iter().all(|step| (phases[pixel + step] - phase).norm() < 0.06), "{pixel}");
    }
    assert_eq!(phases[0], Complex::default());
    let whole = Espirit::default().crop(0.0).run(&Device::cpu(), &problem.scan).unwrap();
    let corner: f32 = whole.values.iter().step_by(96 * 80).map(Complex::norm_sqr).sum();
    assert!((corner - 1.0).abs() < 1e-5);
}

#[test]
fn heavy_noise_is_not_taken_for_signal() {
    let problem = phantom::<f32>(64, 64, 8);
    let noise = noise(problem.maps.len(), 0.1);
    let maps = on_cpu(&changed(&problem.scan, |i, sample| sample + noise[i])).unwrap();
    let agreement = agreement(&problem, &maps.values);
    assert!(agreement > 0.95, "{agreement}");
    assert_eq!(maps.values[0], Complex::default());
}

#[test]
fn the_region_is_found_whatever_its_shape() {
    let problem = phantom::<f32>(41, 40, 4);
    let cases: [(&dyn Fn(usize, usize) -> bool, _); 4] = [
        (&|row, column| (12..28).contains(&row) && (10..31).contains(&column), [16, 21]),
        (&|row, _| (14..26).contains(&row) || row % 4 == 0, [12, 24]),
        (&|_, column| column >= 14, [24, 24]),
        // The longest lines are too narrow.
        (
            &|row, column| row.abs_diff(20) < 4 || row.abs_diff(20).max(column.abs_diff(20)) < 6,
            [11, 11],
        ),
    ];
    for (is_taken, sides) in cases {
        let maps = on_cpu(&masked(&problem.scan, is_taken)).unwrap();
        let agreement = agreement(&problem, &maps.values);
        assert!(
            maps.calibration == sides && agreement > 0.98,
            "{:?}: {agreement}",
            maps.calibration
        );
    }
    for (most_side, sides) in [(13, [13, 13]), (usize::MAX, [41, 40])] {
        let maps = Espirit::default().calibration(most_side).run(&Device::cpu(), &problem.scan);
        assert_eq!(maps.unwrap().calibration, sides);
    }
}

#[test]
fn the_lack_of_a_region_is_an_error_that_says_what_was_found() {
    let scan = phantom::<f32>(32, 32, 2).scan;
    let sparse = masked(&scan, |row, _| row % 2 == 0 || row == 17);
    assert_fails(on_cpu(&sparse), "least 8×8 at the centre of k-space, but the largest is 3×24");
    assert_fails(on_cpu(&masked(&scan, |row, _| row < 12)), "the centre itself is not sampled");
    let volume = Scan::new([2, 2, 32, 32], [scan.samples(), sparse.samples()].concat()).unwrap();
    assert_fails(on_cpu(&volume), "of slice 1");
}

#[test]
fn one_coil_needs_no_region() {
    let samples = [0.0, 0.0, 0.0, 5.0, 0.0, 0.0].map(Complex::from);
    let maps = on_cpu(&Scan::new([2, 1, 1, 3], samples.into()).unwrap()).unwrap();
    assert_eq!(maps.values, [0.0, 0.0, 0.0, 1.0, 1.0, 1.0].map(Complex::from));
    assert_eq!(maps.calibration, [0, 0]);
}

#[test]
fn a_point_in_a_picture_of_any_size_has_its_coils_weights() {
    let weights = [Complex::new(0.6, 0.0), Complex::default(), Complex::new(0.0, 0.8)];
    for [rows, columns] in [[1, 1], [1, 30], [2, 3], [25, 24]] {
        let pixels = rows * columns;
        let samples = (0..3 * pixels).map(|i| weights[i / pixels]).collect();
        let maps = on_cpu(&Scan::<f64>::new([1, 3, rows, columns], samples).unwrap()).unwrap();
        let centre = maps.values[rows / 2 * columns + columns / 2..].iter().step_by(pixels);
        let overlap: Complex<f64> = centre.zip(weights).map(|(map, of)| map.conj() * of).sum();
        assert!((overlap.norm() - 1.0).abs() < 1e-12, "{rows}×{columns}");
        assert!(maps.values.iter().all(|value| value.norm() < 1.0));
    }
}

#[test]
fn neither_scale_nor_threads_change_the_maps() {
    let scan = phantom::<f64>(20, 24, 3).scan;
    let expected = on_cpu(&scan).unwrap().values;
    for scale in [2f64.powi(-900), 2f64.powi(1000)] {
        assert_eq!(on_cpu(&changed(&scan, |_, sample| sample * scale)).unwrap().values, expected);
    }
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| on_cpu(&scan)).unwrap().values, expected);
    }
}

#[test]
fn options_are_checked_and_progress_can_cancel() {
    let (slice, cpu) = (phantom::<f32>(8, 8, 2).scan, Device::cpu());
    assert_fails(Espirit::default().calibration(7).run(&cpu, &slice), "must be at least 8");
    for crop in [-0.1, 1.0, f64::NAN] {
        assert_fails(Espirit::default().crop(crop).run(&cpu, &slice), "the crop is");
    }
    let seen = Arc::new(Mutex::new(Vec::new()));
    let steps = seen.clone();
    let job = Espirit::default().on_progress(move |progress| {
        steps.lock().unwrap().push((progress.step, progress.total));
        if progress.step == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let volume = Scan::new([3, 2, 8, 8], slice.samples().repeat(3)).unwrap();
    assert_eq!(job.run(&cpu, &volume).err(), Some(Error::Cancelled));
    assert_eq!(*seen.lock().unwrap(), [0, 1, 2].map(|step| (step, Some(3))));
}
