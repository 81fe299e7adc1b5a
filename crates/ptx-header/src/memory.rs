//! Typed pointers to global and shared memory: loads, stores, vectors and atomics.

use std::marker::PhantomData;

use crate::target::isa;
use crate::{Emitter, Float, Integer, IntoVal, IsaVersion, Number, Val};

const SCOPED_ACCESSES: IsaVersion = isa(6, 0);
const CACHE_HINTS: IsaVersion = isa(7, 4);

/// Marks a [`Ptr`] to memory that the kernel may write.
#[derive(Clone, Copy, Debug)]
pub struct Writable;

/// Marks a [`Ptr`] to memory that nothing writes during the launch.
#[derive(Clone, Copy, Debug)]
pub struct ReadOnly;

/// A position in an array, counted in elements: a constant, or a 32- or 64-bit [`Val`].
#[derive(Clone, Copy, Debug)]
pub struct Index<'k>(Position<'k>);

#[derive(Clone, Copy, Debug)]
enum Position<'k> {
    Fixed(u32),
    Narrow(Val<'k, u32>),
    Wide(Val<'k, u64>),
}

impl From<u32> for Index<'_> {
    fn from(index: u32) -> Self {
        Self(Position::Fixed(index))
    }
}

impl<'k> From<Val<'k, u32>> for Index<'k> {
    fn from(index: Val<'k, u32>) -> Self {
        Self(Position::Narrow(index))
    }
}

impl<'k> From<Val<'k, u64>> for Index<'k> {
    fn from(index: Val<'k, u64>) -> Self {
        Self(Position::Wide(index))
    }
}

/// A pointer to an array of `T` in global or shared memory. Addresses have 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Ptr<'k, T, Access = Writable> {
    base: Val<'k, u64>,
    offset: u64,
    space: &'static str,
    /// Modifiers of a plain load.
    cache: &'static str,
    ty: PhantomData<(T, Access)>,
}

impl Emitter {
    /// Declares the next parameter as a pointer to global memory.
    #[inline(never)]
    pub fn pointer_param<T: Number>(&self, name: &str) -> Ptr<'_, T> {
        let generic = self.param::<u64>(name);
        Ptr::new(self.compute(format_args!("cvta.to.global.u64"), &[&generic]), "global")
    }

    /// Declares an array of `len` elements that each block shares, aligned for vector access.
    #[inline(never)]
    pub fn shared<T: Number>(&self, len: u32) -> Ptr<'_, T> {
        let index = self.draft.borrow().shared.len();
        self.draft.borrow_mut().shared.push(len.saturating_mul(size_of::<T>() as u32));
        Ptr::new(self.compute(format_args!("mov.u64"), &[&format_args!("shared{index}")]), "shared")
    }
}

impl<'k, T: Number, Access: Copy> Ptr<'k, T, Access> {
    /// The elements in one 16-byte vector access.
    pub const VECTOR: u32 = 16 / size_of::<T>() as u32;

    fn with_cache<Other>(self, cache: &'static str) -> Ptr<'k, T, Other> {
        let Self { base, offset, space, .. } = self;
        Ptr { base, offset, space, cache, ty: PhantomData }
    }

    /// The array that starts at `index`.
    #[inline(never)]
    pub fn at(mut self, index: impl Into<Index<'k>>) -> Self {
        let size = size_of::<T>() as u64;
        match index.into().0 {
            Position::Fixed(i) => self.offset += u64::from(i) * size,
            Position::Narrow(i) => {
                self.base = i.k.compute(format_args!("mad.wide.u32"), &[&i, &size, &self.base])
            }
            Position::Wide(i) => self.base = i.mul_add(size, self.base),
        }
        self
    }

    #[inline(never)]
    fn address(self, index: impl Into<Index<'k>>) -> String {
        let Self { base, offset, .. } = self.at(index);
        match i32::try_from(offset) {
            Ok(0) => format!("[{base}]"),
            Ok(_) => format!("[{base}+{offset}]"),
            Err(_) => format!("[{}]", base + offset),
        }
    }

    /// The element at `index`.
    #[inline(never)]
    pub fn load(self, index: impl Into<Index<'k>>) -> Val<'k, T> {
        let opcode = format_args!("ld.{}{}.{}", self.space, self.cache, T::RAW);
        self.base.k.compute(opcode, &[&self.address(index)])
    }

    /// The element at `index` where `condition` holds. Elsewhere, `otherwise`, with no access.
    #[inline(never)]
    pub fn load_if(
        self,
        condition: Val<'k, bool>,
        index: impl Into<Index<'k>>,
        otherwise: impl IntoVal<'k, T>,
    ) -> Val<'k, T> {
        let Self { space, cache, .. } = self;
        let (address, result) = (self.address(index), condition.k.var(otherwise).0);
        condition
            .k
            .line(format_args!("@{condition} ld.{space}{cache}.{} {result}, {address}", T::RAW));
        result
    }

    /// The [`VECTOR`](Self::VECTOR) elements from `index`, which must lie on a 16-byte boundary.
    #[inline(never)]
    pub fn load_vector(self, index: impl Into<Index<'k>>) -> Vec<Val<'k, T>> {
        let Self { base, space, cache, .. } = self;
        let address = self.address(index);
        let values: Vec<_> = (0..Self::VECTOR).map(|_| base.k.register()).collect();
        base.k.line(format_args!(
            "ld.{space}{cache}.v{}.{} {}, {address}",
            Self::VECTOR,
            T::RAW,
            list(&values)
        ));
        values
    }
}

fn list<T: Number>(values: &[Val<'_, T>]) -> String {
    let names: Vec<_> = values.iter().map(Val::to_string).collect();
    format!("{{{}}}", names.join(", "))
}

impl<'k, T: Number> Ptr<'k, T, ReadOnly> {
    /// Loads bypass the L1 cache, leaving it to data that is read more than once.
    pub fn streaming(self) -> Self {
        self.base.k.require(CACHE_HINTS);
        self.with_cache(".nc.L1::no_allocate")
    }

    /// Loads stay coherent, so that a caller may also pass this array as an output.
    pub fn may_alias(self) -> Self {
        self.with_cache("")
    }
}

impl<'k, T: Number> Ptr<'k, T> {
    fn new(base: Val<'k, u64>, space: &'static str) -> Self {
        Self { base, offset: 0, space, cache: "", ty: PhantomData }
    }

    /// Promises that nothing writes this memory during the launch. Global loads then use the
    /// non-coherent cache.
    pub fn read_only(self) -> Ptr<'k, T, ReadOnly> {
        self.with_cache(if self.space == "global" { ".nc" } else { "" })
    }

    /// Writes the element at `index`.
    pub fn store(self, index: impl Into<Index<'k>>, value: impl IntoVal<'k, T>) {
        self.store_with("", index, value);
    }

    #[inline(never)]
    fn store_with(self, order: &str, index: impl Into<Index<'k>>, value: impl IntoVal<'k, T>) {
        let k = self.base.k;
        let (address, value) = (self.address(index), value.into_val(k));
        k.line(format_args!("st{order}.{}.{} {address}, {value}", self.space, T::RAW));
    }

    /// Writes a vector, as [`load_vector`](Self::load_vector) gives one.
    ///
    /// # Panics
    /// Unless there are [`VECTOR`](Self::VECTOR) values.
    #[inline(never)]
    pub fn store_vector(self, index: impl Into<Index<'k>>, values: &[Val<'k, T>]) {
        assert_eq!(values.len(), Self::VECTOR as usize, "the values must fill one vector");
        let opcode = format_args!("st.{}.v{}.{}", self.space, Self::VECTOR, T::RAW);
        self.base.k.line(format_args!("{opcode} {}, {}", self.address(index), list(values)));
    }

    fn relaxed(self) -> &'static str {
        self.base.k.require(SCOPED_ACCESSES);
        if self.space == "global" { ".relaxed.gpu" } else { ".relaxed.cta" }
    }

