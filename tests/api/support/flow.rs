//! Seeded random graphs with branches, loops, integers, comparisons, images, arrays and derivatives. Each is
//! worked out here as it is written, so every evaluator is checked against a value of our own.

use fastrand::Rng;
use matgraph::Material;

use crate::support::integers::IntegerChain;
use crate::support::{Files, SIZE, files, png};

const PIXELS: usize = (SIZE * SIZE) as usize;
const RAMP: [f32; 4] = [0.25, -0.5, 1.0, 0.125];
/// As a float, its bits would be a signalling NaN.
const KEY: i32 = 0xff80_0123_u32 as i32;
/// An evaluator's rounding may take a comparison this close either way.
const MARGIN: f32 = 2e-3;

/// A value at each pixel of a bake. It is NaN where rounding could change it by a leap.
type Pixels = [f32; PIXELS];

/// A name in the graph, with its value.
#[derive(Clone)]
struct Term {
    name: String,
    pixels: Pixels,
}

pub struct FlowGraph {
    pub material: Material,
    /// The three channels of the output.
    pub expected: [Pixels; 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Derivatives {
    Taken,
    Left,
}

struct Writer {
    rng: Rng,
    numbers: Vec<Term>,
    /// Each is 1 or 0. Branches reuse them, since a shader joins branches on one condition.
    conditions: Vec<Term>,
    nodes: String,
    subgraphs: String,
}

fn texel(column: usize, row: usize) -> u8 {
    (37 * column + 91 * row + 11) as u8
}

/// The files that the graphs read.
pub fn flow_files() -> Files {
    let texels: Vec<[u8; 4]> = (0..16).map(|at| [texel(at % 4, at / 4), 0, 0, 255]).collect();
    files().with("steps.png", png(4, &texels))
}

fn greater(a: f32, b: f32) -> f32 {
    if (a - b).abs() > MARGIN { f32::from(a > b) } else { f32::NAN }
}

fn pick(condition: f32, then: f32, otherwise: f32) -> f32 {
    match condition {
        1.0 => then,
        0.0 => otherwise,
        _ => f32::NAN,
    }
}

/// The whole part of a number that is not close to a whole one.
fn floor(x: f32) -> Option<i32> {
    ((x - x.round()).abs() > 4.0 * MARGIN).then_some(x.floor() as i32)
}

fn pixels(value: impl Fn(usize) -> f32) -> Pixels {
    std::array::from_fn(value)
}

impl FlowGraph {
    pub fn new(seed: u64, derivatives: Derivatives) -> FlowGraph {
        let mut rng = Rng::with_seed(seed);
        let (gain, is_on) = (rng.f32(), rng.bool());
        let centre = |index: usize| (index as f32 + 0.5) / SIZE as f32;
        let term = |name: &str, pixels| Term { name: name.into(), pixels };
        let mut writer = Writer {
            numbers: vec![
                term("gain", [gain; PIXELS]),
                term("uv.x", pixels(|at| centre(at % SIZE as usize))),
                term("uv.y", pixels(|at| 1.0 - centre(at / SIZE as usize))),
            ],
            conditions: vec![term("is_on", [is_on.into(); PIXELS])],
            nodes: String::new(),
            subgraphs: String::new(),
            rng,
        };
        for _ in 0..20 {
            writer.step(derivatives);
        }
        // Each channel sums two late terms, so that most work is needed only under some branch.
        let ends = &writer.numbers[writer.numbers.len() - 6..];
        let sum = |channel: usize| format!("{} + {}", ends[channel].name, ends[channel + 3].name);
        let material = flow_files().toml(&format!(
            "[parameters]\ngain = {gain:?}\nis_on = {is_on}\nkey = {{ type = 'integer', default = {KEY} }}\n\
             ramp = {{ type = 'floatarray', default = {RAMP:?} }}\n\
             {}[nodes]\n{}[outputs]\nout = 'vec3({}, {}, {})'",
            writer.subgraphs,
            writer.nodes,
            sum(0),
            sum(1),
            sum(2)
        ));
        let expected =
            [0, 1, 2].map(|own| pixels(|at| ends[own].pixels[at] + ends[own + 3].pixels[at]));
        FlowGraph { material, expected }
    }
}

impl Writer {
    /// Recent terms are the likeliest, so that chains grow long.
    fn number(&mut self) -> Term {
        let count = self.numbers.len();
        self.numbers[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    fn name(&mut self, expression: String, pixels: Pixels) -> Term {
        let name = format!("n{}", self.nodes.lines().count());
        self.nodes += &format!("{name} = \"{expression}\"\n");
        Term { name, pixels }
    }

    fn condition(&mut self) -> Term {
        if self.rng.bool() {
            return self.rng.choice(&self.conditions).unwrap().clone();
        }
        let (Term { name, pixels: x }, edge) = (self.number(), self.rng.f32());
        let condition = match self.rng.u8(..3) {
            0 => self.name(format!("{name} > {edge:?}"), pixels(|at| greater(x[at], edge))),
            1 => self.name(format!("{name} <= {edge:?}"), pixels(|at| greater(edge, x[at]))),
            _ => {
                let other = self.rng.choice(&self.conditions).unwrap().clone();
                let both = pixels(|at| greater(x[at], edge) * (1.0 - other.pixels[at]));
                self.name(format!("{name} >= {edge:?} && !{}", other.name), both)
            }
        };
        self.conditions.push(condition.clone());
        condition
    }

    fn step(&mut self, derivatives: Derivatives) {
        let (Term { name: a, pixels: x }, Term { name: b, pixels: y }) =
            (self.number(), self.number());
        let k = self.rng.f32() + 0.5;
        let (expression, value) = match self.rng.u8(..16) {
            0 => (format!("{a} * {k:?} - {b} * 0.5"), pixels(|at| x[at] * k - y[at] * 0.5)),
            1 => (format!("sin({a} * {b} + {k:?})"), pixels(|at| (x[at] * y[at] + k).sin())),
            2 => (format!("{a} / (abs({b}) + {k:?})"), pixels(|at| x[at] / (y[at].abs() + k))),
            kind @ 3..8 => {
                let Term { name, pixels: holds } = self.condition();
                let node = if kind == 3 { "select" } else { "branch" };
                let expression = format!("{node}(if = {name}, then = cos({a}), else = {b})");
                (expression, pixels(|at| pick(holds[at], x[at].cos(), y[at])))
            }
            8 => {
                let read = |at: usize| {
                    let column = floor(4.0 * (x[at] + k))?.rem_euclid(4) as usize;
                    let row = 3 - floor(4.0 * (y[at] + k))?.rem_euclid(4) as usize;
                    Some(f32::from(texel(column, row)) / 255.0)
                };
                let expression = format!(
                    "image(file = 'steps.png', type = 'float', filtertype = 'closest', texcoord = vec2({a}, {b}) + {k:?})"
                );
                (expression, pixels(|at| read(at).unwrap_or(f32::NAN)))
            }
            9 => {
                let read = |at: usize| Some(RAMP[floor(3.0 * x[at] + k)?.clamp(0, 3) as usize]);
                let expression = format!("element(in = ramp, index = floor(3 * {a} + {k:?}))");
                (expression, pixels(|at| read(at).unwrap_or(f32::NAN)))
            }
            10 if derivatives == Derivatives::Taken => {
                let (call, bit) =
                    if self.rng.bool() { ("dpdx", 1) } else { ("dpdy", SIZE as usize) };
                (format!("{call}({a}) + {b}"), pixels(|at| x[at | bit] - x[at & !bit] + y[at]))
            }
            13.. => {
                let name = format!("hash{}", self.nodes.lines().count());
                let chain = IntegerChain::new(&mut self.rng);
                self.subgraphs += &chain.subgraph(&name);
                let run = |at: usize| Some(chain.run(floor(3.0 * x[at] + k)?, KEY));
                let expression = format!(
                    "{name}(n = floor(in = 3 * {a} + {k:?}, type = 'integer'), key = key).unit"
                );
                (expression, pixels(|at| run(at).filter(|_| !x[at].is_nan()).unwrap_or(f32::NAN)))
            }
            _ => self.repeat(&a, &x, &b, &y),
        };
        let term = self.name(expression, value);
        self.numbers.push(term);
    }

    /// A loop with a branch in it, which ends early in some pixels. Half carry over four floats.
    fn repeat(&mut self, a: &str, x: &Pixels, b: &str, y: &Pixels) -> (String, Pixels) {
        let (rounds, limit) = (self.rng.u8(..5), 0.5 + self.rng.f32());
        let spare = if self.rng.bool() { "[1, 1, 1, 1]" } else { "[1, 1]" };
        let name = format!("loop{}", self.nodes.lines().count());
        self.subgraphs += &format!(
            "[subgraphs.{name}]\nrepeat = {rounds}\nwhile = 'x < {limit:?}'\n\
             inputs = {{ x = 0, y = 0, spare = {spare} }}\n\
             outputs.x = 'x + 0.3 + 0.1 * sin(y)'\n\
             outputs.y = 'branch(if = y > x + 0.07, then = y * 0.5, else = y + spare.x)'\n\
             outputs.spare = 'spare * 0.5'\noutputs.total = 'x * 0.5 - y * spare.y'\n"
        );
        let run = |at: usize| {
            let (mut x, mut y, mut spare) = (x[at], y[at], 1.0);
            for _ in 0..rounds {
                match greater(limit, x) {
                    1.0 => {}
                    0.0 => break,
                    _ => return f32::NAN,
                }
                (x, y) = (x + 0.3 + 0.1 * y.sin(), pick(greater(y, x + 0.07), y * 0.5, y + spare));
                spare *= 0.5;
            }
            x * 0.5 - y * spare
        };
        (format!("{name}(x = {a}, y = {b}).total"), pixels(run))
    }
}
