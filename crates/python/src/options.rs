//! Options and reasons to stop, between their Python and Rust forms.

use ptx_launch::Stop;
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;

/// Sets a builder's option unless it is `None`.
pub trait With: Sized {
    fn with<V>(self, value: Option<V>, set: impl FnOnce(Self, V) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<B> With for B {}

/// What the word `given` stands for as a value of `option`.
pub fn choose<T: Clone>(option: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(word, _)| *word == given);
    found.map(|(_, choice)| choice.clone()).ok_or_else(|| {
        let words: Vec<String> = choices.iter().map(|(word, _)| format!("'{word}'")).collect();
        let words = words.join(", ");
        PyValueError::new_err(format!("`{option}` is '{given}', but must be one of {words}"))
    })
}

/// An iterative job's iterations, residual and reason to stop.
pub type Ending = (usize, f64, &'static str);

/// The word that the program's reports use too.
pub fn stop_word(stop: Stop) -> &'static str {
    match stop {
        Stop::Converged => "converged",
        Stop::Settled => "settled",
        Stop::Stalled => "stalled",
        _ => "iteration_limit",
    }
}
