//! Tests of the decoders and the message types. The transports are tested through hermes-mcp-client.

mod events;
mod frames;
mod protocol;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
