//! The redlab program. `docs/architecture.md` says which module may import which.

pub mod check;
pub mod cli;
pub mod course;
pub mod grade;
pub mod help;
pub mod lab;
pub mod lesson;
pub mod notation;
pub mod race;
pub mod resp;
pub mod sandbox;
pub mod server;
pub mod shell;
pub mod text;
pub mod view;

/// Settings under which a property test is the same on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
