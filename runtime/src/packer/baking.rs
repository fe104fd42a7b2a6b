//! Makes the KTX2 file of one image. Its name has a hash of all that went into it, so that a later
//! build can take it from this one.

use std::sync::Mutex;

use matgraph_graph::{
    Code, Compression, Diagnostic, Diagnostics, ImageFiles, Pack, Resolver, Texture, Transfer,
};
use rustc_hash::FxHashMap;

use super::compress::{compressed, encoding_of};
use super::usage::{MipCurve, Usage, needs_baking};
use crate::textures::header::{self, Header};
use crate::textures::ktx;
use crate::textures::levels::Encoding;
use crate::textures::picture::Picture;
use crate::textures::read::{self, Opened};

/// The number rises whenever the same images give other bytes.
const REVISION: u8 = 3;
const LONGEST_STEM: usize = 40;

pub(super) struct Baker<'b> {
    resolver: &'b dyn Resolver,
    previous: Option<&'b Pack>,
    compresses: bool,
    /// By the raw texture, since many materials ask about one image.
    layouts: Mutex<FxHashMap<Texture, Option<Header>>>,
}

pub(super) struct Baked {
    /// `None` if the image, or any part of the composite, cannot be read.
    pub(super) image: Option<Texture>,
    pub(super) is_new: bool,
    pub(super) warnings: Diagnostics,
}