    /// A load that may race with relaxed stores and atomics.
    #[inline(never)]
    pub fn load_relaxed(self, index: impl Into<Index<'k>>) -> Val<'k, T> {
        let opcode = format_args!("ld{}.{}.{}", self.relaxed(), self.space, T::RAW);
        self.base.k.compute(opcode, &[&self.address(index)])
    }

    /// A store that may race with relaxed accesses and atomics.
    pub fn store_relaxed(self, index: impl Into<Index<'k>>, value: impl IntoVal<'k, T>) {
        self.store_with(self.relaxed(), index, value);
    }

    #[inline(never)]
    fn atomic(
        self,
        operation: &str,
        ty: &str,
        index: impl Into<Index<'k>>,
        value: impl IntoVal<'k, T>,
    ) -> Val<'k, T> {
        let k = self.base.k;
        let opcode = format_args!("atom.{}.{operation}.{ty}", self.space);
        k.compute(opcode, &[&self.address(index), &value.into_val(k)])
    }

    /// Adds atomically, and gives the value before. A float sum then depends on the order.
    pub fn atomic_add(self, index: impl Into<Index<'k>>, value: impl IntoVal<'k, T>) -> Val<'k, T> {
        self.atomic("add", T::TYPE, index, value)
    }
}

impl<'k, T: Integer> Ptr<'k, T> {
    /// Sets bits atomically, and gives the value before.
    pub fn atomic_or(self, index: impl Into<Index<'k>>, value: impl IntoVal<'k, T>) -> Val<'k, T> {
        self.atomic("or", T::RAW, index, value)
    }

    /// Writes `new` if the element equals `expected`, atomically, and gives the value before.
    pub fn compare_and_swap(
        self,
        index: impl Into<Index<'k>>,
        expected: impl IntoVal<'k, T>,
        new: impl IntoVal<'k, T>,
    ) -> Val<'k, T> {
        let k = self.base.k;
        let opcode = format_args!("atom.{}.cas.{}", self.space, T::RAW);
        k.compute(opcode, &[&self.address(index), &expected.into_val(k), &new.into_val(k)])
    }
}

impl<'k, T: Float> Ptr<'k, T> {
    /// Lowers the element to `value` atomically. Neither may be NaN.
    #[inline(never)]
    pub fn atomic_min(self, index: impl Into<Index<'k>>, value: Val<'k, T>) {
        // PTX has no float minimum. Positive floats order like signed integers, and negative
        // ones in reverse like unsigned integers.
        let (k, cell, bits) = (value.k, self.at(index), 8 * size_of::<T>() as u32);
        let negative = (value.to_bits() >> (bits - 1)).cast::<u32>().ne(0);
        let (address, space) = (cell.address(0), self.space);
        k.line(format_args!("@!{negative} red.{space}.min.s{bits} {address}, {}", value.to_bits()));
        k.line(format_args!("@{negative} red.{space}.max.u{bits} {address}, {}", value.to_bits()));
    }
}
