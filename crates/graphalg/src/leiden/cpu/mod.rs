//! The steps of a level on the CPU.

mod aggregate;
mod moves;
mod tally;

use std::sync::Mutex;

use ptx_launch::unstable::parallel::*;

use super::level::{Coarse, Level};
use super::steps::{Aggregate, At, ROUNDS, Steps};
use super::turns::{Seed, TURNS};
use crate::error::Result;
use aggregate::{coarsen, renumbered};
use moves::{Goal, Moves};
use tally::Tally;

/// Fewer arcs or vertices than this are not worth sharing among threads.
const LEAST_SHARED: usize = 1 << 13;
/// The vertices of a turn or a part lie apart, so their data is fetched this many ahead.
const AHEAD: usize = 4;

/// The results of `work` on each item, in order. A thread for each tally takes items as it is free.
fn share<I: Send, R: Send>(
    tallies: &mut [Tally],
    items: impl Iterator<Item = I> + Send,
    work: impl Fn(&mut Tally, I) -> R + Sync,
) -> Vec<R> {
    if let [tally] = tallies {
        return items.map(|item| work(tally, item)).collect();
    }
    let items = Mutex::new(items.enumerate());
    let next = || items.lock().ok()?.next();
    let of_thread = |tally: &mut Tally| -> Vec<_> {
        std::iter::from_fn(next).map(|(index, item)| (index, work(tally, item))).collect()
    };
    let mut results: Vec<_> = tallies.par_iter_mut().flat_map_iter(of_thread).collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

pub(super) struct Cpu<'a> {
    finest: Level<'a>,
    chance: f64,
    /// One for each thread, with room for every label of every level.
    tallies: Vec<Tally>,
    one_by_one: bool,
}

impl<'a> Cpu<'a> {
    /// `chance` is the resolution over the total strength.
    pub fn new(finest: Level<'a>, chance: f64, threads: usize) -> Self {
        let threads = if finest.arcs > TURNS as usize * LEAST_SHARED { threads } else { 1 };
        let tallies = (0..threads).map(|_| Tally::new(2 * finest.vertices())).collect();
        Self { finest, chance, tallies, one_by_one: false }
    }

    /// On one thread, where each vertex moves before the next chooses. That suits the few and heavy
    /// vertices of the last levels, which would overshoot if they moved together.
    pub fn one_by_one(finest: Level<'a>, chance: f64) -> Self {
        Self { one_by_one: true, ..Self::new(finest, chance, 1) }
    }

    /// Says whether any vertex wanted to move.
    fn round(&mut self, moves: &mut Moves<'_>, seed: Seed, round: u32, goal: Goal<'_>) -> bool {
        let mut moved = false;
        for turn in (round * TURNS..(round + 1) * TURNS).map(|position| seed.turn(position)) {
            moved |= match self.one_by_one {
                true => moves.one_by_one(&mut self.tallies[0], turn, goal),
                false => moves.together(&mut self.tallies, turn, goal),
            };
        }
        moved
    }
}

impl Steps for Cpu<'_> {
    type Level = Coarse;
    type Labels = Vec<u32>;

    fn move_vertices(
        &mut self,
        level: At<'_, Self>,
        start: Option<Vec<u32>>,
        seed: Seed,
        tick: &dyn Fn() -> Result<()>,
    ) -> Result<Vec<u32>> {
        let has_start = start.is_some();
        let mut moves = Moves::new(level.map_or(self.finest, Coarse::level), self.chance, start);
        for round in 0..ROUNDS {
            let moved =
                self.round(&mut moves, seed, round, Goal::Move { waking: has_start || round > 0 });
            tick()?;
            if !moved {
                break;
            }
        }
        Ok(moves.labels)
    }

    fn refine(
        &mut self,
        level: At<'_, Self>,
        communities: &Vec<u32>,
        seed: Seed,
    ) -> Result<Vec<u32>> {
        let mut moves = Moves::new(level.map_or(self.finest, Coarse::level), self.chance, None);
        self.round(&mut moves, seed, 0, Goal::Refine(communities));
        Ok(moves.labels)
    }

    fn aggregate(
        &mut self,
        level: At<'_, Self>,
        parts: &Vec<u32>,
        communities: Option<&Vec<u32>>,
    ) -> Result<Aggregate<Self>> {
        let (parts, count) = renumbered(parts);
        let communities = communities.map(|communities| {
            let mut of_parts = vec![0; count];
            for (&part, community) in parts.iter().zip(renumbered(communities).0) {
                of_parts[part as usize] = community;
            }
            of_parts
        });
        let level =
            coarsen(&level.map_or(self.finest, Coarse::level), &parts, count, &mut self.tallies);
        Ok(Aggregate {
            arcs: level.arcs,
            level,
            is_coarser: count < parts.len(),
            parts,
            communities,
        })
    }

    fn project(&self, labels: &Vec<u32>, parts: &Vec<u32>) -> Result<Vec<u32>> {
        Ok(parts.iter().map(|&part| labels[part as usize]).collect())
    }

    fn level_to_host(&self, level: Coarse) -> Result<Coarse> {
        Ok(level)
    }

    fn labels_to_host(&self, labels: Vec<u32>) -> Result<Vec<u32>> {
        Ok(labels)
    }

    fn labels_to_device(&self, labels: Vec<u32>) -> Result<Vec<u32>> {
        Ok(labels)
    }
}