impl<'b> Baker<'b> {
    pub(super) fn new(packer: &'b super::Packer, previous: Option<&'b Pack>) -> Baker<'b> {
        Baker {
            resolver: packer.loader.resolver().as_ref(),
            previous,
            compresses: packer.compresses,
            layouts: Mutex::default(),
        }
    }

    /// What images must have in common to go into a composite without loss: their size and their
    /// depth. A set of tiles has none, nor has a file that may bring its own mip levels.
    pub(super) fn texel_layout(&self, texture: &Texture) -> Option<Header> {
        if !needs_baking(texture) {
            return None;
        }
        let layouts = || self.layouts.lock().expect("nothing panics under the lock");
        if let Some(&known) = layouts().get(&texture.raw()) {
            return known;
        }
        let most_bytes = self.resolver.limits().image_bytes;
        let layout = match ImageFiles::read(texture, self.resolver) {
            Ok(ImageFiles::Single(path, Ok(bytes))) if !read::has_levels(&bytes) => {
                header::read(&path, &bytes, most_bytes).ok()
            }
            _ => None,
        };
        layouts().insert(texture.raw(), layout);
        layout
    }

    /// The warnings come from the finished file, so a build that reuses it gives the same ones.
    pub(super) fn bake(&self, texture: &Texture, usage: Usage) -> Baked {
        let name = self.name(texture, usage);
        let mut warnings = Diagnostics::default();
        let reused = self.previous.and_then(|previous| previous.image(&name));
        let is_new = reused.is_none();
        let image = reused.or_else(|| {
            let opened = read::open(texture, self.resolver, &mut warnings)?;
            warnings
                .is_empty()
                .then(|| Texture::embedded(name, self.encode(texture, opened, usage)))
        });
        if let Some(stored) = image.as_ref().and_then(Texture::contents).and_then(ktx::describe) {
            warnings.extend(header::check_shape(texture, stored.size, usage.reads));
            warnings.extend(self.check_compression(texture, stored));
        }
        Baked { image, is_new, warnings }
    }

    fn name(&self, texture: &Texture, usage: Usage) -> String {
        let recipe = texture.composite().map(|composite| {
            let picks = composite.channels.each_ref().map(|part| Some(part.as_ref()?.1));
            (picks, composite.fill, composite.compression)
        });
        let parts = parts_of(texture);
        let settings = (self.compresses, self.resolver.limits().image_bytes);
        let reads = (usage.reads.channels, usage.reads.is_lossless, usage.mip_curve);
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{REVISION} {reads:?} {settings:?} {recipe:?}").as_bytes());
        for part in &parts {
            let (whole, tiles) = match ImageFiles::read(part, self.resolver) {
                Ok(ImageFiles::Single(_, bytes)) => (bytes.unwrap_or_default(), Vec::new()),
                Ok(ImageFiles::Tiles(_, tiles)) => (Default::default(), tiles),
                Err(_) => Default::default(),
            };
            hasher.update(blake3::hash(&whole).as_bytes());
            for (cell, _) in matgraph_graph::tiles(part.path()) {
                // An empty tile is a broken one, which an absent tile is not.
                let mut hash = [0; 32];
                if let Some(tile) = tiles.iter().find(|tile| tile.cell == cell) {
                    hash = blake3::hash(&tile.read(self.resolver).unwrap_or_default()).into();
                }
                hasher.update(&hash);
            }
        }
        let stem = parts.first().and_then(|first| first.path().file_prefix()).unwrap_or_default();
        let stem: String = stem
            .to_string_lossy()
            .chars()
            .take(LONGEST_STEM)
            .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' })
            .collect();
        format!("{stem}.{:.24}.ktx2", hasher.finalize().to_hex().as_str())
    }

    fn encode(&self, texture: &Texture, opened: Opened, usage: Usage) -> Vec<u8> {
        let (transfer, has_mip_levels) = match usage.mip_curve {
            MipCurve::Agreed(transfer) => (transfer, true),
            MipCurve::Unsampled | MipCurve::Disputed => (Transfer::Linear, false),
        };
        let compresses = self.compresses && !usage.reads.is_lossless;
        let (image, tiles) = match opened {
            // A file that a GPU takes, and to which there is nothing to add, stays as it is.
            Opened::Levels(levels)
                if levels.encoding.format().is_some()
                    && (levels.levels.len() > 1
                        || !compresses
                        || !has_mip_levels && levels.encoding.blocks().is_some()) =>
            {
                return ktx::write(&levels, transfer);
            }
            other => other.into_image(),
        };
        let mut largest = Picture::as_stored(image, transfer);
        largest.tiles = tiles;
        let count = if has_mip_levels { largest.longest_side().ilog2() + 1 } else { 1 };
        let levels = largest.into_levels(count);

        let fills_blocks = levels.size.iter().all(|side| side % 4 == 0);
        if !(compresses && fills_blocks && levels.encoding == Encoding::RGBA) {
            return ktx::write(&levels, transfer);
        }
        // Formats of fewer channels have no sRGB form.
        let channels = usage.reads.channels | if transfer == Transfer::Linear { 0 } else { 0b111 };
        let smaller = compressed(&levels, wanted_compression(texture), channels);
        ktx::write(&smaller.unwrap_or(levels), transfer)
    }

    /// Warns of a composite that has not got the compression that its node asks for.
    fn check_compression(&self, texture: &Texture, stored: ktx::Description) -> Option<Diagnostic> {
        let wanted = wanted_compression(texture);
        if !self.compresses || encoding_of(wanted)? == stored.encoding {
            return None;
        }
        let [width, height] = stored.size;
        let message =
            format!("a composite of {width} by {height} texels is stored without {wanted:?}");
        let help = "give its images eight bits and sides that are multiples of four, and name a \
                    format that has every channel in use";
        let warning = Diagnostic::warning(Code::Unsupported, message).with_help(help);
        Some(warning.in_file(parts_of(texture).first()?.path()))
    }
}

fn wanted_compression(texture: &Texture) -> Compression {
    texture.composite().map_or(Compression::Auto, |composite| composite.compression)
}

/// The parts of a composite, or else the texture itself.
fn parts_of(texture: &Texture) -> Vec<&Texture> {
    match texture.composite() {
        Some(composite) => composite.channels.iter().flatten().map(|(part, _)| part).collect(),
        None => vec![texture],
    }
}
