//! Makes the KTX2 files of one image. The image's name has a hash of everything that went into it,
//! so that a later build can reuse the image from this one.

use std::sync::Mutex;

use matgraph_codegen::TileGrid;
use matgraph_graph::packed::PackedImage;
use matgraph_graph::packed::stored::ImageForm;
use matgraph_graph::{
    Code, ColorSpace, Compression, Decode, Diagnostic, Diagnostics, ImageFiles, MipRule, Pack,
    Resolver, SmolStr, Texture, Transfer,
};
use rustc_hash::FxHashMap;
use wgpu::Features;

use super::compress::{Source, format_of};
use super::profile::Family;
use super::spool::Spool;
use super::usage::{MipCurve, Usage, needs_baking};
use super::{Packer, mip_rules};
use crate::textures::formats::{self, Header, Wanted, ktx};
use crate::textures::levels::Levels;
use crate::textures::raster::{Channels, Depth};
use crate::textures::read::{self, FAMILIES};
use crate::textures::shape;

/// A part of each image's hash. Raise it whenever the same images start to give other bytes.
const REVISION: u8 = 4;
const LONGEST_STEM: usize = 40;

pub(super) struct Baker<'b> {
    packer: &'b Packer,
    resolver: &'b dyn Resolver,
    previous: Option<&'b Pack>,
    spool: Spool,
    /// Every name that a node may give as a layer.
    layers: Vec<SmolStr>,
    /// The header of each raw texture, and whether its file may bring its own mip levels. They are
    /// cached since many materials ask about one image.
    headers: Mutex<FxHashMap<Texture, Option<(Header, bool)>>>,
}

pub(super) struct Baked {
    /// The baked image, or `None` if the image, or any part of the composite, cannot be read.
    pub(super) image: Option<Texture>,
    pub(super) is_new: bool,
    pub(super) warnings: Diagnostics,
}

