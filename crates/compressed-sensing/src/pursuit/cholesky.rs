//! OMP's fits on a GPU, by a Cholesky factor that gains a row with each atom.
//!
//! With B the chosen columns and BᵀB = LLᵀ, it keeps W = L⁻¹, so that a solve is two products and
//! no chain of substitutions. For a new column b, with c the gradient on the support:
//!
//! 1. w = W Bᵀb, and the pivot is p = ‖b‖² − ‖w‖²;
//! 2. u = (Wᵀw, −1), and W gains the row −u/√p;
//! 3. x moves by WᵀWc.
//!
//! The gradient is that of the true residual, so each atom also mends the last fit's rounding.

use ptx_launch::ptx::{Block, Emitter, Ptr, Val, WARP};
use ptx_launch::{Buffer, Kernel, KernelInfo, Params, Real, parameters};

use super::factors::{Enlarge, Factors};
use super::gpu::FitState;
use super::kernels::{Fit, enter_fit};
use crate::error::Result;
use crate::operator::{Places, VACANT, own_list};
use crate::solver::{Batch, DeviceBatch, Sum, Tally, own, rounding, total};
use crate::top_k::{Stretch, WIDE_BLOCK, wide_reduce, wide_sum};

/// A thread looks after one atom, and the thread after the last must exist.
const MOST_ATOMS: usize = WIDE_BLOCK.threads() as usize - 1;
/// The values that a batch's factors may have together.
const MOST_VALUES: usize = 1 << 26;
/// The rows of the factor that a thread has in flight at once.
const IN_FLIGHT: u32 = 8;

pub(super) struct Cholesky<T> {
    /// Each has W below the diagonal and Wᵀ above.
    factors: Factors<T>,
    most_atoms: u32,
    atoms: u32,
    gradient_parts: Buffer<T>,
    overlaps: Buffer<T>,
}

impl<T: Real> Cholesky<T> {
    /// The factors start with room for the atoms expected, and double when they need to.
    pub fn new(
        batch: &DeviceBatch<T>,
        [expected, most]: [usize; 2],
        signals: usize,
    ) -> Result<Self> {
        let (gpu, len) = (&batch.gpu, batch.estimate.len());
        let most = most.min(MOST_ATOMS).min((MOST_VALUES / signals).isqrt());
        Ok(Self {
            factors: Factors::new(batch, expected.min(most) as u32, signals)?,
            most_atoms: most as u32,
            atoms: 0,
            gradient_parts: gpu.allocate(len * batch.operator.adjoint_parts() as usize)?,
            overlaps: gpu.allocate(len)?,
        })
    }

    pub fn has_room_for(&self, atoms: u32) -> bool {
        atoms <= self.most_atoms
    }

    /// Adds an atom if the support has gained a place, and fits. Says whether every signal's fit
    /// can be trusted; if not, the atom is in the support all the same.
    pub fn step(&mut self, batch: &mut DeviceBatch<T>, state: &mut FitState<T>) -> Result<bool> {
        let FitState { mask, support, direction, before } = state;
        let Self { factors, most_atoms, atoms, gradient_parts, overlaps } = self;
        if support.len > factors.room {
            factors.enlarge(batch, (2 * factors.room).min(*most_atoms))?;
        }
        let (gpu, grid, count) = (batch.gpu.clone(), batch.grid, batch.operator.adjoint_parts());
        let (room, factors) = (factors.room, &mut factors.values);
        let (known, grows) = (*atoms, *atoms < support.len);
        *atoms = support.len;

        batch.operator.adjoint_in_parts(&batch.residual, gradient_parts)?;
        let part_len = overlaps.len() as u32;
        let fit = Fit { v: batch.all(), mask, direction };
        let growth = Growth { fit, places: support.places(), known, grows: grows.into() };
        // SAFETY: the kernel gets the vectors on their own grid, others like the estimate, and
        // lists with a place for the new atom.
        unsafe { gpu.launch(grid, Pick { growth, parts: gradient_parts, part_len, count }) }?;
        if grows {
            batch.find_overlaps(support, direction, overlaps)?;
        }
        let fit = Fit { v: batch.all(), mask, direction };
        let growth = Growth { fit, places: support.places(), known, grows: grows.into() };
        // SAFETY: as above, and the factors have room for every atom listed.
        unsafe { gpu.launch(grid, Refit { growth, overlaps, factors, room, before }) }?;
        batch.measure_on(support)?;
        batch.subtract_product()?;
        Ok(batch.status()?.iter().all(|status| status[Sum::Dependent] == 0.0))
    }
}

