//! The inner products of a working set's columns, each multiplied by its scale.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::linalg::View;
use crate::memory::bytes_of;
use crate::operator::{AnyColumns, AnyCombination};
use crate::vector::add_multiple;

/// The new columns whose inner products make one task.
const TASK_COLUMNS: usize = 96;
/// The rows copied at a time, since a set may be the whole of a tall matrix.
const BAND_ROWS: usize = 2048;

/// For each of `set` from `first` on, its inner products with those up to and including itself.
fn lower_products<T: Real>(
    columns: AnyColumns<'_, T>,
    scales: &[T],
    set: &[usize],
    first: usize,
) -> Vec<Vec<T>> {
    let rows = columns.shape().0;
    if columns.is_sparse() {
        let with_earlier = |spread: &mut AnyCombination<'_, T>, place: usize| {
            let j = set[place];
            spread.add(scales[j], j);
            let products =
                set[..=place].iter().map(|&i| scales[i] * T::of(spread.dot(i))).collect();
            spread.clear(j);
            products
        };
        let zero = || AnyCombination::new(columns, vec![T::zero(); rows]);
        return (first..set.len()).into_par_iter().map_init(zero, with_earlier).collect();
    }
    let mut bands = (0..rows).step_by(BAND_ROWS).filter_map(|top| {
        let copies = columns.dense_copies(set, top..rows.min(top + BAND_ROWS))?;
        Some(band_products(copies, scales, set, first))
    });
    let mut totals = bands.next().unwrap_or_default();
    for band in bands {
        totals.iter_mut().zip(band).for_each(|(total, part)| add_multiple(total, T::one(), &part));
    }
    totals
}

/// The same, from copies of some rows of the set's columns.
fn band_products<T: Real>(
    mut scaled: Vec<T>,
    scales: &[T],
    set: &[usize],
    first: usize,
) -> Vec<Vec<T>> {
    let rows = scaled.len() / set.len();
    for (column, &j) in scaled.chunks_mut(rows).zip(set) {
        column.iter_mut().for_each(|value| *value *= scales[j]);
    }
    let tasks = scaled[first * rows..].par_chunks(TASK_COLUMNS * rows).enumerate();
    let products = tasks.with_max_len(1).flat_map_iter(|(task, columns)| {
        let count = first + task * TASK_COLUMNS + columns.len() / rows;
        let earlier = View::new(&scaled[..count * rows], rows).transposed();
        let products = earlier.times(View::new(columns, rows));
        products.chunks(count).map(<[T]>::to_vec).collect::<Vec<_>>()
    });
    products.collect()
}

#[derive(Default)]
pub(super) struct Gram {
    /// Each column with its place in the set, in ascending order.
    places: Vec<(usize, usize)>,
    pub values: Vec<f64>,
}

impl Gram {
    /// The most columns for which it repays its time and memory.
    pub fn most_columns<T: Real>(columns: AnyColumns<'_, T>) -> usize {
        if columns.is_sparse() { 512 } else { 4096 }
    }

    /// What it takes besides its values to cover so many columns, or to factorise them.
    pub fn scratch_bytes<T: Real>(columns: AnyColumns<'_, T>, len: usize) -> f64 {
        let copied_rows = if columns.is_sparse() { 0 } else { columns.shape().0.min(BAND_ROWS) };
        bytes_of::<f64>(len * len) + bytes_of::<T>(len * (len + copied_rows))
    }

    /// Changes to another set, working out only the products that are new.
    pub fn cover<T: Real>(&mut self, columns: AnyColumns<'_, T>, scales: &[T], set: &[usize]) {
        let (len, old_len) = (set.len(), self.places.len());
        let (mut kept, mut fresh) = (Vec::new(), Vec::new());
        for (place, column) in set.iter().enumerate() {
            match self.places.binary_search_by_key(column, |&(column, _)| column) {
                Ok(found) => kept.push((place, self.places[found].1)),
                Err(_) => fresh.push(place),
            }
        }
        let mut values = vec![0.0; len * len];
        for &(row, old_row) in &kept {
            let (new, old) = (&mut values[row * len..], &self.values[old_row * old_len..]);
            kept.iter().for_each(|&(place, old_place)| new[place] = old[old_place]);
        }
        if !fresh.is_empty() {
            let order: Vec<usize> = kept.iter().map(|pair| pair.0).chain(fresh).collect();
            let ordered: Vec<usize> = order.iter().map(|&place| set[place]).collect();
            // Rounding could make the matrix indefinite. A little more on the diagonal prevents that,
            // and only shortens steps.
            let margin = (2.0 * T::epsilon().widen() * (4.0 + (len as f64).sqrt())).max(1e-13);
            for (count, products) in
                (kept.len()..).zip(lower_products(columns, scales, &ordered, kept.len()))
            {
                let row = order[count];
                for (&column, product) in order[..=count].iter().zip(products) {
                    values[row * len + column] = product.widen();
                    values[column * len + row] = product.widen();
                }
                values[row * len + row] += margin;
            }
        }
        let mut places: Vec<_> = set.iter().copied().zip(0..).collect();
        places.sort_unstable();
        *self = Self { places, values };
    }
}
