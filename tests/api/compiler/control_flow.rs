//! Random nests of loops and branches, against the same program run as Rust.

use fastrand::Rng;

use crate::support::{assert_close, files, seeds, shader, toml};

/// The values of `x`, `y` and `u` where a term stands.
type Scope = [u32; 3];

/// A whole number below 16, so that every evaluator is exact.
struct Term {
    text: String,
    value: Box<dyn Fn(Scope) -> u32>,
}

struct Writer {
    rng: Rng,
    subgraphs: Vec<String>,
}

fn term(text: String, value: impl Fn(Scope) -> u32 + 'static) -> Term {
    Term { text, value: Box::new(value) }
}

impl Writer {
    fn terms<const N: usize>(&mut self, depth: u32) -> [Term; N] {
        [(); N].map(|()| {
            let own = depth.saturating_sub(self.rng.u32(..2));
            self.term(own)
        })
    }

    fn term(&mut self, depth: u32) -> Term {
        match (depth, self.rng.usize(..6)) {
            (0, pick) => term(["x", "y", "u"][pick % 3].into(), move |scope| scope[pick % 3]),
            (_, 0 | 1) => {
                let [a, b] = self.terms(depth - 1);
                let text = format!("(({} * 3 + {} + 1) % 16)", a.text, b.text);
                term(text, move |at| ((a.value)(at) * 3 + (b.value)(at) + 1) % 16)
            }
            (_, 2 | 3) => {
                let [test, then, other] = self.terms(depth - 1);
                let text = format!(
                    "branch(if = {} > 6, then = {}, else = {})",
                    test.text, then.text, other.text
                );
                term(
                    text,
                    move |at| {
                        if (test.value)(at) > 6 { (then.value)(at) } else { (other.value)(at) }
                    },
                )
            }
            _ => self.repeated(depth - 1),
        }
    }

    /// A loop that carries `x` and `y`, and may end early.
    fn repeated(&mut self, depth: u32) -> Term {
        let ([first, next_x, next_y], [test]) = (self.terms(depth), self.terms(depth / 2));
        let (name, most) = (format!("f{}", self.subgraphs.len()), self.rng.u32(..4));
        let (limit, lane) = (self.rng.bool().then(|| self.rng.u32(8..16)), self.rng.usize(..2));
        let condition =
            limit.map_or(String::new(), |limit| format!("while = '{} < {limit}'", test.text));
        self.subgraphs.push(format!(
            "[subgraphs.{name}]\nrepeat = {most}\n{condition}\ninputs = {{ x = 0, y = 0, u = 0 }}\noutputs = {{ x = '{}', y = '{}' }}\n",
            next_x.text, next_y.text
        ));
        let text = format!("{name}(x = {}, y = x, u = u).{}", first.text, ["x", "y"][lane]);
        term(text, move |outer| {
            let mut at = [(first.value)(outer), outer[0], outer[2]];
            for _ in 0..most {
                if limit.is_some_and(|limit| (test.value)(at) >= limit) {
                    break;
                }
                at = [(next_x.value)(at), (next_y.value)(at), at[2]];
            }
            at[lane]
        })
    }
}

#[test]
fn random_loops_and_branches_agree_with_rust_on_every_evaluator() {
    for seed in 0..seeds(12) {
        let mut writer = Writer { rng: Rng::with_seed(seed), subgraphs: Vec::new() };
        let terms: [Term; 3] = [writer.term(4), writer.repeated(2), writer.term(3)];
        let text = format!(
            "[nodes]\nx = 'floor(uv.x * 8)'\ny = 'floor(uv.y * 8) * 2'\nu = '(x * 5 + y) % 16'\n[outputs]\nout = 'vec3({}, {}, {})'\n{}",
            terms[0].text,
            terms[1].text,
            terms[2].text,
            writer.subgraphs.concat()
        );
        println!("seed {seed}:\n{text}");
        files().assert_bakes(&toml(&text), |u, v| {
            let (x, y) = ((u * 8.0) as u32, (v * 8.0) as u32 * 2);
            terms.each_ref().map(|own| (own.value)([x, y, (x * 5 + y) % 16]) as f32)
        });
    }
}

/// Values of each kind, branches and loops lie across the cuts between the functions.
#[test]
fn very_long_code_is_cut_into_functions_that_give_the_same_values() {
    let mut text = String::from(
        "[parameters]\nmap = { type = 'texture' }\n[subgraphs.twice]\nrepeat = 2\ninputs = { x = 0.0 }\n\
         outputs = { x = 'x * 0.5' }\n[nodes]\nkey = \"floor(in = uv.y * 4, type = 'integer')\"\n\
         early = \"image(file = map, default = 0.25, type = 'float')\"\nn0 = 'uv.x + early'\n",
    );
    for at in 0..280 {
        let step = match at % 7 {
            0 => format!("twice(x = n{at} * 4).x"),
            1 => format!("branch(if = key > 1, then = abs(n{at}) * 1.001, else = n{at})"),
            _ => format!("max(min(n{at} * 2 - 0.5, 9), -9) * 0.5 + 0.25"),
        };
        text += &format!("n{} = '{step}'\n", at + 1);
    }
    let material = toml(&format!("{text}[outputs]\nout = 'vec3(n280, key, early)'"));
    let wgsl = shader(&material).wgsl(None, &Default::default()).unwrap();
    assert!(wgsl.matches("fn mg_piece").count() > 4);

    let mut renderer = files().renderer();
    let added = files().assert_all_bake_alike(&mut renderer, std::slice::from_ref(&material), 1e-4);
    assert!(!renderer.library.assignment(added[0]).unwrap().shader().is_interpreter());
    let expected = [0.75 * 1.001f32.powi(40), 3.0, 0.25];
    let found = files().surface(&material, [0.5, 0.9]);
    assert_close(found.get("emission").unwrap(), &expected, 1e-3);
}
