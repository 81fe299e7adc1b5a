//! One launch for each level. A thread makes one part of two by two values, and a block's y is its
//! picture.
//!
//! Only the coefficients have the picture's own width. A level's samples and sums are packed.

use ptx_launch::ptx::{Emitter, Ptr, ReadOnly, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

/// The weights of two inputs in each of two outputs.
pub(super) const MATRIX: u32 = 4;

parameters! {
    /// A [`Line`](super::Line), with its filter.
    pub(super) struct LineView<'a, T> {
        len: u32,
        pairs: u32,
        lag: u32,
        shift: u32,
        /// The first pair of inputs that the first pair of outputs needs.
        first: u32,
        /// A matrix for each of `reach` pairs of inputs, and then one that passes a value through.
        matrices: &'a Buffer<T>,
        reach: u32,
    }
}

parameters! {
    pub(super) struct Level<'a, T> {
        down: LineView<'a, T>,
        across: LineView<'a, T>,
        parts: u32,
        /// The columns and the values of a whole picture.
        width: u32,
        picture_len: u32,
        /// 1 if the sums lie among the coefficients.
        is_coarsest: u32,
    }
}

type Pair<'k> = [Val<'k, u32>; 2];
type Square<'k, T> = [[Val<'k, T>; 2]; 2];

/// A thread's pair of outputs along one axis, or its one value that passes through.
#[derive(Clone, Copy)]
struct Place<'k, 'a, T: Real> {
    line: Params<'k, LineView<'a, T>>,
    pair: Val<'k, u32>,
    is_filtered: Val<'k, bool>,
}

/// For an index below twice the length.
fn wrap<'k>(index: Val<'k, u32>, len: Val<'k, u32>) -> Val<'k, u32> {
    index.min(index - len)
}

impl<'k, T: Real> Place<'k, '_, T> {
    fn samples(self, pair: Val<'k, u32>) -> Pair<'k> {
        let (line, even) = (self.line, pair.mul_add(2, self.line.lag));
        let (period, passed) = (line.pairs * 2, line.pairs + pair);
        [even, even + 1]
            .map(|i| wrap(self.is_filtered.select(wrap(i, period), passed) + line.shift, line.len))
    }

    fn coefficients(self, pair: Val<'k, u32>) -> Pair<'k> {
        [pair, pair + (self.line.len - self.line.pairs)]
    }

    /// This pair of outputs on each of `N` lines, whose pairs of inputs `inputs` gives.
    fn filter<const N: usize>(
        self,
        k: &'k Emitter,
        inputs: impl FnOnce(Val<'k, u32>) -> [[Val<'k, T>; 2]; N],
    ) -> [[Val<'k, T>; 2]; N] {
        let (line, is_filtered) = (self.line, self.is_filtered);
        let totals = [[(); 2]; N].map(|pair| pair.map(|()| k.var(T::zero())));
        let pair = k.var(is_filtered.select(wrap(self.pair + line.first, line.pairs), self.pair));
        let end = is_filtered.select(line.reach, line.reach + 1);
        k.range(is_filtered.select(0, line.reach), end, 1, |step| {
            let (matrix, vector) = (line.matrices.at(step * MATRIX), Ptr::<T, ReadOnly>::VECTOR);
            let vectors = (0..MATRIX / vector).map(|i| matrix.load_vector(i * vector));
            let weights: Vec<_> = vectors.flatten().collect();
            for (totals, [first, second]) in totals.iter().zip(inputs(pair.get())) {
                for (total, weights) in totals.iter().zip(weights.chunks(2)) {
                    total.update(|total| total + weights[0] * first + weights[1] * second);
                }
            }
            pair.update(|pair| wrap(pair + 1, line.pairs));
        });
        totals.map(|pair| pair.map(|total| total.get()))
    }
}

#[derive(Clone, Copy)]
struct Thread<'k, 'a, T: Real> {
    k: &'k Emitter,
    level: Params<'k, Level<'a, T>>,
    down: Place<'k, 'a, T>,
    across: Place<'k, 'a, T>,
    part: Val<'k, u32>,
    /// The rows and the columns of the sums.
    sums: Pair<'k>,
}

impl<'k, 'a, T: Real> Thread<'k, 'a, T> {
    fn each(k: &'k Emitter, level: Params<'k, Level<'a, T>>, body: impl FnOnce(Self)) {
        let sums = [level.down, level.across].map(|line| line.len - line.pairs);
        k.grid_range(sums[0] * sums[1] * level.parts, |item| {
            let place = |line: Params<'k, LineView<'a, T>>, pair: Val<'k, u32>| Place {
                line,
                pair,
                is_filtered: pair.lt(line.pairs),
            };
            let (cell, part) = (item / level.parts, item % level.parts);
            let (down, across) =
                (place(level.down, cell / sums[1]), place(level.across, cell % sums[1]));
            body(Self { k, level, down, across, part, sums });
        });
    }

    fn position(self, width: Val<'k, u32>, [row, column]: Pair<'k>) -> Val<'k, u32> {
        row.mul_add(width, column).mul_add(self.level.parts, self.part)
    }

    /// This block's picture among some with this many rows and columns.
    fn own<A: Copy>(self, batch: Ptr<'k, T, A>, [rows, columns]: Pair<'k>) -> Ptr<'k, T, A> {
        batch.at(self.k.block_xy()[1].mul_wide(rows * columns * self.level.parts))
    }

    /// Filters across and then down. `inputs` gives the values of a pair of rows and of columns.
    fn filter(self, inputs: impl FnOnce(Pair<'k>) -> Square<'k, T>) -> Square<'k, T> {
        let transposed = |[[a, b], [c, d]]: Square<'k, T>| [[a, c], [b, d]];
        let rows = |down| self.across.filter(self.k, |across| inputs([down, across]));
        transposed(self.down.filter(self.k, |down| transposed(rows(down))))
    }

    /// Runs `body` for each of the outputs that there are, with its row and column in the square.
    fn for_outputs(self, body: impl Fn(usize, usize)) {
        let (down, across) = (self.down.is_filtered, self.across.is_filtered);
        body(0, 0);
        self.k.when(across, || body(0, 1));
        self.k.when(down, || body(1, 0));
        self.k.when(down & across, || body(1, 1));
    }
}

