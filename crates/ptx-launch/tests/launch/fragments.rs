//! The emitter's operators and collectives, against plain Rust.

use ptx_launch::ptx::{Block, Emitter, Val};
use ptx_launch::{Buffer, Device, Grid, Kernel, Params, Real, parameters};
use testkit::scattered;

/// Three warps in two dimensions: neither a power of two nor flat.
const BLOCK: Block = Block::new(16, 6);
const THREADS: usize = 96;
const OUTPUTS: usize = 8;

parameters! {
    struct Collectives<'a, T> {
        input: &'a Buffer<T>,
        output: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Collectives<'_, T> {
    const NAME: &'static str = "collectives";
    const BLOCK: Block = BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (x, sum) = (p.input.load(k.thread()), k.var(T::zero()));
        // Alone in its loop, so that no other barrier stands between its rounds.
        k.range(0, 2, 1, |_| sum.set(k.block_sum(x)));
        // Twice, so that each collective meets its own leftovers in shared memory.
        k.range(0, 2, 1, |_| {
            let ((prefix, total), (least, at)) = (k.block_scan(x), k.block_argmin(x, k.thread()));
            let results: [Val<T>; OUTPUTS] = [
                k.warp_reduce(8, x, Val::max),
                k.warp_scan(x),
                x.shuffle(k.lane() ^ 5),
                sum.get(),
                prefix,
                total,
                least,
                at.cast(),
            ];
            (0..)
                .zip(results)
                .for_each(|(i, result)| p.output.store(k.thread() * OUTPUTS as u32 + i, result));
        });
    }
}

fn collectives<T: Real>(device: &Device) {
    let gpu = device.gpu().unwrap();
    let x: Vec<T> =
        scattered(THREADS, 20, 1).into_iter().map(|value| T::of(f64::from(value) - 7.0)).collect();
    let mut output = gpu.allocate(THREADS * OUTPUTS).unwrap();
    // SAFETY: there is an input for each thread, and room for its outputs.
    unsafe {
        gpu.launch(
            Grid::blocks(1, 1),
            Collectives { input: &gpu.upload(&x).unwrap(), output: &mut output },
        )
    }
    .unwrap();

    let sum = |values: &[T]| values.iter().copied().sum::<T>();
    let least = x.iter().copied().reduce(T::min).unwrap();
    let at = T::of(x.iter().position(|&value| value == least).unwrap() as f64);
    assert!(x.iter().filter(|&&value| value == least).count() > 1, "the input has a tie");
    for (t, found) in output.download().unwrap().chunks(OUTPUTS).enumerate() {
        let group_max = x[t / 8 * 8..][..8].iter().copied().reduce(T::max).unwrap();
        assert_eq!(
            found,
            [
                group_max,
                sum(&x[t / 32 * 32..=t]),
                x[t ^ 5],
                sum(&x),
                sum(&x[..=t]),
                sum(&x),
                least,
                at
            ]
        );
    }
}

parameters! {
    struct Integers<'a> {
        input: &'a Buffer<u32>,
        output: &'a mut Buffer<u32>,
    }
}

impl Kernel for Integers<'_> {
    const NAME: &'static str = "integers";
    const BLOCK: Block = BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (x, trips) = (p.input.load(k.thread()), k.var(0));
        let before = trips.get();
        k.range(x | 0xFFFF_FF00, u32::MAX, 100, |_| trips.update(|trips| trips + 1));
        let results: [_; OUTPUTS] = [
            x / 8,
            x % 8,
            x / 7,
            x % 7,
            x.trailing_zeros(),
            x.mul_wide(x).halves()[1],
            (-x.cast::<f64>()).abs().sqrt().cast(),
            trips.get() + before,
        ];
        (0..)
            .zip(results)
            .for_each(|(i, result)| p.output.store(k.thread() * OUTPUTS as u32 + i, result));
    }
}

fn integers(device: &Device) {
    let gpu = device.gpu().unwrap();
    let x = [vec![0, u32::MAX], scattered(THREADS - 2, u32::MAX, 2)].concat();
    let mut output = gpu.allocate(THREADS * OUTPUTS).unwrap();
    // SAFETY: there is an input for each thread, and room for its outputs.
    unsafe {
        gpu.launch(
            Grid::blocks(1, 1),
            Integers { input: &gpu.upload(&x).unwrap(), output: &mut output },
        )
    }
    .unwrap();
    for (x, found) in x.into_iter().zip(output.download().unwrap().chunks(OUTPUTS)) {
        let (high, trips) = (
            (u64::from(x).pow(2) >> 32) as u32,
            (x | 0xFFFF_FF00..u32::MAX).step_by(100).count() as u32,
        );
        assert_eq!(found, [x / 8, x % 8, x / 7, x % 7, x.trailing_zeros(), high, x.isqrt(), trips]);
    }
}

parameters! {
    struct Least<'a, T> {
        input: &'a Buffer<T>,
        least: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Least<'_, T> {
    const NAME: &'static str = "least";
    const BLOCK: Block = BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        p.least.atomic_min(0, p.input.load(k.thread()));
    }
}

fn atomic_minimum<T: Real>(device: &Device) {
    let gpu = device.gpu().unwrap();
    for lowest in [3.0, 0.0, -10.0, -100.0] {
        let x: Vec<T> = scattered(THREADS, 20, 1)
            .into_iter()
            .map(|value| T::of(f64::from(value) + lowest))
            .collect();
        let mut least = gpu.upload(&[T::infinity()]).unwrap();
        // SAFETY: there is an input for each thread, and one output.
        unsafe {
            gpu.launch(
                Grid::blocks(2, 1),
                Least { input: &gpu.upload(&x).unwrap(), least: &mut least },
            )
        }
        .unwrap();
        assert_eq!(least.download().unwrap(), [x.into_iter().reduce(T::min).unwrap()]);
    }
}

fn check_all(device: &Device) {
    collectives::<f32>(device);
    collectives::<f64>(device);
    integers(device);
    atomic_minimum::<f32>(device);
    atomic_minimum::<f64>(device);
}

#[test]
fn fragments_match_rust() {
    check_all(&Device::simulated(90));
    (0..4).for_each(|seed| check_all(&Device::simulated_shuffled(80, seed)));
}

mod hardware {
    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn fragments_match_rust() {
        super::check_all(&super::Device::cuda(0).unwrap());
    }
}
