//! The transform of a tile's lines, in place, by decimation in time.
//!
//! Each pass merges `radix` transforms of `done` points into one. The radices are a parameter,
//! so one kernel serves every length.

use ptx_launch::Real;
use ptx_launch::ptx::Val;

use super::butterfly::{UNROLLED_RADICES, butterfly};
use super::complex::{Complex, look_up};
use super::factors::GREATEST_RADIX;
use super::tile::{Place, Tile};
use super::tile_plan::{RADIX_BITS, THREADS};

#[derive(Clone, Copy)]
struct Pass<'k> {
    radix: Val<'k, u32>,
    done: Val<'k, u32>,
    /// The cells from one point of a butterfly to the next.
    gap: Val<'k, u32>,
    /// The butterflies in the tile.
    butterflies: Val<'k, u32>,
}

impl<'k, T: Real> Tile<'k, '_, T> {
    /// Replaces each line, whose points are in their slots, with its spectrum, in order. Ends with
    /// a barrier.
    pub fn transform(self) {
        let (k, plan) = (self.k, self.plan);
        let (radices, done, next_roots) = (k.var(plan.radices), k.var(1u32), k.var(plan.len));
        let one_pass = || {
            let radix = radices.get().cast::<u32>() % (1 << RADIX_BITS);
            let pass = Pass {
                radix,
                done: done.get(),
                gap: done.get() << plan.line_bits,
                butterflies: (plan.len << plan.line_bits) / radix,
            };
            let matches = UNROLLED_RADICES.map(|unrolled| radix.eq(unrolled));
            for (unrolled, is_this) in UNROLLED_RADICES.into_iter().zip(matches) {
                k.when(is_this, || self.unrolled_pass(pass, unrolled));
            }
            let is_unrolled = matches[1..].iter().fold(matches[0], |any, &is_this| any | is_this);
            k.when(!is_unrolled, || {
                self.prime_pass(pass, next_roots.get());
                next_roots.update(|first| first + radix);
            });
            k.barrier();
            done.set(pass.done * radix);
            radices.update(|radices| radices >> RADIX_BITS);
        };
        k.repeat_while(|| radices.get().ne(0), one_pass);
    }

    /// A butterfly's first cell, and that point's place in its transform of `done` points.
    fn locate(self, pass: Pass<'k>, butterfly: Val<'k, u32>) -> (Val<'k, u32>, Val<'k, u32>) {
        let within = butterfly % pass.gap;
        ((butterfly - within).mul_add(pass.radix, within), within >> self.plan.line_bits)
    }

    /// A thread for each butterfly.
    fn unrolled_pass(self, pass: Pass<'k>, radix: u32) {
        self.k.block_range(pass.butterflies, |number| {
            let (first, phase) = self.locate(pass, number);
            let later = (1..radix).map(|j| pass.gap.mul_add(j, first));
            let cells: Vec<_> = std::iter::once(first).chain(later).collect();
            self.update(&cells, |mut points| {
                for (point, twiddle) in
                    points[1..].iter_mut().zip(self.twiddles(pass, phase, radix))
                {
                    *point = *point * twiddle;
                }
                butterfly(self.k, &points)
            });
        });
    }

    /// Those for each point of a butterfly but the first. Only the powers of two are read, since a
    /// product of them costs less than a load, and in the first pass all are 1.
    fn twiddles(self, pass: Pass<'k>, phase: Val<'k, u32>, radix: u32) -> Vec<Complex<'k, T>> {
        let (table, is_later) = (self.plan.twiddles, pass.done.ne(1));
        let mut twiddles: Vec<Complex<'k, T>> = Vec::new();
        for j in 1..radix {
            let highest_bit = 1 << j.ilog2();
            twiddles.push(if j == highest_bit {
                let entry = pass.done.mul_add(j, phase);
                let re = table.re.load_if(is_later, entry, T::one());
                Complex { re, im: table.im.load_if(is_later, entry, T::zero()) }
            } else {
                twiddles[highest_bit as usize - 1] * twiddles[(j - highest_bit) as usize - 1]
            });
        }
        twiddles
    }

    /// A thread for each point, which sums over its whole butterfly. The block takes as many whole
    /// butterflies at a time as it has threads for. The radix's roots start at twiddle `roots`.
    fn prime_pass(self, pass: Pass<'k>, roots: Val<'k, u32>) {
        let (k, thread) = (self.k, self.k.thread());
        let staged = k.shared::<T>(2 * GREATEST_RADIX);
        let root = |power: Val<'k, u32>| {
            let re = staged.at(power);
            Place { re, im: re.at(GREATEST_RADIX) }
        };
        k.when(thread.lt(pass.radix), || {
            root(thread).set(look_up(self.plan.twiddles, roots + thread));
        });

        let at_a_time = k.constant(THREADS) / pass.radix;
        let own_point = thread / at_a_time;
        k.range(0, pass.butterflies, at_a_time, |first_butterfly| {
            let number = first_butterfly + thread % at_a_time;
            let has_work = own_point.lt(pass.radix) & number.lt(pass.butterflies);
            let (first, phase) = self.locate(pass, number);
            let own = self.place(pass.gap.mul_add(own_point, first));
            k.when(has_work & own_point.ne(0), || {
                let twiddle = look_up(self.plan.twiddles, pass.done.mul_add(own_point, phase));
                own.set(own.get() * twiddle);
            });
            k.barrier();

            let (re, im, power) = (k.var(T::zero()), k.var(T::zero()), k.var(0u32));
            k.range(0, has_work.select(pass.radix, 0), 1, |j| {
                let term = self.place(pass.gap.mul_add(j, first)).get() * root(power.get()).get();
                re.update(|sum| sum + term.re);
                im.update(|sum| sum + term.im);
                let next = power.get() + own_point;
                power.set(next.lt(pass.radix).select(next, next - pass.radix));
            });
            k.barrier();
            k.when(has_work, || own.set(Complex { re: re.get(), im: im.get() }));
        });
    }
}
