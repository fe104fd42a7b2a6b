//! The tables that shaders read, made without a GPU, for an engine that binds them itself.

use std::ops::Range;

use matgraph_codegen::{Assignment, Compiled, FRAME, Registers, Sampling, ShaderOptions, Tier};
use matgraph_graph::{Material, Texture};

use crate::rows::{Rows, samplers};
use crate::{AddressMode, Filter, ImageState, Sampler, StoreOptions, settings};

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
pub struct Tables {
    /// Each material has a variant of its own here, so that its chunks are one range.
    data: Box<Rows>,
    rows: Vec<[u32; 4]>,
}

matgraph_graph::debug_by_name!(Tables);

/// One material in the [`Tables`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableEntry {
    /// Its `material`, and the index of its row.
    pub id: u32,
    /// The chunks of `mg_table` that are its own.
    pub chunks: Range<usize>,
    /// For each parameter, the bytes of `mg_table` that depend on it.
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
        let Sampler { address, filter } = Sampler::of(sampling.state);
        BoundImage {
            kind: sampling.dimension.name(),
            pair,
            texture: sampling.texture.clone(),
            is_decoded: sampling.is_decoded_first(),
            address: address.map(|mode| match mode {
                AddressMode::Repeat => "repeat",
                AddressMode::Clamp => "clamp",
                AddressMode::Mirror => "mirror",
            }),
            is_nearest: filter == Filter::Nearest,
            is_anisotropic: filter == Filter::Anisotropic,
        }
    }
}

impl Tables {
    /// Empty tables.
    pub fn new(options: &ShaderOptions) -> Tables {
        let mut shader = options.clone();
        shader.tier = Tier::Portable;
        shader.has_history = false;
        let options = StoreOptions { shader, binding_bytes: u64::MAX, ..StoreOptions::default() };
        Tables { data: Rows::new(options).into(), rows: Vec::new() }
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
        let (data, values) = (&mut *self.data, material.values());
        let variant = data
            .variants
            .insert_assigned(
                material.graph(),
                (compiled, &values),
                assignment,
                &mut data.table,
                &data.options,
            )
            .expect("globals keep their defaults, which fit");
        let key = data.instances.add(None);
        for (id, value) in material.overrides() {
            data.instances.replace(key, id.index(), Some(value.clone()));
        }
        data.rewrite(key, variant);

        let (preshader, mut registers) =
            (data.variant(key).preshader.clone(), Registers::default());
        preshader.run(&data.variant(key).whole, &mut registers, |index| values[index]);
        let slots = data.identity(key).samplers.shown.clone();
        let mut images: Vec<BoundImage> = Vec::new();
        for (at, (_, sampling)) in
            preshader.samplings(&registers, |index| values[index]).iter().enumerate()
        {
            let Some(sampled) = slots[at].sampled else { continue };
            let is_there = exists(&sampling.texture);
            samplers::set_image(
                data,
                sampled.image,
                if is_there { ImageState::Ready } else { ImageState::Absent },
            );
            let image =
                BoundImage::new(sampling, data.classes[data.class(key)].arrangement.numbers[at]);
            if is_there
                && images.iter().all(|known| (known.kind, known.pair) != (image.kind, image.pair))
            {
                images.push(image);
            }
        }
        let row = data.row(key);
        self.rows.push(row);
        TableEntry {
            id: self.rows.len() as u32 - 1,
            chunks: row[usize::from(FRAME)] as usize..data.table.values().len(),
            offsets: (0..values.len())
                .map(|index| settings::offsets(data, key, index).collect())
                .collect(),
            images,
        }
    }

    /// `mg_rows`: for each material, the chunks at which its four segments start.
    pub fn rows(&self) -> &[[u32; 4]] {
        &self.rows
    }

    /// `mg_table`.
    pub fn values(&self) -> &[[f32; 4]] {
        self.data.table.values()
    }
}
