//! Runs expressions of `a`, `b` and `c` on every combination of edge values.

use std::any::type_name;

use crate::Suite;

/// A type that C and Rust both have, under the same name.
pub trait Scalar: Copy + 'static {
    /// Its letter in an inline PTX constraint.
    const CONSTRAINT: char;
    fn edge_values() -> Vec<Self>;
    fn bits(self) -> u64;
    /// The bits, with every NaN alike: PTX does not define their payloads.
    fn canonical(bits: u64) -> u64 {
        bits
    }
}

macro_rules! integer {
    ($t:ty, $unsigned:ty, $constraint:literal) => {
        impl Scalar for $t {
            const CONSTRAINT: char = $constraint;
            fn edge_values() -> Vec<Self> {
                let top = 1 << (<$t>::BITS - 1);
                let values: [u64; 17] = [
                    0,
                    1,
                    2,
                    7,
                    31,
                    32,
                    33,
                    63,
                    64,
                    65,
                    (1 << 24) + 1,
                    0xFFFF_FFFF,
                    0x1234_5679_9ABC_DEF1,
                    top - 1,
                    top,
                    !6,
                    !0,
                ];
                values.map(|value| value as $t).to_vec()
            }
            fn bits(self) -> u64 {
                self as $unsigned as u64
            }
        }
    };
}

macro_rules! float {
    ($t:ident, $constraint:literal) => {
        impl Scalar for $t {
            const CONSTRAINT: char = $constraint;
            fn edge_values() -> Vec<Self> {
                let magnitudes = [
                    0.0,
                    $t::from_bits(1),
                    $t::MIN_POSITIVE,
                    0.1,
                    1.0,
                    1.0 + $t::EPSILON,
                    2.5,
                    3.5,
                    3e9,
                    1e19,
                    $t::MAX,
                    $t::INFINITY,
                ];
                [&magnitudes[..], &magnitudes.map(|value| -value), &[$t::NAN]].concat()
            }
            fn bits(self) -> u64 {
                self.to_bits().into()
            }
            fn canonical(bits: u64) -> u64 {
                if $t::from_bits(bits as _).is_nan() { $t::NAN.bits() } else { bits }
            }
        }
    };
}

integer!(u32, u32, 'r');
integer!(i32, u32, 'r');
integer!(u64, u64, 'l');
integer!(i64, u64, 'l');
float!(f32, 'f');
float!(f64, 'd');

pub struct Case {
    /// Declares the three inputs, and sets `r`.
    statements: String,
    output_type: &'static str,
    inputs: Vec<[u64; 3]>,
    expected: Vec<u64>,
    canonical: fn(u64) -> u64,
}

fn case<A: Scalar, R: Scalar>(statement: String, oracle: impl Fn(A, A, A) -> Option<R>) -> Case {
    let (edges, ty) = (A::edge_values(), type_name::<A>());
    let triples = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| (a, b)))
        .flat_map(|(a, b)| edges.iter().map(move |&c| (a, b, c)));
    let (inputs, expected) = triples
        .filter_map(|(a, b, c)| Some(([a, b, c].map(A::bits), oracle(a, b, c)?.bits())))
        .unzip();
    let statements =
        format!("{ty} a = *({ty}*)in, b = *({ty}*)(in + 1), c = *({ty}*)(in + 2); {statement}");
    Case { statements, output_type: type_name::<R>(), inputs, expected, canonical: R::canonical }
}

/// A C expression.
pub fn c<A: Scalar, R: Scalar>(expression: &str, oracle: impl Fn(A, A, A) -> R) -> Case {
    c_where_defined(expression, |a, b, c| Some(oracle(a, b, c)))
}

/// A C expression that is undefined where the oracle gives `None`.
pub fn c_where_defined<A: Scalar, R: Scalar>(
    expression: &str,
    oracle: impl Fn(A, A, A) -> Option<R>,
) -> Case {
    case(format!("r = {expression};"), oracle)
}

/// Inline PTX, in which `%0` is the result and `%1` to `%3` are the inputs. It has the scratch
/// registers `p`, `q`, `lo` and `hi`.
pub fn ptx<A: Scalar, R: Scalar>(instructions: &str, oracle: impl Fn(A, A, A) -> R) -> Case {
    let (text, r, a) = (
        format!("{{ .reg .pred p, q; .reg .b32 lo, hi; {instructions}; }}"),
        R::CONSTRAINT,
        A::CONSTRAINT,
    );
    case(format!(r#"asm("{text}" : "={r}"(r) : "{a}"(a), "{a}"(b), "{a}"(c));"#), |a, b, c| {
        Some(oracle(a, b, c))
    })
}

/// Every `setp` of a type, against Rust's comparisons.
pub fn comparisons<A: Scalar + PartialOrd>(ty: &str, not_equal: &str) -> Vec<Case> {
    type Test<A> = fn(&A, &A) -> bool;
    let tests: [(&str, &str, Test<A>); 6] = [
        ("==", "eq", A::eq),
        ("!=", not_equal, A::ne),
        ("<", "lt", A::lt),
        ("<=", "le", A::le),
        (">", "gt", A::gt),
        (">=", "ge", A::ge),
    ];
    let cases = tests.map(|(operator, name, test)| {
        let oracle = move |a: A, b: A, _| u32::from(test(&a, &b));
        [
            c(&format!("a {operator} b"), oracle),
            ptx(&format!("setp.{name}.{ty} p, %1, %2; selp.b32 %0, 1, 0, p"), oracle),
        ]
    });
    cases.into_iter().flatten().collect()
}

pub fn check(suite: &mut Suite, cases: &[Case]) {
    let kernels = cases.iter().enumerate().map(|(index, Case { statements, output_type, .. })| {
        format!(
            "KERNEL case{index}(u64* in, u64* out, u32 count) {{
                u32 i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i >= count) return;
                in += 3 * i; {output_type} r; {statements}
                *({output_type}*)(out + i) = r;
            }}\n"
        )
    });
    let program = suite.compile(&kernels.collect::<String>());
    for (index, Case { statements, inputs, expected, canonical, .. }) in cases.iter().enumerate() {
        let (count, shape) = (inputs.len(), [[inputs.len().div_ceil(96) as u32, 1, 1], [96, 1, 1]]);
        let found = program.run(
            &format!("case{index}"),
            shape,
            inputs.as_flattened(),
            count,
            &[count as u64],
        );
        for ((found, &expected), input) in found.into_iter().zip(expected).zip(inputs) {
            assert!(
                canonical(found) == canonical(expected),
                "{statements}\non {input:#x?} gives {found:#x}, not {expected:#x}"
            );
        }
    }
}
