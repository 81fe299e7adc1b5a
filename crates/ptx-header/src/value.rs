//! Typed values and their operators. Each operation appends one instruction.

use std::fmt;
use std::marker::PhantomData;
use std::ops;

use crate::emitter::REGISTER_CLASSES;
use crate::scalar::{is_float, sealed::Spelling, write_literal};
use crate::{Bits, Emitter, Float, Integer, Number, Scalar};

#[derive(Clone, Copy, Debug)]
enum Source {
    Register(u32),
    Immediate(u64),
}

/// A value that each thread of a kernel holds. It never changes; a [`Var`](crate::Var) does.
///
/// Integers are unsigned and wrap. Comparisons with NaN are false, except [`ne`](Self::ne).
#[derive(Clone, Copy, Debug)]
pub struct Val<'k, T> {
    pub(crate) k: &'k Emitter,
    source: Source,
    ty: PhantomData<T>,
}

mod sealed {
    pub trait Operand {}
    impl<T: super::Scalar> Operand for super::Val<'_, T> {}
    impl<T: super::Scalar> Operand for T {}
}

/// A [`Val`], or a Rust constant of its type.
pub trait IntoVal<'k, T>: Copy + sealed::Operand {
    /// The value, as an operand of `k`'s kernel.
    fn into_val(self, k: &'k Emitter) -> Val<'k, T>;
}

impl<'k, T: Scalar> IntoVal<'k, T> for Val<'k, T> {
    fn into_val(self, _: &'k Emitter) -> Self {
        self
    }
}

impl<'k, T: Scalar> IntoVal<'k, T> for T {
    fn into_val(self, k: &'k Emitter) -> Val<'k, T> {
        k.constant(self)
    }
}

impl<T: Scalar> fmt::Display for Val<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Source::Register(index) => write!(f, "{}{index}", REGISTER_CLASSES[T::CLASS].1),
            Source::Immediate(bits) => write_literal::<T>(bits, f),
        }
    }
}

impl<'k, T: Scalar> Val<'k, T> {
    pub(crate) fn in_register(k: &'k Emitter, index: u32) -> Self {
        Self { k, source: Source::Register(index), ty: PhantomData }
    }

    pub(crate) fn immediate(k: &'k Emitter, bits: u64) -> Self {
        Self { k, source: Source::Immediate(bits), ty: PhantomData }
    }

    pub(crate) fn as_constant(self) -> Option<u64> {
        match self.source {
            Source::Immediate(bits) => Some(bits),
            Source::Register(_) => None,
        }
    }

    /// The same bits as another type of the same width. Registers are untyped, so this is free.
    pub(crate) fn reinterpret<U: Scalar>(self) -> Val<'k, U> {
        Val { k: self.k, source: self.source, ty: PhantomData }
    }

    #[inline(never)]
    fn unary<R: Scalar>(self, opcode: &str, ty: &str) -> Val<'k, R> {
        self.k.compute(format_args!("{opcode}.{ty}"), &[&self])
    }

    #[inline(never)]
    fn binary<R: Scalar>(self, opcode: &str, ty: &str, other: impl IntoVal<'k, T>) -> Val<'k, R> {
        self.k.compute(format_args!("{opcode}.{ty}"), &[&self, &other.into_val(self.k)])
    }
}

impl<'k> Val<'k, bool> {
    /// `yes` where this holds, else `no`.
    #[inline(never)]
    pub fn select<T: Number>(
        self,
        yes: impl IntoVal<'k, T>,
        no: impl IntoVal<'k, T>,
    ) -> Val<'k, T> {
        let (yes, no) = (yes.into_val(self.k), no.into_val(self.k));
        self.k.compute(format_args!("selp.{}", T::RAW), &[&yes, &no, &self])
    }
}

impl<'k, T: Number> Val<'k, T> {
    #[inline(never)]
    fn arithmetic(self, opcode: &str, other: impl IntoVal<'k, T>) -> Self {
        self.binary(&format!("{opcode}{}", T::ROUND), T::TYPE, other)
    }

