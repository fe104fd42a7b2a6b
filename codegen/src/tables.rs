//! The tables that shaders read, made without a GPU, for an engine that binds them itself.

use std::ops::Range;
use std::sync::Arc;

use matgraph_graph::{Material, Texture, Value};
use rustc_hash::FxHashMap;

use crate::{
    Address, Assignment, Compiled, FRAME, Location, Program, Registers, SEGMENTS, Sampling,
    ShaderOptions,
};

/// The contents of `mg_rows` and `mg_table` on the portable tier, with globals at their defaults.
///
/// ```
/// use matgraph::compiler::{Planner, Tables, compile};
/// use matgraph::{GraphBuilder, Material, ShaderOptions};
///
/// let g = GraphBuilder::new("worn");
/// g.surface().roughness(g.param("wear", 0.75) * g.uv().noise());
/// let (material, options) = (Material::from(g.finish()?), ShaderOptions::default());
/// let compiled = compile(&material)?;
/// let plan = Planner::new(&options, None).assign(&[&compiled]);
///
/// let mut tables = Tables::new(&options);
/// let entry = tables.add(&material, &compiled, &plan[0], |_| true);
/// let bytes = &entry.offsets[0][0];
/// assert_eq!(tables.values().as_flattened()[bytes.start / 4], 0.75);
/// assert_eq!((entry.id, tables.rows().len()), (0, 1));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Debug)]
pub struct Tables {
    options: ShaderOptions,
    rows: Vec<[u32; SEGMENTS + 1]>,
    values: Vec<[f32; 4]>,
    codes: FxHashMap<Arc<Program>, usize>,
}

/// One material in the [`Tables`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableEntry {
    /// Its `material`, and the index of its row.
    pub id: u32,
    /// The chunks of `mg_table` that are its own.
    pub chunks: Range<usize>,
    /// By parameter: the bytes of `mg_table` that depend on it.
    pub offsets: Vec<Vec<Range<usize>>>,
    /// What to bind.
    pub images: Vec<BoundImage>,
}

/// An image and its sampler.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BoundImage {
    /// `texture` for a 2D one, or `array`, `cube`, `volume` or `depth`.
    pub kind: &'static str,
    /// The `N` of `mg_texture_N` and `mg_sampler_N`, or of `mg_cube_N` and `mg_cube_sampler_N` and the like.
    pub pair: u32,
    /// The image.
    pub texture: Texture,
    /// Whether the sampler must give linear values. Otherwise it gives them as they are stored.
    pub is_decoded: bool,
    /// For u and v: `repeat`, `clamp` or `mirror`.
    pub address: [&'static str; 2],
    /// Whether it takes the nearest texel.
    pub is_nearest: bool,
    /// Whether its sampler is anisotropic.
    pub is_anisotropic: bool,
}

impl BoundImage {
    fn new(sampling: &Sampling, pair: u32) -> BoundImage {
        BoundImage {
            kind: sampling.dimension.name(),
            pair,
            texture: sampling.texture.clone(),
            is_decoded: sampling.is_decoded_first(),
            address: sampling.state.address.map(|address| match address {
                Address::Repeat => "repeat",
                Address::Constant | Address::Clamp => "clamp",
                Address::Mirror => "mirror",
            }),
            is_nearest: sampling.state.is_nearest,
            is_anisotropic: sampling.state.is_anisotropic,
        }
    }
}

impl Tables {
    /// Empty tables.
    pub fn new(options: &ShaderOptions) -> Tables {
        Tables {
            options: options.clone(),
            rows: Vec::new(),
            values: Vec::new(),
            codes: FxHashMap::default(),
        }
    }

    /// Adds a material's row. An image for which `exists` is false is left out, and its node gives
    /// its default.
    ///
    /// # Panics
    ///
    /// It may, if `compiled` is not from `material`, or `assignment` is not that of `compiled`.
    pub fn add(
        &mut self,
        material: &Material,
        compiled: &Compiled,
        assignment: &Assignment,
        exists: impl Fn(&Texture) -> bool,
    ) -> TableEntry {
        let (program, preshader) =
            assignment.superset().unwrap_or((compiled.program(), compiled.preshader()));
        let code = *self.codes.entry(assignment.code().clone()).or_insert_with(|| {
            let start = self.values.len();
            self.values.extend(assignment.bytecode(&self.options).0.chunks());
            start
        });
        let first = self.values.len();
        let row = program.chunks().map(|chunks| {
            self.values.resize(self.values.len() + chunks as usize, [0.0; 4]);
            self.values.len() as u32 - chunks
        });
        let word = |at: Location| 4 * row[usize::from(at.segment)] as usize + at.word as usize;
        let mut write = |at: Location, floats: &[f32]| {
            self.values.as_flattened_mut()[word(at)..][..floats.len()].copy_from_slice(floats)
        };
        write(Location { segment: FRAME, word: 0 }, &[assignment.case() as f32, code as f32]);

        let values = material.values();
        let mut registers = Registers::default();
        let start_of_time = Value::Float(0.0);
        let value = |index: usize| values.get(index).copied().unwrap_or(&start_of_time);
        for slice in [preshader.frame(), preshader.whole()] {
            preshader.run(&slice, &mut registers, value);
            preshader.write_numbers(&slice, &registers, value, &mut write);
        }
        let mut images: Vec<BoundImage> = Vec::new();
        for (ordinal, (at, sampling)) in (0..).zip(preshader.samplings(&registers, value)) {
            let is_there = !sampling.texture.is_none() && exists(&sampling.texture);
            let mut image = BoundImage::new(&sampling, ordinal);
            if self.options.shares_bindings(program) {
                let mut alike = images.iter().filter(|known| known.kind == image.kind);
                let count = alike.clone().count();
                image.pair = alike
                    .position(|known| *known == BoundImage { pair: known.pair, ..image.clone() })
                    .unwrap_or(count) as u32;
            }
            write(at, &[sampling.word(is_there.then_some([1; 2])), image.pair as f32]);
            images.extend((is_there && !images.contains(&image)).then_some(image));
        }
        let bytes = |(at, floats): (Location, usize)| 4 * word(at)..4 * (word(at) + floats);
        let offsets = (0..values.len())
            .map(|index| {
                preshader.slots(&preshader.depending_on(index)).into_iter().map(bytes).collect()
            })
            .collect();
        self.rows.push(row);
        TableEntry {
            id: self.rows.len() as u32 - 1,
            chunks: first..self.values.len(),
            offsets,
            images,
        }
    }

    /// `mg_rows`: for each material, the chunks at which its four segments start.
    pub fn rows(&self) -> &[[u32; 4]] {
        &self.rows
    }

    /// `mg_table`.
    pub fn values(&self) -> &[[f32; 4]] {
        &self.values
    }
}
