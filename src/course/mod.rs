//! Taking a lesson: the walk through its pages, the student's progress, and the slides of a demo.
//!
//! Nothing here prints or opens a file. A [`Tutor`] works through the [`Desk`] that its host gives it.

mod attempt;
mod feedback;
mod page;
mod paper;
mod progress;
mod rail;
mod slides;
mod tutor;

pub use paper::Paper;
pub use progress::{Entry, Progress, Standing};
pub use slides::{Slide, slides};
pub use tutor::{Desk, Pace, Tutor};
