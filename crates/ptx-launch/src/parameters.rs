//! One declaration of a kernel's parameters, for both its PTX signature and its launches.

use ptx_header::{Emitter, Ptr, ReadOnly, Val};

use crate::{Buffer, Element, Gpu};

/// What a kernel can be passed: a number, a borrowed [`Buffer`], or a struct of such declared
/// with [`parameters!`](crate::parameters).
///
/// A `&Buffer` is read-only in the kernel and a `&mut Buffer` is writable, so Rust's borrow rules
/// keep inputs and outputs apart.
///
/// # Safety
/// [`pass`](Self::pass) must pass exactly what [`declare`](Self::declare) declares, in order.
pub unsafe trait Parameters {
    /// How the kernel's body sees it.
    type InKernel<'k>: Copy;

    /// The precision that it is generic over, if any.
    const PRECISION: Option<&'static str> = None;

    /// Adds it to the kernel's signature.
    fn declare<'k>(k: &'k Emitter, name: &str) -> Self::InKernel<'k>;

    /// Adds it to a launch.
    fn pass(&self, arguments: &mut Arguments<'_>);
}

/// The arguments of a launch, as they are gathered.
#[derive(Debug)]
pub struct Arguments<'g> {
    gpu: &'g Gpu,
    /// `None` once a buffer from another device is seen.
    values: Option<Vec<u64>>,
}

impl<'g> Arguments<'g> {
    pub(crate) fn new(gpu: &'g Gpu) -> Self {
        Self { gpu, values: Some(Vec::new()) }
    }

    pub(crate) fn finish(self) -> Option<Vec<u64>> {
        self.values
    }

    #[inline(never)]
    fn number<T: Element>(&mut self, value: T) {
        let mut slot = 0;
        bytemuck::bytes_of_mut(&mut slot)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        self.values.iter_mut().for_each(|values| values.push(slot));
    }

    #[inline(never)]
    fn buffer<T>(&mut self, buffer: &Buffer<T>) {
        self.values.take_if(|_| buffer.gpu != *self.gpu);
        self.number(buffer.address);
    }
}

// SAFETY: one number each.
unsafe impl<T: Element> Parameters for T {
    type InKernel<'k> = Val<'k, T>;

    fn declare<'k>(k: &'k Emitter, name: &str) -> Val<'k, T> {
        k.param(name)
    }

    fn pass(&self, arguments: &mut Arguments<'_>) {
        arguments.number(*self);
    }
}

// SAFETY: one pointer each.
unsafe impl<T: Element> Parameters for &Buffer<T> {
    type InKernel<'k> = Ptr<'k, T, ReadOnly>;

    fn declare<'k>(k: &'k Emitter, name: &str) -> Ptr<'k, T, ReadOnly> {
        k.pointer_param(name).read_only()
    }

    fn pass(&self, arguments: &mut Arguments<'_>) {
        arguments.buffer(self);
    }
}

// SAFETY: one pointer each.
unsafe impl<T: Element> Parameters for &mut Buffer<T> {
    type InKernel<'k> = Ptr<'k, T>;

    fn declare<'k>(k: &'k Emitter, name: &str) -> Ptr<'k, T> {
        k.pointer_param(name)
    }

    fn pass(&self, arguments: &mut Arguments<'_>) {
        arguments.buffer(self);
    }
}

/// Declares one field of the parameters called `name`, for [`parameters!`](crate::parameters).
#[inline(never)]
pub fn declare_field<'k, P: Parameters>(
    k: &'k Emitter,
    name: &str,
    field: &str,
) -> P::InKernel<'k> {
    let separator = if name.is_empty() { "" } else { "_" };
    P::declare(k, &format!("{name}{separator}{field}"))
}

/// Declares a kernel's parameters as a struct, in the order of its PTX signature.
///
/// The host fills the struct to launch the kernel. The [body](crate::Kernel::emit) gets fields of
/// the same names, as pointers and values. The struct takes a lifetime and, optionally, a
/// [precision](crate::Real). After that it may take one more type, with one bound, for a kernel
/// that has a version for each such type. A field may be another such struct.
///
/// ```
/// use ptx_launch::{Buffer, parameters};
///
/// parameters! {
///     /// y += a·x
///     struct Axpy<'a, T> {
///         y: &'a mut Buffer<T>,
///         x: &'a Buffer<T>,
///         a: T,
///         n: u32,
///     }
/// }
/// ```
#[macro_export]
macro_rules! parameters {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident<$a:lifetime $(, $real:ident $(, $marker:ident: $bound:path)?)?> {
            $($(#[$field_meta:meta])* $field:ident: $ty:ty),+ $(,)?
        }
    ) => {
        $(#[$meta])*
        $vis struct $name<$a $(, $real: $crate::Real $(, $marker: $bound)?)?> {
            $($(#[$field_meta])* $vis $field: $ty),+
        }

        const _: () = {
            $vis struct InKernel<'k, $a $(, $real: $crate::Real $(, $marker: $bound)?)?> {
                $($(#[$field_meta])* $vis $field: <$ty as $crate::Parameters>::InKernel<'k>),+
            }

            // Deriving these would ask for a marker that is `Copy` itself.
            impl<$a $(, $real: $crate::Real $(, $marker: $bound)?)?> Clone
                for InKernel<'_, $a $(, $real $(, $marker)?)?>
            {
                fn clone(&self) -> Self {
                    *self
                }
            }

            impl<$a $(, $real: $crate::Real $(, $marker: $bound)?)?> Copy
                for InKernel<'_, $a $(, $real $(, $marker)?)?>
            {
            }

            // SAFETY: both methods visit the same fields in the same order.
            unsafe impl<$a $(, $real: $crate::Real $(, $marker: $bound)?)?> $crate::Parameters
                for $name<$a $(, $real $(, $marker)?)?>
            {
                type InKernel<'k> = InKernel<'k, $a $(, $real $(, $marker)?)?>;

                $(const PRECISION: Option<&'static str> = Some($real::NAME);)?

                fn declare<'k>(k: &'k $crate::ptx::Emitter, name: &str) -> Self::InKernel<'k> {
                    InKernel {
                        $($field: $crate::unstable::declare_field::<$ty>(k, name, stringify!($field))),+
                    }
                }

                fn pass(&self, arguments: &mut $crate::Arguments<'_>) {
                    $($crate::Parameters::pass(&self.$field, arguments);)+
                }
            }
        };
    };
}
