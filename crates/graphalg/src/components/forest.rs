//! Union-finds in which each vertex points to a lower one of its component, or to itself.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Consecutive vertices that one thread has to itself, so that a link needs no locked instruction.
/// Those that it links point only to each other.
pub(super) struct Grove<'f> {
    pub first: u32,
    pub parents: &'f mut [u32],
}

impl Grove<'_> {
    /// Halves the path on the way.
    #[inline]
    fn root(&mut self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.parents[(vertex - self.first) as usize];
            let grandparent = self.parents[(parent - self.first) as usize];
            if parent == grandparent {
                return parent;
            }
            self.parents[(vertex - self.first) as usize] = grandparent;
            vertex = grandparent;
        }
    }

    /// Gives the next vertex a parent, and links it to those of its sorted neighbours that are lower
    /// and within the grove. Says whether all the lower ones were within it.
    #[inline]
    pub fn add(&mut self, vertex: u32, neighbours: &[u32]) -> bool {
        let (mut own, mut all) = (vertex, true);
        for &next in neighbours.iter().take_while(|&&next| next < vertex) {
            if next < self.first {
                all = false;
            } else if own == vertex {
                own = self.root(next);
            } else if self.parents[(next - self.first) as usize] != own {
                let other = self.root(next);
                self.parents[(own.max(other) - self.first) as usize] = own.min(other);
                own = own.min(other);
            }
        }
        self.parents[(vertex - self.first) as usize] = own;
        all
    }

    /// Links a root to those of its neighbours that are lower, within the grove and `usable`.
    /// Says whether all were.
    #[inline]
    pub fn link(&mut self, vertex: u32, neighbours: &[u32], usable: impl Fn(u32) -> bool) -> bool {
        let (mut own, mut all) = (vertex, true);
        for &next in neighbours {
            if (self.first..vertex).contains(&next) && usable(next) {
                let other = self.root(next);
                if other != own {
                    self.parents[(own.max(other) - self.first) as usize] = own.min(other);
                    own = own.min(other);
                }
            } else {
                all = false;
            }
        }
        all
    }
}

/// All the vertices, shared among threads.
pub(super) struct Forest(Vec<AtomicU32>);

impl Forest {
    pub fn new(parents: Vec<u32>) -> Self {
        Self(parents.into_iter().map(AtomicU32::new).collect())
    }

    #[inline]
    pub fn parent(&self, vertex: u32) -> u32 {
        self.0[vertex as usize].load(Relaxed)
    }

    /// Halves the path on the way. Any ancestor is a valid parent, so racing stores do no harm.
    #[inline]
    pub fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.0[vertex as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    #[inline]
    pub fn link(&self, vertex: u32, neighbours: &[u32]) {
        let mut own = vertex;
        for mut other in neighbours.iter().copied() {
            loop {
                (own, other) = (self.root(own), self.root(other));
                (own, other) = (own.min(other), own.max(other));
                let higher = &self.0[other as usize];
                if own == other || higher.compare_exchange(other, own, Relaxed, Relaxed).is_ok() {
                    break;
                }
            }
        }
    }

    /// A parent is lower than its child, so one rising pass finds every root.
    pub fn into_roots(self) -> Vec<u32> {
        let mut roots: Vec<u32> = self.0.into_iter().map(AtomicU32::into_inner).collect();
        for vertex in 0..roots.len() {
            roots[vertex] = roots[roots[vertex] as usize];
        }
        roots
    }
}
