//! The budget of one check. A unit is one state of a pattern on one byte, which takes some nanoseconds.
//!
//! The validator can neither be told to stop nor carry a context. So the budget is its thread's, and running out
//! unwinds to where the check began. That calls no panic hook, and logs nothing.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

#[cfg(panic = "abort")]
compile_error!("a check that runs out of fuel is stopped by unwinding");

const BUDGET: usize = 100_000_000;

/// The prices that depend on the schema.
#[derive(Debug, Clone, Copy, Default)]
pub struct Prices {
    /// Of stepping into a member or an item. It covers the subschemas that then run without looking at it.
    pub step: usize,
    /// Of each byte of a member's name, which `patternProperties` may match.
    pub name_byte: usize,
    /// Of an error, which may copy a part of the schema.
    pub error: usize,
}

struct Exhausted;

thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(0) };
    static PRICES: Cell<Prices> = Cell::default();
}

/// `None` if the budget ran out.
pub fn run<T>(prices: Prices, check: impl FnOnce() -> T) -> Option<T> {
    LEFT.set(BUDGET);
    PRICES.set(prices);
    match catch_unwind(AssertUnwindSafe(check)) {
        Ok(outcome) => Some(outcome),
        Err(cause) if cause.is::<Exhausted>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

pub fn prices() -> Prices {
    PRICES.get()
}

/// Comes before the work that it pays for.
pub fn spend(units: usize) {
    LEFT.set(LEFT.get().checked_sub(units).unwrap_or_else(|| give_up()));
}

pub fn give_up() -> ! {
    resume_unwind(Box::new(Exhausted))
}
