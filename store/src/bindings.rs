//! The material bind group as plain data, and how a material's images are arranged in it.

use matgraph_codegen::{
    Address, Dimension, FIRST_SPECIAL_BINDING, HISTORY_BINDING, Program, Requirements,
    SamplerState, Sampling, Shader, ShaderOptions, Tier,
};

use crate::handles::ImageKey;
use crate::images::Images;
use crate::pool::slot;
use crate::{Error, ImageId, StoreOptions, TableId};

/// How many low bits of a bindless sampler slot hold the index of its sampler.
const SAMPLER_BITS: u32 = 5;

/// What a sampler does outside the unit square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressMode {
    /// The image repeats.
    #[default]
    Repeat,
    /// The texels of the edge go on.
    Clamp,
    /// Every other repeat is mirrored.
    Mirror,
}

/// How a sampler filters, within a mip level and between two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Trilinear. A host may make this anisotropic too, as a quality setting.
    #[default]
    Linear,
    /// The nearest texel of the nearest level.
    Nearest,
    /// Anisotropic, because the material asks for it.
    Anisotropic,
}

/// One of the few samplers that materials use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// For u and for v. A volume's w is as its u.
    pub address: [AddressMode; 2],
    /// The filter.
    pub filter: Filter,
}

/// What one binding of the material bind group holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// A table, read only.
    Table(TableId),
    /// A view of this dimension. Where there is no image, or it is not ready, bind any such view:
    /// no picture shows it. All but [`Dimension::Depth`] are filtered.
    Image(Dimension, Option<ImageId>),
    /// A filtering sampler.
    Sampler(Sampler),
    /// An array of this many 2D views, with each image at its [`index`](ImageId::index).
    ImageArray(u32),
    /// An array of [`Sampler::all`].
    SamplerArray,
}

/// The contents of a material bind group. Classes with equal bindings can share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bindings {
    capacity: Capacity,
    requirements: Requirements,
    rows: TableId,
    page: u32,
    /// The image of each 2D binding. A binding with `None` is never read.
    flat: Vec<Option<SampledImage>>,
    /// The image of each other binding, in the order of [`Requirements::special_slots`].
    special: Vec<Option<SampledImage>>,
}

/// The sizes that the options fix for every bind group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Capacity {
    /// The length of the bindless tier's array.
    array_length: Option<u32>,
    textures: u32,
    has_history: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SampledImage {
    pub(crate) image: ImageKey,
    pub(crate) sampler: Sampler,
}

/// Where the images of one material are bound.
pub(crate) struct Arrangement {
    pub(crate) bindings: Bindings,
    /// For each sampler slot, the number that tells the shader which binding to read.
    pub(crate) numbers: Vec<u32>,
    /// Whether the bind group has room for the images.
    pub(crate) fits: Result<(), Error>,
}

impl Sampler {
    /// How many samplers there are.
    #[doc(hidden)]
    pub const COUNT: usize = 27;

    /// Every sampler, in the order of its [`index`](Sampler::index).
    pub fn all() -> impl Iterator<Item = Sampler> {
        let modes = [AddressMode::Repeat, AddressMode::Clamp, AddressMode::Mirror];
        let filters = [Filter::Linear, Filter::Nearest, Filter::Anisotropic];
        (0..Sampler::COUNT).map(move |index| Sampler {
            address: [modes[index % 3], modes[index / 3 % 3]],
            filter: filters[index / 9],
        })
    }

    /// The sampler's position in [`Sampler::all`].
    pub fn index(self) -> usize {
        self.address[0] as usize + 3 * self.address[1] as usize + 9 * self.filter as usize
    }

    pub(crate) fn of(state: SamplerState) -> Sampler {
        let address = state.address.map(|address| match address {
            Address::Repeat => AddressMode::Repeat,
            // Clamping is enough for a constant border, since the shader itself gives the node's
            // default outside the image.
            Address::Constant | Address::Clamp => AddressMode::Clamp,
            Address::Mirror => AddressMode::Mirror,
        });
        let filter = match (state.is_nearest, state.is_anisotropic) {
            (true, _) => Filter::Nearest,
            (false, true) => Filter::Anisotropic,
            (false, false) => Filter::Linear,
        };
        Sampler { address, filter }
    }
}

impl SampledImage {
    /// Counts a user of the image that a sampling reads, if it reads any.
    pub(crate) fn acquire(sampling: &Sampling, images: &mut Images) -> Option<SampledImage> {
        Some(SampledImage {
            image: images.acquire(sampling)?,
            sampler: Sampler::of(sampling.state),
        })
    }
}

impl Bindings {
    /// A group without images that fits a shader. Its entries give the layout of the shader's
    /// pipelines, and shaders with equal ones can share a layout.
    pub fn layout_of(shader: &Shader, options: &StoreOptions) -> Bindings {
        Bindings::empty(shader.requirements(), options)
    }

    fn empty(requirements: Requirements, options: &StoreOptions) -> Bindings {
        let shader = &options.shader;
        // The array has one more entry, which stands in for absent images.
        let array_length = (shader.tier == Tier::Bindless).then_some(options.bindless_images + 1);
        Bindings {
            capacity: Capacity {
                array_length,
                textures: shader.textures,
                has_history: shader.has_history,
            },
            requirements: requirements.of_bindings(),
            rows: TableId::Rows,
            page: 0,
            flat: Vec::new(),
            special: Vec::new(),
        }
    }

