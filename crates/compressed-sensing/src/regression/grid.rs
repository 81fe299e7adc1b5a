//! The alphas that cross-validation tries.

use crate::error::{Result, ensure};

const MOST_ALPHAS: usize = 1_000_000;
/// Every alpha of a path on which none matters, as in scikit-learn.
const IDLE_ALPHA: f64 = 1e-15;

#[derive(Clone, Debug)]
pub(super) struct Grid {
    pub count: usize,
    /// The last alpha over the first.
    pub span: f64,
    /// It takes the place of those two.
    pub list: Option<Vec<f64>>,
}

pub(super) fn check_alpha(alpha: f64) -> Result<()> {
    let complaint = format_args!("alpha is {alpha}, but must be finite and 0 or more");
    ensure(alpha >= 0.0 && alpha.is_finite(), complaint)
}

impl Grid {
    pub const DEFAULT: Self = Self { count: 100, span: 1e-3, list: None };

    pub fn len(&self) -> usize {
        self.list.as_ref().map_or(self.count, Vec::len)
    }

    pub fn has_zero(&self) -> bool {
        self.list.as_ref().is_some_and(|list| list.contains(&0.0))
    }

    pub fn check(&self, l1_ratio: f64) -> Result<()> {
        let (len, span) = (self.len(), self.span);
        let complaint = format_args!("there are {len} alphas, but must be 1 to {MOST_ALPHAS}");
        ensure((1..=MOST_ALPHAS).contains(&len), complaint)?;
        if let Some(list) = &self.list {
            return list.iter().copied().try_for_each(check_alpha);
        }
        let complaint =
            format_args!("the alphas' span is {span}, but must be above 0 and at most 1");
        ensure(span > 0.0 && span <= 1.0, complaint)?;
        let complaint = "cross-validation needs an L1 ratio above 0, since otherwise no alpha leaves every feature out";
        ensure(l1_ratio > 0.0, complaint)
    }

    /// Greatest first. `alpha_max` finds the least that leaves every penalised feature out.
    pub fn alphas(&self, alpha_max: impl FnOnce() -> Result<f64>) -> Result<Vec<f64>> {
        let Self { count, span, ref list } = *self;
        if let Some(mut list) = list.clone() {
            list.sort_unstable_by(|a, b| b.total_cmp(a));
            return Ok(list);
        }
        let first = alpha_max()?;
        if first == 0.0 {
            return Ok(vec![IDLE_ALPHA; count]);
        }
        let complaint = "alpha would be out of range: rescale the features or the target";
        ensure(first.is_finite() && (first * span).is_normal(), complaint)?;
        Ok((0..count).map(|i| first * span.powf(i as f64 / (count - 1).max(1) as f64)).collect())
    }
}
