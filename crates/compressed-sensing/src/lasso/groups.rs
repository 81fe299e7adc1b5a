//! The regulariser of regression: weighted groups, and a ridge.

use ptx_launch::ptx::{Emitter, Val};
use ptx_launch::{Buffer, Gpu, Params, Real, parameters};

use super::regulariser::{Entries, GpuRegulariser, Regulariser};
use crate::error::Result;

/// λ · Σ weight · ‖group‖₂ + ½ · ridge · ‖x‖². Groups of one give weighted L1 and the elastic net.
#[derive(Clone)]
pub(crate) struct Groups {
    /// Where each group starts among the members, and where the last ends.
    starts: Vec<u32>,
    members: Vec<u32>,
    weights: Vec<f64>,
    pub ridge: f64,
    /// The least value that an entry may have: 0 or −∞.
    floor: f64,
}

impl Groups {
    pub fn new(nonnegative: bool) -> Self {
        let floor = if nonnegative { 0.0 } else { f64::NEG_INFINITY };
        Self { starts: vec![0], members: Vec::new(), weights: Vec::new(), ridge: 0.0, floor }
    }

    /// The weight must be above 0. In the end, each position must be in one group.
    pub fn push(&mut self, members: &[usize], weight: f64) {
        self.members.extend(members.iter().map(|&member| member as u32));
        self.starts.push(self.members.len() as u32);
        self.weights.push(weight);
    }
}

fn length<T: Real>(entries: impl Iterator<Item = T>) -> T {
    entries.map(|entry| entry * entry).sum::<T>().sqrt()
}

impl Regulariser for Groups {
    type Uploaded<T: Real> = ([Buffer<u32>; 2], Buffer<T>, [T; 2]);
    type Argument<'a, T: Real> = GroupsOnGpu<'a, T>;

    fn blocks(&self, _: usize) -> usize {
        self.weights.len()
    }

    fn members(&self, block: usize) -> impl Iterator<Item = usize> + Clone {
        let places = self.starts[block] as usize..self.starts[block + 1] as usize;
        self.members[places].iter().map(|&member| member as usize)
    }

    fn value<T: Real>(&self, block: usize, entries: impl Iterator<Item = T>) -> T {
        length(entries) * T::of(self.weights[block])
    }

    fn dual_norm<T: Real>(&self, block: usize, correlations: impl Iterator<Item = T>) -> T {
        length(correlations.map(|value| value.max(T::of(self.floor)))) / T::of(self.weights[block])
    }

    fn shrinkage<T: Real>(
        &self,
        block: usize,
        entries: impl Iterator<Item = T>,
        threshold: T,
    ) -> T {
        let pull = self.dual_norm(block, entries);
        if pull > threshold { T::one() - threshold / pull } else { T::zero() }
    }

    fn shrink<T: Real>(&self, entry: T, factor: T) -> T {
        entry.max(T::of(self.floor)) * factor
    }

    fn ridge(&self) -> Option<f64> {
        Some(self.ridge)
    }

    fn upload<T: Real>(&self, gpu: &Gpu) -> Result<Self::Uploaded<T>> {
        let weights: Vec<T> = self.weights.iter().map(|&weight| T::of(weight)).collect();
        let lists = [gpu.upload(&self.starts)?, gpu.upload(&self.members)?];
        Ok((lists, gpu.upload(&weights)?, [self.ridge, self.floor].map(T::of)))
    }

    fn argument<T: Real>(uploaded: &Self::Uploaded<T>) -> GroupsOnGpu<'_, T> {
        let ([ref starts, ref members], ref weights, [ridge, floor]) = *uploaded;
        GroupsOnGpu { count: weights.len() as u32, starts, members, weights, ridge, floor }
    }
}

parameters! {
    pub(super) struct GroupsOnGpu<'a, T> {
        count: u32,
        starts: &'a Buffer<u32>,
        members: &'a Buffer<u32>,
        weights: &'a Buffer<T>,
        ridge: T,
        floor: T,
    }
}

impl<T: Real> GroupsOnGpu<'_, T> {
    fn length<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        entries: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        let squares = k.var(T::zero());
        Self::each_member(k, p, block, |i| {
            let entry = entries(i);
            squares.update(|squares| entry.mul_add(entry, squares));
        });
        squares.get().sqrt()
    }
}

impl<T: Real> GpuRegulariser<T> for GroupsOnGpu<'_, T> {
    const PROPOSE: &'static str = "groups_propose";
    const ADVANCE: &'static str = "groups_advance";

    fn blocks<'k>(p: Params<'k, Self>, _: Val<'k, u32>) -> Val<'k, u32> {
        p.count
    }

    fn first_member<'k>(p: Params<'k, Self>, block: Val<'k, u32>) -> Val<'k, u32> {
        p.members.load(p.starts.load(block))
    }

    fn each_member<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        body: impl FnOnce(Val<'k, u32>),
    ) {
        let (start, end) = (p.starts.load(block), p.starts.load(block + 1));
        k.range(start, end, 1, |place| body(p.members.load(place)));
    }

    fn value<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        entries: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        Self::length(k, p, block, entries) * p.weights.load(block)
    }

    fn dual_norm<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        correlations: impl Entries<'k, T>,
    ) -> Val<'k, T> {
        Self::length(k, p, block, |i| correlations(i).max(p.floor)) / p.weights.load(block)
    }

    fn shrinkage<'k>(
        k: &'k Emitter,
        p: Params<'k, Self>,
        block: Val<'k, u32>,
        entries: impl Entries<'k, T>,
        threshold: Val<'k, T>,
    ) -> Val<'k, T> {
        let pull = Self::dual_norm(k, p, block, entries);
        pull.gt(threshold).select(k.constant(T::one()) - threshold / pull, T::zero())
    }

    fn shrink<'k>(p: Params<'k, Self>, entry: Val<'k, T>, factor: Val<'k, T>) -> Val<'k, T> {
        entry.max(p.floor) * factor
    }

    fn ridge<'k>(p: Params<'k, Self>) -> Option<Val<'k, T>> {
        Some(p.ridge)
    }
}
