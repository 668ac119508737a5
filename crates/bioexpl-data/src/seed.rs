//! Reproducible randomness that does not depend on the order of work.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A node in a tree of seeds. Each piece of work derives its own, so no generator is ever shared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The seed of the `index`th use for `purpose`.
    pub fn child(self, purpose: &str, index: usize) -> Self {
        let words = purpose.bytes().map(u64::from).chain([index as u64]);
        words.fold(self, |seed, word| {
            let mut rng = seed.rng();
            rng.set_stream(word);
            Self(rng.next_u64())
        })
    }

    /// A generator whose output is the same in every release.
    pub fn rng(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.0)
    }
}
