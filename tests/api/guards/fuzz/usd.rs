//! USD layers and packages. The reader catches a panic of its parser, but must not need to.

use super::{check, fuzz, fuzz_text, mutate};
use crate::files::usd::{fixtures, stages};

fn seeds(ending: &str) -> impl Iterator<Item = Vec<u8>> {
    fixtures().into_iter().filter(move |file| file.0.ends_with(ending)).map(|file| file.1)
}

fn checker(path: &'static str) -> impl Fn(&[u8]) -> bool {
    let loader = stages().limited(|limits| limits.punctuation = 20_000).loader();
    move |input| {
        assert!(!loader.load_bytes(path, input).diagnostics.to_string().contains("gave up"));
        check(&loader, path, input)
    }
}

#[test]
fn text_layers() {
    let check = checker("text/a.usd");
    let seeds = seeds(".usda").map(|bytes| String::from_utf8(bytes).unwrap());
    fuzz_text("usda", seeds, |text| check(text.as_bytes()));
}

#[test]
fn binary_layers_and_packages() {
    // Most changes of length only lose the table of contents.
    let mutate = |rng: &mut fastrand::Rng, input: &[u8], other: &[u8]| {
        if input.is_empty() || rng.u8(..8) == 0 {
            return mutate::bytes(rng, input, other);
        }
        let (mut changed, at) = (input.to_vec(), rng.usize(..input.len()));
        changed[at] = if rng.bool() { rng.u8(..) } else { changed[at] ^ (1 << rng.u8(..8)) };
        changed
    };
    fuzz("usdc", seeds(".usdc").chain(seeds(".usdz")).collect(), mutate, checker("binary/a.usd"));
}