parameters! {
    struct Growth<'a, T> {
        fit: Fit<'a, T>,
        places: Places<'a>,
        /// The atoms in the factor so far, and whether there is to be another.
        known: u32,
        grows: u32,
    }
}

parameters! {
    /// Adds up the parts of Aᵀr into the gradient, and lists its largest entry outside the support.
    /// The direction becomes the signal that gives that column at length 1.
    struct Pick<'a, T> {
        growth: Growth<'a, T>,
        parts: &'a Buffer<T>,
        part_len: u32,
        count: u32,
    }
}

impl<T: Real> Kernel for Pick<'_, T> {
    const NAME: &'static str = "omp_pick";
    const BLOCK: Block = WIDE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(k.block_index().ne(0));
        let (growth, fit) = (p.growth, enter_fit(k, p.growth.fit));
        let (v, parts) = (fit.v, own(k, p.parts, fit.v.n));
        let (best, best_column) = (k.var(T::zero()), k.var(VACANT));
        Stretch::new(k, v.n).rounds(|places| {
            let given = places.map(|place| (place.load(v.scales), place.load(fit.mask)));
            let sums = places.map(|_| k.var(T::zero()));
            k.range(0, p.count, 1, |part| {
                let part = parts.at(part.mul_wide(p.part_len));
                for (sum, term) in sums.iter().zip(places.map(|place| place.load(part))) {
                    sum.update(|sum| sum + term);
                }
            });
            for ((place, sum), (scale, mask)) in places.into_iter().zip(sums).zip(given) {
                let gradient = scale * sum.get();
                k.when(place.inside, || {
                    v.candidate.store(place.index, gradient);
                    fit.direction.store(place.index, T::zero());
                });
                k.when(mask.eq(T::zero()) & gradient.abs().gt(best.get()), || {
                    best.set(gradient.abs());
                    best_column.set(place.index);
                });
            }
        });
        let is_best = best.get().eq(wide_reduce(k, best.get(), Val::max));
        let atom = wide_reduce(k, is_best.select(best_column.get(), VACANT), Val::min);
        k.when(k.thread().eq(0) & growth.grows.ne(0) & atom.ne(VACANT), || {
            own_list(k, growth.places).store(growth.known, atom);
            fit.mask.store(atom, T::one());
            fit.direction.store(atom, v.scales.load(atom));
        });
    }
}

parameters! {
    /// Extends the factor, and moves the estimate to the least-squares fit.
    struct Refit<'a, T> {
        growth: Growth<'a, T>,
        /// Aᵀb on the support.
        overlaps: &'a Buffer<T>,
        factors: &'a mut Buffer<T>,
        room: u32,
        before: &'a mut Buffer<T>,
    }
}

