//! Triangle counting on the CPU, with a marker for each vertex instead of merging rows.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use rayon::prelude::*;

use crate::graph::Csr;

/// The vertices that a thread takes at a time.
const BATCH: usize = 64;

/// Credits the corners of the triangles whose lowest is `low`. `marks` is zero before and after.
fn close(
    rows: &Csr,
    low: usize,
    weight: impl Fn(usize) -> u8,
    marks: &mut [u8],
    tops: &mut [u32],
    credits: &[AtomicU64],
) {
    let mut low_credit = 0;
    rows.span(low).for_each(|arc| marks[rows.targets[arc] as usize] = weight(arc));
    for arc in rows.span(low) {
        let (middle, base, mut middle_credit) =
            (rows.targets[arc] as usize, u32::from(weight(arc)), 0);
        // Whether a side closes is unpredictable, so this has no branch.
        for (onward, &top) in rows.span(middle).zip(rows.row(middle)) {
            let mark = marks[top as usize];
            middle_credit += u64::from(mark);
            low_credit += u64::from(mark != 0) * u64::from(weight(onward));
            tops[top as usize] += u32::from(mark != 0) * base;
        }
        // Rows are sorted, so no later middle can credit this vertex as a top.
        middle_credit += u64::from(std::mem::take(&mut tops[middle]));
        if middle_credit > 0 {
            credits[middle].fetch_add(middle_credit, Relaxed);
        }
    }
    rows.row(low).iter().for_each(|&top| marks[top as usize] = 0);
    credits[low].fetch_add(low_credit, Relaxed);
}

pub(super) fn tally(rows: &Csr, weighted: bool) -> Vec<u64> {
    let (count, next) = (rows.rows(), AtomicUsize::new(0));
    let credits: Vec<AtomicU64> = (0..count).map(|_| AtomicU64::new(0)).collect();
    // One task for each thread, so that each makes its scratch arrays once.
    (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).for_each(|_| {
        let (mut marks, mut tops) = (vec![0; count], vec![0; count]);
        while let Some(first) = Some(next.fetch_add(BATCH, Relaxed)).filter(|&first| first < count)
        {
            for low in (first..count.min(first + BATCH)).filter(|&low| rows.degree(low) > 1) {
                match weighted {
                    true => close(
                        rows,
                        low,
                        |arc| rows.weight(arc) as u8,
                        &mut marks,
                        &mut tops,
                        &credits,
                    ),
                    false => close(rows, low, |_| 1, &mut marks, &mut tops, &credits),
                }
            }
        }
    });
    credits.into_iter().map(AtomicU64::into_inner).collect()
}
