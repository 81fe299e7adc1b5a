//! The best few of many candidates, as a working set chooses its newcomers.
//!
//! Whenever twice as many as are wanted have gathered, the worse half goes and sets a bar. Most
//! candidates then cost one comparison.

pub(crate) struct Shortlist {
    /// Each score, with its index.
    entries: Vec<(f64, usize)>,
    room: usize,
    bar: f64,
}

impl Shortlist {
    pub fn new(room: usize) -> Self {
        Self { entries: Vec::new(), room, bar: f64::NEG_INFINITY }
    }

    /// Indices must ascend. Ties go to the lowest.
    #[inline]
    pub fn offer(&mut self, score: f64, index: usize) {
        if score > self.bar {
            self.entries.push((score, index));
            if self.entries.len() > 2 * self.room {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        if self.entries.len() > self.room {
            let best_first =
                |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            self.bar = self.entries.select_nth_unstable_by(self.room, best_first).1.0;
            self.entries.truncate(self.room);
        }
    }

    /// The indices that are chosen, in no order, and the best score that is not.
    pub fn finish(mut self) -> (Vec<usize>, f64) {
        self.trim();
        (self.entries.iter().map(|entry| entry.1).collect(), self.bar)
    }
}

#[cfg(test)]
mod tests {
    use super::Shortlist;

    #[test]
    fn it_chooses_what_a_stable_sort_would() {
        let tied: Vec<f64> = (0..500).map(|i| f64::from(i * 7919 % 41) - 20.0).collect();
        for scores in [tied, (0..500).map(f64::from).collect()] {
            let mut sorted: Vec<usize> = (0..scores.len()).collect();
            sorted.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            for room in [0, 1, 30, 499, 500, 600] {
                let mut shortlist = Shortlist::new(room);
                scores.iter().zip(0..).for_each(|(&score, index)| shortlist.offer(score, index));
                let (mut chosen, best_left_out) = shortlist.finish();
                let mut expected = sorted[..room.min(scores.len())].to_vec();
                chosen.sort_unstable();
                expected.sort_unstable();
                assert_eq!(chosen, expected);
                assert_eq!(
                    best_left_out,
                    sorted.get(room).map_or(f64::NEG_INFINITY, |&i| scores[i])
                );
            }
        }
    }
}