    /// Each binding's number, and what it holds.
    pub fn entries(&self) -> Vec<(u32, Binding)> {
        let pair = |dimension, sampled: Option<&Option<SampledImage>>| {
            let sampled = sampled.copied().flatten();
            [
                Binding::Image(dimension, sampled.map(|own| ImageId(own.image))),
                Binding::Sampler(sampled.map(|own| own.sampler).unwrap_or_default()),
            ]
        };
        let mut first = vec![Binding::Table(self.rows), Binding::Table(TableId::Values(self.page))];
        match self.capacity.array_length {
            Some(length) => first.extend([Binding::ImageArray(length), Binding::SamplerArray]),
            None => {
                let count = self.requirements.flat_slots(self.capacity.textures) as usize;
                first.extend((0..count).flat_map(|at| pair(Dimension::Flat, self.flat.get(at))));
            }
        }
        let mut entries: Vec<(u32, Binding)> = (0..).zip(first).collect();
        if self.capacity.has_history {
            entries.push((HISTORY_BINDING, Binding::Table(TableId::History(self.page))));
        }
        let special = self.requirements.special_slots().enumerate();
        let special =
            special.flat_map(|(at, (dimension, _))| pair(dimension, self.special.get(at)));
        entries.extend((FIRST_SPECIAL_BINDING..).zip(special));
        entries
    }

    /// The group to bind with one of a class's shaders, or with [a cut](Shader::cut) of one. If the
    /// shader reads no image, as in most depth passes, many classes give the same group.
    pub fn for_shader(&self, shader: &Shader) -> Bindings {
        if shader.reads_images() {
            return self.clone();
        }
        Bindings {
            requirements: Requirements::default(),
            flat: Vec::new(),
            special: Vec::new(),
            ..*self
        }
    }

    /// The group with which a [previous](crate::DrawKey::previous) class draws the instances that
    /// have left it.
    pub fn with_previous_rows(&self) -> Bindings {
        Bindings { rows: TableId::PreviousRows, ..self.clone() }
    }

    pub(crate) fn in_page(&self, page: usize) -> Bindings {
        Bindings { page: page as u32, ..self.clone() }
    }
}

impl Arrangement {
    /// Assigns images to bindings. `sampled` has the image of each sampler slot of `layout`.
    pub(crate) fn new(
        layout: &Program,
        sampled: impl Iterator<Item = Option<SampledImage>>,
        images: &Images,
        options: &StoreOptions,
    ) -> Arrangement {
        let mut bindings = Bindings::empty(layout.requirements(), options);
        let is_shared = options.shader.shares_bindings(layout);
        let mut by_dimension: [Vec<Option<SampledImage>>; Dimension::ALL.len()] =
            Default::default();
        let mut highest_index = 0;
        let mut number = |sampled: Option<SampledImage>| {
            let dimension = sampled.map_or(Dimension::Flat, |own| images.dimension(own.image));
            let alike = &mut by_dimension[dimension as usize];
            match sampled {
                Some(own)
                    if dimension == Dimension::Flat && options.shader.tier == Tier::Bindless =>
                {
                    highest_index = highest_index.max(slot(own.image));
                    slot(own.image) << SAMPLER_BITS | own.sampler.index() as u32
                }
                None if is_shared => 0,
                _ if is_shared
                    && let Some(at) = alike.iter().position(|&known| known == sampled) =>
                {
                    at as u32
                }
                _ => {
                    alike.push(sampled);
                    alike.len() as u32 - 1
                }
            }
        };
        let numbers = sampled.map(&mut number).collect();

        bindings.flat = std::mem::take(&mut by_dimension[Dimension::Flat as usize]);
        while bindings.flat.pop_if(|sampled| sampled.is_none()).is_some() {}
        let special = bindings.requirements.special_slots();
        bindings.special = special
            .map(|(dimension, at)| {
                by_dimension[dimension as usize].get(at as usize).copied().flatten()
            })
            .collect();

        let count_of = |dimension: Dimension| by_dimension[dimension as usize].len();
        let limit = bindings.requirements.flat_slots(options.shader.textures);
        let fits = match Dimension::ALL.into_iter().find(|&own| count_of(own) > own.room()) {
            Some(kind) => Err(Error::TooManyOfKind {
                kind: kind.name(),
                count: count_of(kind),
                limit: kind.room(),
            }),
            None if highest_index > options.bindless_images => {
                Err(Error::ImageArrayFull { limit: options.bindless_images })
            }
            None if bindings.flat.len() > limit as usize => {
                Err(Error::TooManyImages { count: bindings.flat.len(), limit })
            }
            None => Ok(()),
        };
        Arrangement { bindings, numbers, fits }
    }
}

/// Checks that a store with these options could bind a program's images, which are given by sampler
/// slot.
pub fn check_bindings<'s>(
    program: &Program,
    samplings: impl Iterator<Item = &'s Sampling>,
    shader: &ShaderOptions,
) -> Result<(), Error> {
    let mut images = Images::default();
    let sampled: Vec<_> =
        samplings.map(|sampling| SampledImage::acquire(sampling, &mut images)).collect();
    let options = StoreOptions { shader: shader.clone(), ..StoreOptions::default() };
    Arrangement::new(program, sampled.into_iter(), &images, &options).fits
}
