//! Sorts rows, and merges their repeated arcs.

use rayon::prelude::*;

use super::Duplicates;
use crate::graph::csr::{Csr, Part};

/// Sorts every row, and merges arcs with the same target.
pub(super) fn merge_repeats(csr: &mut Csr, duplicates: Duplicates) {
    let parts = csr.parts_mut(8 * rayon::current_num_threads());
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

/// This looks at every pair, so that it runs on vectors.
fn is_ascending(row: &[u32]) -> bool {
    row.iter().zip(row.iter().skip(1)).fold(true, |so_far, (a, b)| so_far & (a < b))
}

/// Packs the part's merged rows at its front, and gives their lengths.
fn merge_part(
    Part { offsets, targets, weights, .. }: Part<'_>,
    duplicates: Duplicates,
) -> Vec<u32> {
    let (mut row, mut end) = (Vec::new(), 0);
    let degrees = offsets.windows(2).map(|bounds| {
        let (span, start) =
            ((bounds[0] - offsets[0]) as usize..(bounds[1] - offsets[0]) as usize, end);
        // Files are often sorted already, and then nothing needs to move.
        if end == span.start && is_ascending(&targets[span.clone()]) {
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
            row.clear();
            row.extend(span.map(|arc| (targets[arc], weights[arc])));
            // Weights are sorted too, so that both directions of an edge add up alike.
            row.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for repeats in row.chunk_by(|a, b| a.0 == b.0) {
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
