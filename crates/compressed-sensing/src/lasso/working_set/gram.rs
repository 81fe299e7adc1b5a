//! The inner products of a working set's columns, each multiplied by its scale.

use ptx_launch::Real;
use ptx_launch::unstable::parallel::*;

use crate::linalg::{Panel, add_products};
use crate::memory::bytes_of;
use crate::operator::{AnyColumns, AnyCombination};
use crate::vector::vectorize;

/// The new columns whose inner products make one task, and how much of each it works on at a time.
const STRIPE: usize = 24;
const STRETCH_BYTES: usize = 4096;
/// The rows taken at a time from columns that must be copied, since a set may be the whole of a
/// tall matrix.
const BAND_ROWS: usize = 1024;

pub(super) struct Gram<T> {
    columns: Vec<usize>,
    /// A row for each of them.
    pub values: Vec<T>,
}

/// Adds to the `rows` of the last few columns their products with every column up to themselves.
/// Only the row's own column is scaled, which is enough to keep a product in range.
fn add_lower_products<T: Real>(columns: &[&[T]], scales: &[T], rows: &mut [T]) {
    let (len, height, stretch) = (columns.len(), columns[0].len(), STRETCH_BYTES / size_of::<T>());
    let first = len - rows.len() / len;
    rows.par_chunks_mut(STRIPE * len).enumerate().with_max_len(1).for_each(|(stripe, rows)| {
        let (start, count) = (first + stripe * STRIPE, rows.len() / len);
        let mut panel = Panel::new(count, stretch.min(height));
        for top in (0..height).step_by(stretch) {
            let range = top..height.min(top + stretch);
            let cut: Vec<&[T]> =
                columns[..start + count].iter().map(|all| &all[range.clone()]).collect();
            let copies = panel.vectors(range.len()).into_iter().zip(start..);
            let scaled = copies.map(|(copy, place)| copy_scaled(cut[place], scales[place], copy));
            add_products(&scaled.collect::<Vec<_>>(), &cut, rows);
        }
    });
}

fn copy_scaled<'c, T: Real>(values: &[T], scale: T, copy: &'c mut [T]) -> &'c [T] {
    vectorize(
        #[inline(always)]
        || copy.iter_mut().zip(values).for_each(|(copy, &value)| *copy = scale * value),
    );
    copy
}

/// The same for a `set` of any matrix's columns, on rows of zeros.
fn set_lower_products<T: Real>(
    columns: AnyColumns<'_, T>,
    set: &[usize],
    scales: &[T],
    rows: &mut [T],
) {
    let (len, height) = (set.len(), columns.shape().0);
    if let Some(stored) = columns.stored_densely(set) {
        return add_lower_products(&stored, scales, rows);
    }
    if !columns.is_sparse() {
        for top in (0..height).step_by(BAND_ROWS) {
            let band = top..height.min(top + BAND_ROWS);
            let copies = columns.dense_copies(set, band.clone()).expect("the matrix is dense");
            add_lower_products(&copies.chunks(band.len()).collect::<Vec<_>>(), scales, rows);
        }
        return;
    }
    let places = len - rows.len() / len..len;
    let zero = || AnyCombination::new(columns, vec![T::zero(); height]);
    rows.par_chunks_mut(len).zip(places).for_each_init(zero, |spread, (row, place)| {
        spread.add(scales[place], set[place]);
        row.iter_mut().zip(&set[..=place]).for_each(|(entry, &j)| *entry = T::of(spread.dot(j)));
        spread.clear(set[place]);
    });
}

impl<T: Real> Gram<T> {
    pub const EMPTY: Self = Self { columns: Vec::new(), values: Vec::new() };

    /// The most columns for which it repays its time and memory.
    pub fn most_columns(columns: AnyColumns<'_, T>) -> usize {
        if columns.is_sparse() { 512 } else { 4096 }
    }

    /// What it takes besides its values to cover so many columns, or to factorise them.
    pub fn scratch_bytes(columns: AnyColumns<'_, T>, len: usize) -> f64 {
        let copied_rows = if columns.is_sparse() { 0 } else { columns.shape().0.min(BAND_ROWS) };
        bytes_of::<f64>(2 * len * len) + bytes_of::<T>(len * copied_rows)
    }

