use proptest::test_runner::{Config, RngSeed};

/// The settings of a property test. The seed is fixed, so a failure repeats on every run and needs no file of its own.
pub fn property_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
