//! Sorts rows, and merges their repeated arcs.

use std::ops::Range;

use ptx_launch::unstable::parallel::*;

use super::Duplicates;
use crate::graph::csr::{Csr, Part};

/// Sorts every row, and merges arcs with the same target.
pub(super) fn merge_repeats(csr: &mut Csr, duplicates: Duplicates) {
    let count = 8 * rayon::current_num_threads();
    // Files are often sorted already, and then nothing needs to move.
    let is_sorted =
        |rows: Range<usize>| rows_ascend(&csr.offsets[rows.start..=rows.end], &csr.targets);
    if csr.balanced_ranges(count).into_par_iter().all(is_sorted) {
        return;
    }
    let parts = csr.parts_mut(count);
    let merged: Vec<_> =
        parts.map(|part| (part.offsets[0] as usize, merge_part(part, duplicates))).collect();

    csr.offsets.truncate(1);
    let mut end = 0;
    for (old_start, degrees) in merged {
        let start = end;
        csr.offsets.extend(degrees.iter().map(|&degree| {
            end += degree as usize;
            end as u32
        }));
        if old_start == start {
            continue;
        }
        let old = old_start..old_start + end - start;
        csr.targets.copy_within(old.clone(), start);
        csr.weights.iter_mut().for_each(|weights| weights.copy_within(old.clone(), start));
    }
    csr.targets.truncate(end);
    csr.weights.iter_mut().for_each(|weights| weights.truncate(end));
}

/// How many targets are not above the one before. This looks at every pair, so that it runs on vectors.
fn falls(targets: &[u32]) -> u32 {
    targets.iter().zip(targets.iter().skip(1)).map(|(a, b)| u32::from(a >= b)).sum()
}

/// Whether the targets of these rows fall only where a row starts. Most rows are too short for a
/// loop of their own to pay.
fn rows_ascend(offsets: &[u32], targets: &[u32]) -> bool {
    let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    let falls_at_start = |row: &[u32]| {
        let start = row[0] as usize;
        first < start && start < last && (row[0] < row[1]) & (targets[start - 1] >= targets[start])
    };
    falls(&targets[first..last]) as usize
        == offsets.windows(2).filter(|row| falls_at_start(row)).count()
}

/// Packs the part's merged rows at its front, and gives their lengths.
fn merge_part(
    Part { offsets, targets, weights, .. }: Part<'_>,
    duplicates: Duplicates,
) -> Vec<u32> {
    let (mut order, mut row, mut end) = (Vec::new(), Vec::new(), 0);
    let degrees = offsets.windows(2).map(|bounds| {
        let (span, start) =
            ((bounds[0] - offsets[0]) as usize..(bounds[1] - offsets[0]) as usize, end);
        if end == span.start && falls(&targets[span.clone()]) == 0 {
            end = span.end;
        } else if weights.is_empty() {
            targets[span.clone()].sort_unstable();
            for arc in span {
                if end == start || targets[arc] != targets[end - 1] {
                    targets[end] = targets[arc];
                    end += 1;
                }
            }
        } else {
            // A target and its place in one word sort far faster than a target and a weight.
            order.clear();
            order.extend(span.map(|arc| u64::from(targets[arc]) << 32 | arc as u64));
            order.sort_unstable();
            row.clear();
            row.extend(order.iter().map(|&key| ((key >> 32) as u32, weights[key as u32 as usize])));
            for repeats in row.chunk_by_mut(|a, b| a.0 == b.0) {
                // Weights are sorted too, so that both directions of an edge add up alike.
                repeats.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
                targets[end] = repeats[0].0;
                weights[end] = match duplicates {
                    Duplicates::Min => repeats[0].1,
                    Duplicates::Max => repeats[repeats.len() - 1].1,
                    Duplicates::Sum => repeats.iter().map(|arc| arc.1).sum(),
                };
                end += 1;
            }
        }
        (end - start) as u32
    });
    degrees.collect()
}