impl<'b> Baker<'b> {
    pub(super) fn new(
        packer: &'b Packer,
        previous: Option<&'b Pack>,
        spool: Spool,
        layers: Vec<SmolStr>,
    ) -> Baker<'b> {
        Baker {
            packer,
            resolver: packer.loader.resolver().as_ref(),
            previous,
            spool,
            layers,
            headers: Mutex::default(),
        }
    }

    /// The header of the image, or of the first of its tiles.
    fn header(&self, texture: &Texture) -> Option<(Header, bool)> {
        let headers = || self.headers.lock().expect("nothing panics under the lock");
        if let Some(&known) = headers().get(&texture.raw()) {
            return known;
        }
        let wanted = Wanted::whole(self.resolver.limits().image_bytes);
        let read = || match ImageFiles::read(texture, self.resolver).ok()? {
            ImageFiles::Single(path, bytes) => {
                let bytes = bytes.ok()?;
                Some((formats::header(&path, &bytes, wanted).ok()?, formats::has_levels(&bytes)))
            }
            ImageFiles::Tiles(_, tiles) => Some((
                formats::header(&tiles[0].path, &tiles[0].read(self.resolver).ok()?, wanted)
                    .ok()?,
                true,
            )),
        };
        let header = needs_baking(texture).then(read).flatten();
        headers().insert(texture.raw(), header);
        header
    }

    /// What images must have in common to go into a composite without loss: their size and their
    /// depth. A set of tiles has none, nor has a file that may bring its own mip levels.
    pub(super) fn texel_layout(&self, texture: &Texture) -> Option<([u32; 2], Depth)> {
        self.header(texture)
            .filter(|&(_, has_levels)| !has_levels)
            .map(|(header, _)| (header.size, header.depth))
    }

    /// The texture with its file's own curve as its colour space, if it follows that.
    pub(super) fn stated(&self, texture: &Texture) -> Texture {
        if !texture.follows_file() {
            return texture.clone();
        }
        let space = match parts_of(texture).first().and_then(|first| self.header(first)?.0.transfer)
        {
            Some(Transfer::Linear) => ColorSpace::Linear,
            Some(_) => ColorSpace::Srgb,
            None => texture.color_space(),
        };
        texture.clone().with_color_space(space).with_decode(Decode::BeforeFiltering)
    }

    /// Bakes an image. The warnings are derived from the finished file, so a build that reuses it
    /// gives the same ones.
    pub(super) fn bake(&self, texture: &Texture, usage: Usage) -> Result<Baked, Diagnostic> {
        let name = self.name(texture, usage);
        let mut warnings = Diagnostics::default();
        let reused = self.previous.and_then(|previous| previous.image(&format!("{name}.ktx2")));
        let reused = reused.filter(|image| image.packed().is_some_and(PackedImage::is_whole));
        let is_new = reused.is_none();
        let image = match reused {
            None => self.bake_anew(texture, usage, &name, &mut warnings)?,
            reused => reused,
        };
        let smallest = |image| {
            read::open_for(image, self.resolver, Features::empty(), 1, &mut Diagnostics::default())
        };
        if let Some(stored) = image.as_ref().and_then(smallest) {
            warnings.extend(shape::check(texture.path(), Header::of(&stored), usage.reads));
            warnings.extend(self.check_compression(texture, &stored));
        }
        Ok(Baked { image, is_new, warnings })
    }

    fn bake_anew(
        &self,
        texture: &Texture,
        usage: Usage,
        name: &str,
        warnings: &mut Diagnostics,
    ) -> Result<Option<Texture>, Diagnostic> {
        let mut forms: Vec<ImageForm> = Vec::new();
        if !self.add_forms(texture, usage, &mut forms, warnings)?
            || texture.is_composite() && !warnings.is_empty()
        {
            return Ok(None);
        }
        for layer in self.layers.iter().filter(|_| usage.reads.by_layer) {
            if !self.add_forms(
                &texture.clone().with_layer(layer),
                usage,
                &mut forms,
                &mut Diagnostics::default(),
            )? {
                forms.push(ImageForm {
                    layer: layer.clone(),
                    family: 0,
                    may_have_tiles: false,
                    parts: Vec::new(),
                });
            }
        }
        // A flaw shows only when the source is read, so a flawed image gets a name that the next
        // build will not look for.
        let ending = if warnings.is_empty() { "ktx2" } else { "flawed.ktx2" };
        Ok(Some(self.spool.texture(&format!("{name}.{ending}"), forms)))
    }

    /// Adds a form for each of the profile's kinds of GPU, and gives whether the image could be read.
    fn add_forms(
        &self,
        texture: &Texture,
        usage: Usage,
        forms: &mut Vec<ImageForm>,
        warnings: &mut Diagnostics,
    ) -> Result<bool, Diagnostic> {
        let Some(opened) = read::open(texture, self.resolver, warnings) else { return Ok(false) };
        let transfer = match usage.mip_curve {
            MipCurve::Agreed(transfer) => transfer,
            MipCurve::Unsampled | MipCurve::Disputed => Transfer::Linear,
        };
        let levels = self.with_mip_levels(opened, texture, usage, warnings);
        let mut added = Vec::new();
        for &family in self.packer.profile.families() {
            let encoded = self.encoded(&levels, texture, usage, family);
            let encoded = encoded.as_ref().unwrap_or(&levels);
            let needed = encoded.format.required_features();
            let family = FAMILIES.iter().rposition(|&own| needed.contains(own)).unwrap_or(0) as u8;
            if !added.contains(&family) {
                added.push(family);
                let (bytes, cuts) = ktx::write(encoded, transfer);
                let parts = self.spool.add(&bytes, &cuts, self.resolver.limits().file_bytes)?;
                let may_have_tiles = levels.origin.tiles != TileGrid::default();
                forms.push(ImageForm {
                    layer: texture.layer().into(),
                    family,
                    may_have_tiles,
                    parts,
                });
            }
        }
        Ok(true)
    }

    fn with_mip_levels(
        &self,
        mut levels: Levels,
        texture: &Texture,
        usage: Usage,
        warnings: &mut Diagnostics,
    ) -> Levels {
        let MipCurve::Agreed(transfer) = usage.mip_curve else { return levels };
        // A compressed file cannot get levels without a change to its texels.
        if levels.has_smaller_levels() || levels.format.is_compressed() && !self.compresses(usage) {
            return levels;
        }
        let count = levels.most_levels();
        levels = levels.extended(count, transfer);
        for (lane, rule) in mip_rules::rules_of(texture) {
            if levels.slices == 1 {
                mip_rules::apply(&mut levels, lane, rule, self.resolver, warnings);
            }
        }
        levels
    }

    fn compresses(&self, usage: Usage) -> bool {
        self.packer.compresses && !usage.reads.is_lossless
    }

    /// Compresses the levels. Returns `None` if they stay as they are.
    fn encoded(
        &self,
        levels: &Levels,
        texture: &Texture,
        usage: Usage,
        family: Family,
    ) -> Option<Levels> {
        let is_in_family = levels.format.required_features().contains(FAMILIES[family as usize]);
        if !self.compresses(usage) || is_in_family {
            return None;
        }
        let is_color = !matches!(
            usage.mip_curve,
            MipCurve::Agreed(Transfer::Linear) | MipCurve::Unsampled | MipCurve::Disputed
        );
        let channels = usage.reads.channels | if is_color { 0b111 } else { 0 };
        let decoded = levels.format.is_compressed().then(|| levels.clone().decoded());
        let image = decoded.as_ref().unwrap_or(levels);
        if Depth::of(image.format) == Some(Depth::Byte)
            && let Some(smaller) = (Source { image, channels, is_color })
                .compressed(family, wanted_compression(texture))
        {
            return Some(smaller);
        }
        let fewer = if channels <= 0b01 { Channels::Red } else { Channels::Rg };
        let has_unread = channels <= 0b11
            && levels.channels == Channels::Rgba
            && Depth::of(levels.format).is_some();
        has_unread
            .then(|| levels.clone().map(|raster| raster.map(fewer, raster.depth, |texel| texel)))
    }

    /// The image's name in the pack, without its extension.
    fn name(&self, texture: &Texture, usage: Usage) -> String {
        let recipe = texture.composite().map(|composite| {
            let picks = composite.channels.each_ref().map(|part| Some(part.as_ref()?.1));
            (picks, composite.fill, composite.compression)
        });
        let limits = self.resolver.limits();
        let settings =
            (self.packer.compresses, self.packer.profile, limits.image_bytes, limits.file_bytes);
        let reads = (
            usage.reads.channels,
            usage.reads.is_lossless,
            usage.mip_curve,
            usage.reads.by_layer.then_some(&self.layers),
        );
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{REVISION} {reads:?} {settings:?} {recipe:?}").as_bytes());
        let parts = parts_of(texture);
        for part in &parts {
            self.hash_files(part, &mut hasher);
        }
        for (lane, rule) in mip_rules::rules_of(texture) {
            let numbers = match rule {
                MipRule::KeepCoverage { cutoff, .. } => [0, *cutoff, 0],
                MipRule::AddVariance { factor, normal_map, strength, .. } => {
                    self.hash_files(normal_map, &mut hasher);
                    [1, *factor, *strength]
                }
            };
            hasher.update(format!("{lane} {numbers:?}").as_bytes());
        }
        let stem = parts.first().and_then(|first| first.path().file_prefix()).unwrap_or_default();
        let stem: String = stem
            .to_string_lossy()
            .chars()
            .take(LONGEST_STEM)
            .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' })
            .collect();
        format!("{stem}.{:.24}", hasher.finalize().to_hex().as_str())
    }

    fn hash_files(&self, texture: &Texture, hasher: &mut blake3::Hasher) {
        let mut add = |cell: Option<[u32; 2]>, bytes: &[u8]| {
            hasher.update(format!("{cell:?}").as_bytes()).update(blake3::hash(bytes).as_bytes());
        };
        match ImageFiles::read(texture, self.resolver) {
            Ok(ImageFiles::Single(_, bytes)) => add(None, &bytes.unwrap_or_default()),
            Ok(ImageFiles::Tiles(_, tiles)) => {
                tiles.iter().for_each(|tile| {
                    add(Some(tile.cell), &tile.read(self.resolver).unwrap_or_default())
                });
            }
            Err(_) => add(None, &[]),
        }
    }

    /// Warns of a composite that has not got the compression that its node asks for.
    fn check_compression(&self, texture: &Texture, stored: &Levels) -> Option<Diagnostic> {
        let wanted = wanted_compression(texture);
        let has_bc = self.packer.compresses && self.packer.profile.families()[0] == Family::Bc;
        if !has_bc || format_of(wanted)? == stored.format {
            return None;
        }
        let [width, height] = stored.origin.size;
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
