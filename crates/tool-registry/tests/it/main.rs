//! Tests of the registry through its public interface.

mod arguments;
mod dialects;
mod json;
mod registry;
mod results;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