    /// Changes to another set. The columns that it begins with keep their products, for as long as
    /// they are in the order that they had.
    pub fn cover(&mut self, columns: AnyColumns<'_, T>, scales: &[T], set: &[usize]) {
        let (len, kept) = (set.len(), self.rearrange(set));
        if kept == len {
            return;
        }
        let (values, scales) =
            (&mut self.values, set.iter().map(|&j| scales[j]).collect::<Vec<_>>());
        set_lower_products(columns, set, &scales, &mut values[kept * len..]);
        for start in (kept..len).step_by(STRIPE) {
            let end = len.min(start + STRIPE);
            for (column, &scale) in scales[..end].iter().enumerate() {
                for row in start.max(column)..end {
                    values[row * len + column] *= scale;
                    values[column * len + row] = values[row * len + column];
                }
            }
        }
        // Rounding could make the matrix indefinite. A little more on the diagonal prevents that,
        // and only shortens steps.
        let margin = (2.0 * T::epsilon().widen() * (4.0 + (len as f64).sqrt())).max(1e-13);
        (kept..len).for_each(|row| values[row * len + row] += T::of(margin));
    }

    /// Moves the products that are kept to where they belong, in place since new pages are dear, and
    /// adds rows of zeros. Says how many columns are kept.
    fn rearrange(&mut self, set: &[usize]) -> usize {
        let (mut old, old_len, len) =
            (self.columns.iter().enumerate(), self.columns.len(), set.len());
        let place_of = |column| old.find(|old| old.1 == column).map(|old| old.0);
        let places: Vec<usize> = set.iter().map_while(place_of).collect();
        let (kept, values) = (places.len(), &mut self.values);
        for (row, &old_row) in places.iter().enumerate() {
            for (column, &old_column) in places.iter().enumerate() {
                values[row * kept + column] = values[old_row * old_len + old_column];
            }
        }
        values.truncate(kept * kept);
        values.reserve_exact(len * len - kept * kept);
        values.resize(len * len, T::zero());
        (0..kept).rev().for_each(|row| values.copy_within(row * kept..(row + 1) * kept, row * len));
        self.columns = set.to_vec();
        kept
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use testkit::scattered;

    use super::Gram;
    use crate::operator::AnyColumns;
    use crate::vector::dot;
    use crate::{DenseMatrix, DenseView, Operator, SparseMatrix};

    #[test]
    fn it_follows_sets_that_grow_shrink_and_change_their_order() {
        let (rows, columns) = (1100, 80);
        let cells = scattered(rows * columns, 9, 1).into_iter();
        let values: Vec<f64> = cells.map(|value| f64::from(value) - 4.0).collect();
        let entries: Vec<_> =
            (0..).zip(&values).map(|(i, &v)| (i / columns, i % columns, v)).collect();
        let dense = DenseMatrix::from_rows(rows, columns, &values).unwrap();
        let view = DenseView::from_rows(rows, columns, &values).unwrap();
        let sparse = SparseMatrix::from_entries(rows, columns, &entries).unwrap();
        let scales: Vec<f64> = (0..columns).map(|j| 1.0 / (90 + j) as f64).collect();
        let sets: [Vec<usize>; 4] = [
            (10..40).collect(),
            (10..40).step_by(2).chain(40..80).collect(),
            vec![12, 41, 79],
            vec![41, 12, 0, 79],
        ];
        for matrix in [&dense as &dyn Operator<f64>, &view, &sparse] {
            let mut gram = Gram::EMPTY;
            for set in &sets {
                gram.cover(AnyColumns::of(matrix).unwrap(), &scales, set);
                let column = |j| dense.column(j).unwrap();
                let product = |i, j| dot(column(i), column(j)) * scales[i] * scales[j];
                let expected: Vec<f64> =
                    set.iter().flat_map(|&i| set.iter().map(move |&j| product(i, j))).collect();
                assert_abs_diff_eq!(gram.values[..], expected[..], epsilon = 1e-12);
            }
        }
    }
}
