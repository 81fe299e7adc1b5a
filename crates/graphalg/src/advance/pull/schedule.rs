//! The order in which the CPU sums the rows of a batch, so that like rows come together.
//!
//! Any *stencils* come first: runs of rows in which each has the sources of the one before, plus 1,
//! as inside a regular mesh. Then come the longer rows in their order, and then the short ones by
//! falling length.

use super::BATCH;

const _: () = assert!(BATCH <= 1 << u8::BITS, "a turn holds its row in a byte");

/// The longest row that counts as short.
pub(super) const SHORT: usize = 4;
/// The rows of a stencil.
pub(super) const STENCIL: usize = 16;
/// A stencil's sums are not taken in blocks, so longer rows would lose accuracy.
const LONGEST_STENCIL: usize = 32;

/// A row, counted from the start of its batch.
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    row: u8,
    pub is_in_stencil: bool,
}

impl Turn {
    #[inline]
    pub fn row(self) -> usize {
        self.row.into()
    }
}

fn is_stencil(bounds: &[u32], sources: &[u32]) -> bool {
    let Some(bounds) = bounds.first_chunk::<{ STENCIL + 1 }>() else { return false };
    let (arcs, len) = (bounds[0] as usize..bounds[STENCIL] as usize, bounds[1] - bounds[0]);
    let rise_by = |values: &[u32], stride: usize, step: u32| {
        let pairs = values.iter().zip(&values[stride..]);
        pairs.fold(true, |all, (before, after)| all & (after.wrapping_sub(*before) == step))
    };
    (1..=LONGEST_STENCIL).contains(&(len as usize))
        && rise_by(bounds, 1, len)
        && sources.get(arcs).is_some_and(|sources| rise_by(sources, len as usize, 1))
}

/// Gives each of the rows between `bounds` a turn. Without `sources`, it finds no stencils.
pub(super) fn schedule(bounds: &[u32], sources: &[u32], mut turns: &mut [Turn]) {
    let (mut ranked, mut counts) = ([[0; BATCH]; SHORT + 2], [0; SHORT + 2]);
    let mut append = |rows: &[u8], is_in_stencil| {
        let turns = turns.split_off_mut(..rows.len()).unwrap_or_default();
        turns.iter_mut().zip(rows).for_each(|(turn, &row)| *turn = Turn { row, is_in_stencil });
    };
    let count = bounds.len() - 1;
    for first in (0..count).step_by(STENCIL) {
        if is_stencil(&bounds[first..], sources) {
            append(&std::array::from_fn::<_, STENCIL, _>(|i| (first + i) as u8), true);
            continue;
        }
        for row in first..count.min(first + STENCIL) {
            let rank = (SHORT + 1).saturating_sub((bounds[row + 1] - bounds[row]) as usize);
            ranked[rank][counts[rank]] = row as u8;
            counts[rank] += 1;
        }
    }
    ranked.iter().zip(counts).for_each(|(rows, count)| append(&rows[..count], false));
}
