//! ESPIRiT's kernels. A pixel's matrix is the real H of [`polynomial`](super::polynomial).

use ptx_launch::ptx::{Block, Emitter, Ptr, Val};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::{DAMPED_SHARE, MOST_COILS, STEPS, polynomial};
use crate::fourier::Complex;

pub(super) const THREADS: u32 = 128;
const TERMS: u32 = polynomial::TERMS as u32;
/// The room for a block's matrices. Their rows lie an odd distance apart, so that neither a row nor
/// a column keeps to one bank.
const SHARED_ENTRIES: u32 = (MOST_COILS * (MOST_COILS | 1)) as u32;

/// As many as have a thread for each coil, and room for their matrices.
pub(super) fn pixels_in_a_block(coils: u32) -> u32 {
    (THREADS / coils).min(SHARED_ENTRIES / (coils * (coils | 1)))
}

parameters! {
    /// Sums over the row terms, which leaves each row a polynomial in the column alone.
    pub(super) struct Lines<'a, T> {
        coefficients: &'a Buffer<T>,
        row_terms: &'a Buffer<T>,
        rows: u32,
        line_len: u32,
        lines: &'a mut Buffer<T>,
    }
}

impl<T: Real> Kernel for Lines<'_, T> {
    const NAME: &'static str = "espirit_lines";

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.grid_range(p.rows * p.line_len, |index| {
            let (row, entry) = (index / p.line_len, index % p.line_len);
            let sum = (0..TERMS).fold(k.constant(T::zero()), |sum, term| {
                let coefficient = p.coefficients.load(p.line_len.mul_add(term, entry));
                coefficient.mul_add(p.row_terms.load(p.rows.mul_add(term, row)), sum)
            });
            p.lines.store(index, sum);
        });
    }
}

parameters! {
    /// Evaluates the matrices of `width` pixels at a time in shared memory, and finds their leading
    /// eigenvectors there. A thread has one coil of one pixel, and its neighbour the next pixel.
    pub(super) struct Eigenvectors<'a, T> {
        lines: &'a Buffer<T>,
        column_terms: &'a Buffer<T>,
        start: &'a Buffer<T>,
        coils: u32,
        columns: u32,
        pixels: u32,
        width: u32,
        crop: T,
        first_map: u64,
        maps: &'a mut Buffer<T>,
    }
}

/// A thread's place in its block, and the block's shared memory. The pixel is each array's last axis.
struct Tile<'k, T> {
    k: &'k Emitter,
    coils: Val<'k, u32>,
    width: Val<'k, u32>,
    pixel: Val<'k, u32>,
    /// A spare thread repeats the work of the last coil, but writes only to its own places.
    coil: Val<'k, u32>,
    is_needed: Val<'k, bool>,
    matrix: Ptr<'k, T>,
    vector: [Ptr<'k, T>; 2],
    shares: Ptr<'k, T>,
}

impl<'k, T: Real> Tile<'k, T> {
    fn new(k: &'k Emitter, coils: Val<'k, u32>, width: Val<'k, u32>) -> Self {
        let (coil, pixel) = (k.thread() / width, k.thread() % width);
        Self {
            k,
            coils,
            width,
            pixel,
            coil: coil.min(coils - 1),
            is_needed: coil.lt(coils),
            matrix: k.shared(SHARED_ENTRIES).at(pixel),
            vector: [k.shared(THREADS), k.shared(THREADS)],
            shares: k.shared(THREADS),
        }
    }