/// The products of two shared vectors with the rows from `first` to below `end` of a column.
fn column_products<'k, T: Real>(
    k: &'k Emitter,
    (column, pitch): (Ptr<'k, T>, Val<'k, u32>),
    [first, end]: [Val<'k, u32>; 2],
    vectors: [Ptr<'k, T>; 2],
) -> [Val<'k, T>; 2] {
    let sums = vectors.map(|_| k.var(T::zero()));
    // Lanes start at the same row, so that their loads coalesce.
    k.range(first / WARP * WARP, end, IN_FLIGHT, |top| {
        let entry =
            |row: Val<'k, u32>| column.load_if(row.ge(first) & row.lt(end), row * pitch, T::zero());
        let entries: Vec<_> = (0..IN_FLIGHT).map(|i| entry(top + i)).collect();
        for (sum, vector) in sums.iter().zip(vectors) {
            let (factors, mut total) = (vector.at(top), sum.get());
            for (i, entry) in (0u32..).zip(&entries) {
                total = entry.mul_add(factors.load(i), total);
            }
            sum.set(total);
        }
    });
    sums.map(|sum| sum.get())
}

/// Two arrays that hold each thread's values. Every thread must take part.
fn share<'k, T: Real>(k: &'k Emitter, values: [Val<'k, T>; 2]) -> [Ptr<'k, T>; 2] {
    let arrays = values.map(|value| {
        let array = k.shared::<T>(k.block().threads());
        array.store(k.thread(), value);
        array
    });
    k.barrier();
    arrays
}

impl<T: Real> Kernel for Refit<'_, T> {
    const NAME: &'static str = "omp_refit";
    const BLOCK: Block = WIDE_BLOCK;

    fn emit<'k>(k: &'k Emitter, p: Params<'k, Self>) {
        k.return_if(k.block_index().ne(0));
        let (growth, v) = (p.growth, enter_fit(k, p.growth.fit).v);
        let (atom, known, list) = (k.thread(), growth.known, own_list(k, growth.places));
        let column = list.load_if(atom.lt(known + growth.grows), atom, VACANT);
        let listed = column.ne(VACANT);
        // A gradient of zeros gives no new atom.
        let has_new = list.load_if(growth.grows.ne(0), known, VACANT).ne(VACANT);
        let scale = v.scales.load_if(listed, column, T::zero());
        let gradient = v.candidate.load_if(listed, column, T::zero());
        let overlap = scale * own(k, p.overlaps, v.n).load_if(listed & has_new, column, T::zero());

        let factor = own(k, p.factors, p.room * p.room);
        let (own_column, in_factor) = ((factor.at(atom), p.room), atom.lt(known));
        let [overlaps, gradients] = share(k, [overlap, gradient]);
        let above = [k.constant(0), in_factor.select(atom + 1, 0)];
        let [w, z] = column_products(k, own_column, above, [overlaps, gradients]);
        let below = [atom, in_factor.select(known, 0)];
        let [u, mending] = column_products(k, own_column, below, share(k, [w, z]));
        let u = atom.eq(known).select(-T::one(), u);

        // ‖u‖²/p is how much the new atom magnifies rounding. Half the digits must survive that.
        let length = overlaps.load(known);
        let pivot = length - wide_sum(k, w * w);
        let trusted = pivot.gt(length * wide_sum(k, u * u) * T::epsilon().sqrt());
        let weight = trusted.select(k.constant(T::one()) / pivot, T::zero());
        k.when(growth.grows.ne(0) & atom.le(known), || {
            let entry = -u * weight.sqrt();
            factor.store(known.mul_add(p.room, atom), entry);
            factor.store(atom.mul_add(p.room, known), entry);
        });

        let new_value = (gradients.load(known) - wide_sum(k, w * z)) * weight;
        let noise = total(k, v, Sum::Residual) * T::of(rounding::<T>().powi(2));
        let measurable = wide_sum(k, gradient * gradient).gt(noise);
        let step = measurable.select((-u).mul_add(new_value, mending), T::zero());
        let [change, estimate] = [Sum::Change, Sum::Estimate].map(|sum| Tally::new(k, sum));
        k.when(listed, || {
            let old = v.estimate.load(column);
            let new = old + step;
            own(k, p.before, v.n).store(column, old);
            v.estimate.store(column, new);
            v.signal.store(column, scale * new);
            change.add_square(new - old);
            estimate.add_square(new);
        });
        change.finish(k, v);
        estimate.finish(k, v);
        k.when(k.thread().eq(0) & has_new & !trusted, || {
            Sum::Dependent.parts(k, v).store(0, T::one());
        });
    }
}

pub(super) fn kernels<T: Real>() -> Vec<KernelInfo> {
    vec![KernelInfo::of::<Pick<T>>(), KernelInfo::of::<Refit<T>>(), KernelInfo::of::<Enlarge<T>>()]
}
