//! The program as users call it. One test binary, since each costs a link.

mod support;
mod transcripts;