    fn entry(&self, row: Val<'k, u32>, column: Val<'k, u32>) -> Ptr<'k, T> {
        self.matrix.at(row.mul_add(self.coils | 1, column) * self.width)
    }

    /// Fills in this coil's column of the pixel's matrix.
    fn evaluate(&self, p: &Params<'k, Eigenvectors<'_, T>>, pixel: Val<'k, u32>) {
        let (row, column, entries) = (pixel / p.columns, pixel % p.columns, p.coils * p.coils);
        let line = p.lines.at(row.mul_add(entries * TERMS, self.coil));
        let term = |term| p.column_terms.load(p.columns.mul_add(term, column));
        let terms: Vec<_> = (0..TERMS).map(term).collect();
        self.k.range(0, p.coils, 1, |other| {
            let line = line.at(other * p.coils);
            let sum = (0..).zip(&terms).fold(self.k.constant(T::zero()), |sum, (index, &term)| {
                line.load(entries * index).mul_add(term, sum)
            });
            self.entry(other, self.coil).store(0, sum);
        });
    }

    /// This coil's part of the matrix times x, and x's squared length.
    fn multiply(&self, x: Complex<'k, T>) -> (Complex<'k, T>, Val<'k, T>) {
        let Self { k, vector: [re, im], .. } = *self;
        re.store(k.thread(), x.re);
        im.store(k.thread(), x.im);
        k.barrier();
        let (sums, squares) = ([(); 4].map(|()| k.var(T::zero())), k.var(T::zero()));
        k.range(0, self.coils, 1, |other| {
            let [re, im] = [re, im].map(|part| part.load(other.mul_add(self.width, self.pixel)));
            let (a, b) =
                (self.entry(self.coil, other).load(0), self.entry(other, self.coil).load(0));
            for (sum, (factor, part)) in sums.iter().zip([(a, re), (a, im), (b, re), (b, im)]) {
                sum.update(|sum| factor.mul_add(part, sum));
            }
            squares.update(|sum| re.mul_add(re, im.mul_add(im, sum)));
        });
        let ([a_re, a_im, b_re, b_im], squares) = (sums.map(|sum| sum.get()), squares.get());
        (Complex { re: (a_re - a_im) + (b_re + b_im), im: (a_re + a_im) - (b_re - b_im) }, squares)
    }

    /// The sum of a value over the pixel's coils. Past its barrier, no thread reads the vector or
    /// the matrix until the next product.
    fn sum(&self, share: Val<'k, T>) -> Val<'k, T> {
        let Self { k, shares, .. } = *self;
        shares.store(k.thread(), share);
        k.barrier();
        let sum = k.var(T::zero());
        k.range(self.pixel, self.coils * self.width, self.width, |place| {
            sum.update(|sum| sum + shares.load(place));
        });
        sum.get()
    }

    /// This coil's part of the eigenvector, and the eigenvalue.
    fn iterate(&self, start: [Val<'k, T>; 2]) -> ([Val<'k, T>; 2], Val<'k, T>) {
        let k = self.k;
        let (current, previous) = (start.map(|part| k.var(part)), start.map(|_| k.var(T::zero())));
        let eigenvalue = k.var(T::zero());
        k.range(0, STEPS as u32, 1, |_| {
            let x = Complex { re: current[0].get(), im: current[1].get() };
            let (y, squares) = self.multiply(x);
            let scale = k.constant(T::one()) / squares.max(T::min_positive_value()).sqrt();
            eigenvalue.set(self.sum(x.re.mul_add(y.re, x.im * y.im)) * scale * scale);
            let shift = eigenvalue.get() * T::of(-DAMPED_SHARE / 2.0);
            let momentum = shift * shift * T::of(-0.25);
            for (part, (x, y)) in [(x.re, y.re), (x.im, y.im)].into_iter().enumerate() {
                let next = momentum.mul_add(previous[part].get(), shift.mul_add(x, y));
                current[part].set(next * scale);
                previous[part].set(x * scale);
            }
        });
        (previous.map(|part| part.get()), eigenvalue.get())
    }
}

impl<T: Real> Kernel for Eigenvectors<'_, T> {
    const NAME: &'static str = "espirit_eigenvectors";
    const BLOCK: Block = Block::new(THREADS, 1);

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        let tile = Tile::<T>::new(k, p.coils, p.width);
        let start = [0, 1].map(|part| p.start.at(tile.coil * 2).load(part));
        let map = p.maps.at((p.first_map + tile.coil.cast::<u64>()) * p.pixels.mul_wide(2));
        k.range(k.block_index() * p.width, p.pixels, k.block_count() * p.width, |first| {
            let pixel = first + tile.pixel;
            k.when(tile.is_needed, || tile.evaluate(&p, pixel.min(p.pixels - 1)));
            let (vector, eigenvalue) = tile.iterate(start);
            k.when(tile.is_needed & pixel.lt(p.pixels) & eigenvalue.gt(p.crop), || {
                let value = map.at(pixel * 2);
                (0..).zip(vector).for_each(|(index, part)| value.store(index, part));
            });
        });
    }
}

pub(crate) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Lines<T>>(), KernelInfo::of::<Eigenvectors<T>>()]
}