    /// `self == other`.
    pub fn eq(self, other: impl IntoVal<'k, T>) -> Val<'k, bool> {
        self.binary("setp.eq", T::TYPE, other)
    }

    /// `self != other`, which holds for NaN.
    pub fn ne(self, other: impl IntoVal<'k, T>) -> Val<'k, bool> {
        self.binary(if is_float::<T>() { "setp.neu" } else { "setp.ne" }, T::TYPE, other)
    }

    /// `self < other`.
    pub fn lt(self, other: impl IntoVal<'k, T>) -> Val<'k, bool> {
        self.binary("setp.lt", T::TYPE, other)
    }

    /// `self <= other`.
    pub fn le(self, other: impl IntoVal<'k, T>) -> Val<'k, bool> {
        self.binary("setp.le", T::TYPE, other)
    }

    /// `self > other`.
    pub fn gt(self, other: impl IntoVal<'k, T>) -> Val<'k, bool> {
        self.binary("setp.gt", T::TYPE, other)
    }

    /// `self >= other`.
    pub fn ge(self, other: impl IntoVal<'k, T>) -> Val<'k, bool> {
        self.binary("setp.ge", T::TYPE, other)
    }

    /// The smaller value. A number wins over NaN.
    pub fn min(self, other: impl IntoVal<'k, T>) -> Self {
        self.binary("min", T::TYPE, other)
    }

    /// The larger value. A number wins over NaN.
    pub fn max(self, other: impl IntoVal<'k, T>) -> Self {
        self.binary("max", T::TYPE, other)
    }

    /// `self * factor + addend`, rounded once.
    #[inline(never)]
    pub fn mul_add(self, factor: impl IntoVal<'k, T>, addend: impl IntoVal<'k, T>) -> Self {
        let opcode = if is_float::<T>() { "fma.rn" } else { "mad.lo" };
        let (factor, addend) = (factor.into_val(self.k), addend.into_val(self.k));
        self.k.compute(format_args!("{opcode}.{}", T::TYPE), &[&self, &factor, &addend])
    }

    /// Converts as Rust's `as` does, except that NaN need not become 0.
    #[inline(never)]
    pub fn cast<U: Number>(self) -> Val<'k, U> {
        let rounding = match (is_float::<T>(), is_float::<U>()) {
            _ if T::TYPE == U::TYPE => return self.reinterpret(),
            (true, false) => ".rzi",
            (true, true) if size_of::<U>() > size_of::<T>() => "",
            _ => U::ROUND,
        };
        self.unary(&format!("cvt{rounding}.{}", U::TYPE), T::TYPE)
    }
}

impl<'k, T: Float> Val<'k, T> {
    /// The magnitude.
    pub fn abs(self) -> Self {
        self.unary("abs", T::TYPE)
    }

    /// The correctly rounded square root.
    pub fn sqrt(self) -> Self {
        self.unary("sqrt.rn", T::TYPE)
    }

    /// This magnitude with the sign of `sign`.
    pub fn copysign(self, sign: Self) -> Self {
        sign.binary("copysign", T::TYPE, self)
    }

    /// The float with this IEEE bit pattern.
    pub fn from_bits(bits: Val<'k, T::Bits>) -> Self {
        bits.reinterpret()
    }

    /// The IEEE bit pattern.
    pub fn to_bits(self) -> Val<'k, T::Bits> {
        self.reinterpret()
    }
}

impl<'k> Val<'k, u32> {
    /// The number of set bits.
    pub fn count_ones(self) -> Self {
        self.unary("popc", u32::RAW)
    }

    /// The position of the lowest set bit, or 32 for zero.
    pub fn trailing_zeros(self) -> Self {
        self.unary::<u32>("brev", u32::RAW).unary("clz", u32::RAW)
    }

    /// The full 64-bit product.
    pub fn mul_wide(self, other: impl IntoVal<'k, u32>) -> Val<'k, u64> {
        self.binary("mul.wide", u32::TYPE, other)
    }
}

impl<'k> Val<'k, u64> {
    /// The value with these low and high halves.
    pub fn from_halves(low: Val<'k, u32>, high: Val<'k, u32>) -> Self {
        low.k.compute(format_args!("mov.b64"), &[&format_args!("{{{low}, {high}}}")])
    }

    /// The low and the high half.
    pub fn halves(self) -> [Val<'k, u32>; 2] {
        let [low, high] = [self.k.register(), self.k.register()];
        self.k.line(format_args!("mov.b64 {{{low}, {high}}}, {self}"));
        [low, high]
    }
}

/// ptxas leaves an unsigned division by a power of two as a division, so we shift instead.
fn power_of_two<T: Number>(divisor: Val<'_, T>) -> Option<u64> {
    divisor.as_constant().filter(|bits| !is_float::<T>() && bits.is_power_of_two())
}

#[inline(never)]
fn shift<'k, T: Number>(
    value: Val<'k, T>,
    opcode: &str,
    ty: &str,
    by: impl IntoVal<'k, u32>,
) -> Val<'k, T> {
    value.k.compute(format_args!("{opcode}.{ty}"), &[&value, &by.into_val(value.k)])
}

#[inline(never)]
fn divide<'k, T: Number>(a: Val<'k, T>, b: Val<'k, T>) -> Val<'k, T> {
    match power_of_two(b) {
        Some(power) => shift(a, "shr", T::TYPE, power.ilog2()),
        None => a.arithmetic("div", b),
    }
}

#[inline(never)]
fn remainder<'k, T: Integer>(a: Val<'k, T>, b: Val<'k, T>) -> Val<'k, T> {
    match power_of_two(b) {
        Some(power) => a & Val::immediate(a.k, power - 1),
        None => a.arithmetic("rem", b),
    }
}

macro_rules! operator {
    ($op:ident::$method:ident($family:ident, $right:ty), |$a:ident, $b:ident| $body:expr) => {
        impl<'k, T: $family, R: IntoVal<'k, $right>> ops::$op<R> for Val<'k, T> {
            type Output = Self;
            fn $method(self, other: R) -> Self {
                let ($a, $b) = (self, other.into_val(self.k));
                $body
            }
        }
    };
}

operator!(Add::add(Number, T), |a, b| a.arithmetic("add", b));
operator!(Sub::sub(Number, T), |a, b| a.arithmetic("sub", b));
operator!(Mul::mul(Number, T), |a, b| a
    .arithmetic(if is_float::<T>() { "mul" } else { "mul.lo" }, b));
operator!(Div::div(Number, T), |a, b| divide(a, b));
operator!(Rem::rem(Integer, T), |a, b| remainder(a, b));
operator!(BitAnd::bitand(Bits, T), |a, b| a.binary("and", T::RAW, b));
operator!(BitOr::bitor(Bits, T), |a, b| a.binary("or", T::RAW, b));
operator!(BitXor::bitxor(Bits, T), |a, b| a.binary("xor", T::RAW, b));
operator!(Shl::shl(Integer, u32), |a, b| shift(a, "shl", T::RAW, b));
operator!(Shr::shr(Integer, u32), |a, b| shift(a, "shr", T::TYPE, b));

impl<T: Bits> ops::Not for Val<'_, T> {
    type Output = Self;
    fn not(self) -> Self {
        self.unary("not", T::RAW)
    }
}

impl<T: Float> ops::Neg for Val<'_, T> {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary("neg", T::TYPE)
    }
}
