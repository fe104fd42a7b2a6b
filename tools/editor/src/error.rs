//! Why the editor does not start. Once it runs, it shows its faults itself.

use std::fmt;

/// Why the editor cannot start. Each kind holds the cause, as text for a person.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The system gives it no window.
    Window(String),
    /// There is no graphics adapter, or that cannot draw its pictures.
    Graphics(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Window(cause) => write!(f, "the editor needs a display for its window: {cause}"),
            Error::Graphics(cause) => write!(f, "the editor cannot draw: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
