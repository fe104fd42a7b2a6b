//! A seeded loop of random operations on integers, as a subgraph and in Rust.

use fastrand::Rng;

/// An expression of the running value `n` and an operand `K`, and what it computes.
type Operation = (&'static str, fn(i32, i32) -> i32);

const OPERATIONS: [Operation; 14] = [
    ("n + K", i32::wrapping_add),
    ("K - n", |n, k| k.wrapping_sub(n)),
    ("integer.multiply(in1 = n, in2 = K)", i32::wrapping_mul),
    ("integer.divide(in1 = K, in2 = n)", |n, k| k.checked_div(n).unwrap_or(k)),
    ("integer.modulo(in1 = K, in2 = n)", |n, k| {
        let (n, k) = (i64::from(n), i64::from(k));
        k.checked_rem(n).map_or(k, |left| (left + n) % n) as i32
    }),
    ("integer.and(in1 = n, in2 = K)", |n, k| n & k),
    ("integer.or(in1 = n, in2 = K)", |n, k| n | k),
    ("integer.xor(in1 = integer.not(in = n), in2 = K)", |n, k| !n ^ k),
    ("integer.shift_left(in = K, count = n)", |n, k| k << (n & 31)),
    ("integer.shift_right(in = K, count = n)", |n, k| (k as u32 >> (n & 31)) as i32),
    ("integer.shift_right(in = K, count = n, signed = true)", |n, k| k >> (n & 31)),
    ("integer.rotate_left(in = n, count = K)", |n, k| n.rotate_left(k as u32)),
    (
        "select(if = n > K, then = n, else = K + 1)",
        |n, k| if n > k { n } else { k.wrapping_add(1) },
    ),
    ("select(if = n + 1 == n || n + K < n, then = K, else = n)", |n, k| {
        if n.wrapping_add(k) < n { k } else { n }
    }),
];

pub struct IntegerChain {
    rounds: u8,
    /// Each with a literal operand, or else with the input `key`.
    steps: Vec<(Operation, Option<i32>)>,
}

/// The PCG hash of Jarzynski and Olano's "Hash Functions for GPU Rendering".
fn pcg(n: i32) -> u32 {
    let state = (n as u32).wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = ((state >> ((state >> 28) + 4)) ^ state).wrapping_mul(277_803_737);
    (word >> 22) ^ word
}

impl IntegerChain {
    pub fn new(rng: &mut Rng) -> IntegerChain {
        let mut step = || {
            let literal = [None, Some(rng.i32(..)), Some(rng.i32(-3..4))][rng.usize(..3)];
            (rng.choice(OPERATIONS).unwrap(), literal)
        };
        IntegerChain { steps: vec![step(), step(), step()], rounds: rng.u8(1..3) }
    }

    /// It takes `n` and `key`. Its output `unit` is a hash, which any wrong bit changes by a leap.
    pub fn subgraph(&self, name: &str) -> String {
        let mut text = format!(
            "[subgraphs.{name}]\nrepeat = {}\ninputs.n = {{ type = 'integer', default = 0 }}\n\
             inputs.key = {{ type = 'integer', default = 0 }}\n\
             outputs.unit = 'integer.to_unit(in = integer.hash(in = n))'\n",
            self.rounds
        );
        let mut running = "n".to_owned();
        for (at, ((expression, _), literal)) in self.steps.iter().enumerate() {
            let operand = literal.map_or("key".to_owned(), |n| format!("{n:#x}"));
            let words = expression.split_inclusive(|letter: char| !letter.is_alphanumeric());
            let named = words.map(|word| match word.trim_end_matches([' ', ',', ')']) {
                "n" => word.replacen('n', &running, 1),
                _ => word.replace('K', &operand),
            });
            text += &format!("nodes.step{at} = '{}'\n", named.collect::<String>());
            running = format!("step{at}");
        }
        text + &format!("outputs.n = '{running}'\n")
    }

    pub fn run(&self, mut n: i32, key: i32) -> f32 {
        for _ in 0..self.rounds {
            for ((_, operation), literal) in &self.steps {
                n = operation(n, literal.unwrap_or(key));
            }
        }
        (pcg(n) >> 8) as f32 / 16_777_216.0
    }
}
