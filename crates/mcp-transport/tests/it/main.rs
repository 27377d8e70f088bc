//! Tests of the decoders. The transports are tested through hermes-mcp-client.

mod events;
mod frames;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
