//! The program as users call it. One test binary, since each costs a link.

mod run;
mod support;
mod transcripts;