parameters! {
    pub(super) struct Split<'a, T> {
        level: Level<'a, T>,
        samples: &'a Buffer<T>,
        sums: &'a mut Buffer<T>,
        coefficients: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Split<'_, T> {
    const NAME: &'static str = "wavelet_split";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (level, is_coarsest) = (p.level, p.level.is_coarsest.ne(0));
        let coefficients = p.coefficients.at(k.block_xy()[1].mul_wide(level.picture_len));
        Thread::each(k, level, |t| {
            let samples = t.own(p.samples, [level.down.len, level.across.len]);
            let outputs = t.filter(|[down, across]| {
                let columns = t.across.samples(across);
                let load = |cell| samples.load(t.position(level.across.len, cell));
                t.down.samples(down).map(|row| columns.map(|column| load([row, column])))
            });
            let [rows, columns] = [t.down, t.across].map(|place| place.coefficients(place.pair));
            t.for_outputs(|i, j| {
                let (cell, value) = ([rows[i], columns[j]], outputs[i][j]);
                let keep = || coefficients.store(t.position(level.width, cell), value);
                if i + j > 0 {
                    return keep();
                }
                k.when(is_coarsest, keep);
                let pass_on = || t.own(p.sums, t.sums).store(t.position(t.sums[1], cell), value);
                k.when(!is_coarsest, pass_on);
            });
        });
    }
}

parameters! {
    pub(super) struct Merge<'a, T> {
        level: Level<'a, T>,
        samples: &'a mut Buffer<T>,
        sums: &'a Buffer<T>,
        coefficients: &'a Buffer<T>,
    }
}

impl<T: Real> Kernel for Merge<'_, T> {
    const NAME: &'static str = "wavelet_merge";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let (level, is_coarsest) = (p.level, p.level.is_coarsest.ne(0));
        let coefficients = p.coefficients.at(k.block_xy()[1].mul_wide(level.picture_len));
        Thread::each(k, level, |t| {
            let sums = t.own(p.sums, t.sums);
            let outputs = t.filter(|[down, across]| {
                let (rows, columns) = (t.down.coefficients(down), t.across.coefficients(across));
                let kept = |is_kept, i: usize, j: usize| {
                    let position = t.position(level.width, [rows[i], columns[j]]);
                    coefficients.load_if(is_kept, position, T::zero())
                };
                let position = t.position(t.sums[1], [down, across]);
                let sum = sums.load_if(!is_coarsest, position, kept(is_coarsest, 0, 0));
                let (down, across) = (t.down.is_filtered, t.across.is_filtered);
                [[sum, kept(across, 0, 1)], [kept(down, 1, 0), kept(down & across, 1, 1)]]
            });
            let samples = t.own(p.samples, [level.down.len, level.across.len]);
            let [rows, columns] = [t.down, t.across].map(|place| place.samples(place.pair));
            t.for_outputs(|i, j| {
                samples.store(t.position(level.across.len, [rows[i], columns[j]]), outputs[i][j]);
            });
        });
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Split<T>>(), KernelInfo::of::<Merge<T>>()]
}
