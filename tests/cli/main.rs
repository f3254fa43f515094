//! The program as users call it. One test binary, since each costs a link.

mod judge;
mod lessons;
mod run;
mod support;
mod transcripts;
