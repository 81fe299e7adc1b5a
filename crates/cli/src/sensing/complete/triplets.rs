//! `complete --triplets`: cells that are named by ids, in and out.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use compressed_sensing::{LowRank, check_memory};
use formats::Triplets;
use ptx_launch::Real;

use crate::sensing::bytes_of;
use crate::session::Session;
use crate::table::{Cell, Results, write_table};

const COLUMNS: [&str; 3] = ["row", "column", "value"];

/// Sorts the cells that have values, and drops the others.
pub fn keep_known(known: &mut Triplets, path: &Path) -> Result<()> {
    known.entries.retain(|entry| !entry.2.is_nan());
    known.entries.sort_unstable_by_key(|&(row, column, _)| (row, column));
    if let Some(pair) = known.entries.windows(2).find(|p| (p[0].0, p[0].1) == (p[1].0, p[1].1)) {
        let (row, column) = (&known.row_ids[pair[0].0], &known.column_ids[pair[0].1]);
        bail!("{} has two values for row {row:?}, column {column:?}: keep one", path.display());
    }
    Ok(())
}

/// A completed matrix, with its ids and its known cells, which are sorted.
pub struct Named<'a, T> {
    pub known: &'a Triplets,
    pub found: &'a LowRank<T>,
}

/// Where each of `ids` is among the `known`.
fn positions(ids: &[String], known: &[String]) -> Result<Vec<Option<usize>>> {
    check_memory(3.0 * bytes_of::<(&str, usize)>(known.len() + ids.len()), "the ids")?;
    let known: HashMap<&String, usize> = known.iter().zip(0..).collect();
    Ok(ids.iter().map(|id| known.get(id).copied()).collect())
}

fn line<'a, T>(row: &'a str, column: &'a str, value: T) -> [Cell<'a, T>; 3] {
    [Cell::Text(Some(row.into())), Cell::Text(Some(column.into())), Cell::Number(value)]
}

impl<T: Real> Named<'_, T> {
    /// A known value stays as it was given.
    fn value(&self, row: usize, column: usize) -> T {
        let entries = &self.known.entries;
        match entries.binary_search_by_key(&(row, column), |entry| (entry.0, entry.1)) {
            Ok(place) => T::of(entries[place].2),
            Err(_) => self.found.get(row, column).unwrap_or(T::nan()),
        }
    }

    pub fn write_every_cell(&self, results: &Results) -> Result<()> {
        let Triplets { row_ids, column_ids, .. } = self.known;
        let lines = row_ids.iter().enumerate().flat_map(|(i, row)| {
            column_ids
                .iter()
                .enumerate()
                .map(move |(j, column)| line(row, column, self.value(i, j)))
        });
        write_table(results, &COLUMNS, lines)
    }

    /// Writes the pairs in their own order. One with an id that has no values is NaN.
    pub fn write_pairs(
        &self,
        session: &Session<'_>,
        results: &Results,
        pairs: &Triplets,
    ) -> Result<()> {
        let rows = positions(&pairs.row_ids, &self.known.row_ids)?;
        let columns = positions(&pairs.column_ids, &self.known.column_ids)?;
        let ids = |&(i, j, _): &(usize, usize, f64)| (&pairs.row_ids[i], &pairs.column_ids[j]);
        let observed = |line: Option<usize>, empty: &[usize]| {
            line.filter(|line| empty.binary_search(line).is_err())
        };
        let place = |&(i, j, _): &(usize, usize, f64)| {
            observed(rows[i], &self.found.unobserved_rows)
                .zip(observed(columns[j], &self.found.unobserved_columns))
        };

        // Above ids that are words, a header shows only by naming nothing that is known.
        let mut wanted = &pairs.entries[..];
        if let [first @ (i, j, _), rest @ ..] = wanted
            && session.common.text.header.is_none()
            && rows[*i].or(columns[*j]).is_none()
            && !rest.is_empty()
            && rest.iter().all(|other| other.0 != *i && other.1 != *j)
            && ids(first).0.parse::<f64>().is_err()
        {
            let (row, column) = ids(first);
            session.common.say(format_args!(
                "note: the first pair, {row:?} and {column:?}, is read as a header; give --header no if it is not"
            ));
            wanted = rest;
        }
        let mut unknown = wanted.iter().filter(|pair| place(pair).is_none());
        if let Some((row, column)) = unknown.next().map(ids) {
            session.common.say(format_args!(
                "warning: pairs with an id that has no values are given as NaN: {}, starting with {row:?} and {column:?}",
                1 + unknown.count()
            ));
        }
        let lines = wanted.iter().map(|pair| {
            let (row, column) = ids(pair);
            line(row, column, place(pair).map_or(T::nan(), |(i, j)| self.value(i, j)))
        });
        write_table(results, &COLUMNS, lines)
    }
}
