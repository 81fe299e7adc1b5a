//! Variables, branches and loops.

use std::fmt::Write;

use crate::{Emitter, IntoVal, Scalar, Val};

/// A per-thread variable, which carries a value out of a branch or around a loop.
#[derive(Clone, Copy, Debug)]
pub struct Var<'k, T>(pub(crate) Val<'k, T>);

impl<'k, T: Scalar> Var<'k, T> {
    /// The value now; later changes do not affect it.
    pub fn get(self) -> Val<'k, T> {
        self.0.k.var(self.0).0
    }

    /// Replaces the value.
    #[inline(never)]
    pub fn set(self, value: impl IntoVal<'k, T>) {
        let value = value.into_val(self.0.k);
        // ptxas splits an untyped 64-bit move into halves, which it then fails to remove.
        self.0.k.line(format_args!("mov.{} {}, {value}", T::TYPE, self.0));
    }

    /// Replaces the value with a function of it.
    pub fn update(self, change: impl FnOnce(Val<'k, T>) -> Val<'k, T>) {
        self.set(change(self.get()));
    }
}

#[derive(Clone, Copy)]
struct Label(u32);

/// A loop over a range, while its body is being written.
struct Counting<'k> {
    counter: Var<'k, u32>,
    index: Val<'k, u32>,
    end: Val<'k, u32>,
    top: Label,
    after: Label,
}

impl Emitter {
    /// A new variable.
    #[inline(never)]
    pub fn var<'k, T: Scalar>(&'k self, initial: impl IntoVal<'k, T>) -> Var<'k, T> {
        let variable = Var(self.register());
        variable.set(initial);
        variable
    }

    fn new_label(&self) -> Label {
        let labels = &mut self.draft.borrow_mut().labels;
        *labels += 1;
        Label(*labels)
    }

    fn place(&self, Label(label): Label) {
        writeln!(self.draft.borrow_mut().body, "$L{label}:").expect("a string takes any text");
    }

    fn branch(&self, negation: &str, condition: Val<'_, bool>, Label(label): Label) {
        self.line(format_args!("@{negation}{condition} bra $L{label}"));
    }

    /// Runs `body` in the threads where `condition` holds.
    pub fn when(&self, condition: Val<'_, bool>, body: impl FnOnce()) {
        let end = self.new_label();
        self.branch("!", condition, end);
        body();
        self.place(end);
    }

    /// Ends the threads where `condition` holds. They must not be needed at a later barrier or
    /// warp operation.
    pub fn return_if(&self, condition: Val<'_, bool>) {
        self.line(format_args!("@{condition} ret"));
    }

    /// Runs `body`, and again for as long as it returns true.
    pub fn repeat<'k>(&'k self, body: impl FnOnce() -> Val<'k, bool>) {
        let top = self.new_label();
        self.place(top);
        self.branch("", body(), top);
    }

    /// Runs `body` for as long as `condition` holds, which may be never.
    pub fn repeat_while<'k>(&'k self, condition: impl Fn() -> Val<'k, bool>, body: impl FnOnce()) {
        self.when(condition(), || {
            self.repeat(|| {
                body();
                condition()
            });
        });
    }

    /// Runs `body` for `start`, `start + step`, … below `end`. The counter cannot overflow.
    pub fn range<'k>(
        &'k self,
        start: impl IntoVal<'k, u32>,
        end: impl IntoVal<'k, u32>,
        step: impl IntoVal<'k, u32>,
        body: impl FnOnce(Val<'k, u32>),
    ) {
        let counting = self.open_range(start.into_val(self), end.into_val(self));
        body(counting.index);
        self.close_range(counting, step.into_val(self));
    }

    fn open_range<'k>(&'k self, start: Val<'k, u32>, end: Val<'k, u32>) -> Counting<'k> {
        let (counter, after, top) = (self.var(start), self.new_label(), self.new_label());
        self.branch("!", counter.0.lt(end), after);
        self.place(top);
        Counting { counter, index: counter.get(), end, top, after }
    }

    fn close_range<'k>(&'k self, counting: Counting<'k>, step: Val<'k, u32>) {
        let Counting { counter, index, end, top, after } = counting;
        counter.set(index + step);
        self.branch("", (end - index).gt(step), top);
        self.place(after);
    }

    /// Shares the indices below `end` among all threads of a one-dimensional grid of any size.
    pub fn grid_range<'k>(&'k self, end: impl IntoVal<'k, u32>, body: impl FnOnce(Val<'k, u32>)) {
        self.range(self.global_thread(), end, self.thread_count(), body);
    }

    /// Shares the indices below `end` among the threads of this block.
    pub fn block_range<'k>(&'k self, end: impl IntoVal<'k, u32>, body: impl FnOnce(Val<'k, u32>)) {
        self.range(self.thread(), end, self.block.threads(), body);
    }
}
