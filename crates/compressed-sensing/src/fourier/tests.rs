//! Complex transforms on the simulator, against rustfft in `f64`.

use num_complex::Complex64;
use ptx_launch::{Activity, Device};
use rustfft::{FftDirection, FftPlanner};

use super::*;
use crate::generate::gaussian_values;

fn expected(lengths: &[usize], direction: Direction, input: &[f64]) -> Vec<f64> {
    let mut values: Vec<_> = input.chunks(2).map(|pair| Complex64::new(pair[0], pair[1])).collect();
    let turn = direction.pick([FftDirection::Forward, FftDirection::Inverse]);
    let mut stride = 1;
    for &len in lengths.iter().rev() {
        let fft = FftPlanner::new().plan_fft(len, turn);
        for slab in values.chunks_mut(len * stride) {
            for first in 0..stride {
                let mut line: Vec<_> = slab[first..].iter().step_by(stride).copied().collect();
                fft.process(&mut line);
                slab[first..]
                    .iter_mut()
                    .step_by(stride)
                    .zip(line)
                    .for_each(|(old, new)| *old = new);
            }
        }
        stride *= len;
    }
    values.iter().flat_map(|value| [value.re, value.im]).collect()
}

/// Gives what one transform of the batch cost.
fn check<T: Real>(lengths: &[usize], signals: usize, direction: Direction) -> Activity {
    let device = Device::simulated_shuffled(90, 1);
    let gpu = device.gpu().unwrap();
    let input = gaussian_values::<T>(2 * lengths.iter().product::<usize>(), signals, 1).unwrap();
    let plan = Arc::new(Plan::new(gpu, &Axis::all_of(lengths)).unwrap());
    let mut transform = Transform::new(gpu, plan, signals as u32).unwrap();
    let mut output = gpu.allocate(input.len()).unwrap();
    transform.run(direction, &gpu.upload(&input).unwrap(), &mut output).unwrap();

    let expected = expected(lengths, direction, &Vec::from_iter(input.iter().map(|x| x.widen())));
    let pairs = output.download().unwrap().into_iter().zip(&expected);
    let misfit: f64 = pairs.map(|(found, expected)| (found.widen() - expected).powi(2)).sum();
    let roundings = misfit.sqrt() / crate::vector::norm(&expected) / T::epsilon().widen();
    assert!(roundings < 6.0, "{lengths:?} in {} is {roundings} roundings off", T::NAME);
    gpu.activity()
}

fn check_both_ways(lengths: &[usize], signals: usize) {
    check::<f32>(lengths, signals, Direction::Forward);
    check::<f64>(lengths, signals, Direction::Adjoint);
}

#[test]
fn every_short_length_is_transformed() {
    (1..=70).for_each(|len| check_both_ways(&[len], 2));
}

#[test]
fn any_axis_of_a_batch_of_volumes_is_transformed() {
    for lengths in [[5, 6, 7], [1, 77, 3], [67, 2, 9], [3, 71, 1], [2, 2, 300], [300, 1, 2]] {
        check_both_ways(&lengths, 3);
    }
}

#[test]
fn long_lines_are_split() {
    assert_eq!(check::<f32>(&[4096], 1, Direction::Adjoint).launches, 1);
    assert_eq!(check::<f64>(&[4096], 1, Direction::Forward).launches, 2);
    // Three primes of which no two fit one launch.
    assert_eq!(check::<f32>(&[37 * 37 * 37], 1, Direction::Forward).launches, 3);
    check_both_ways(&[4620], 2);
    check_both_ways(&[2, 2100, 3], 1);
    check_both_ways(&[2053], 2);
}

#[test]
fn an_axis_takes_at_most_three_times_the_fewest_sectors() {
    for lengths in [&[230, 180][..], &[256, 256], &[24, 40, 36]] {
        let activity = check::<f32>(lengths, 1, Direction::Forward);
        let read_and_written = 2 * lengths.iter().product::<usize>() * size_of::<[f32; 2]>() / 32;
        let times = activity.counts().sectors as f64 / (lengths.len() * read_and_written) as f64;
        assert_eq!(activity.launches, lengths.len() as u64);
        assert!(times <= 3.0, "{lengths:?} takes {times} times the fewest sectors");
    }
}

#[test]
fn an_array_past_32_bit_positions_is_left_to_the_cpu() {
    let device = Device::simulated(90);
    for len in [1 << 30, (1 << 29) + 11] {
        let plan = Plan::<f32>::new(device.gpu().unwrap(), &Axis::all_of(&[len]));
        assert!(matches!(plan, Err(crate::Error::Device(ptx_launch::Error::CpuOnly(_)))));
    }
}
