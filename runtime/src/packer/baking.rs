//! Makes the KTX2 file of one image. Its name has a hash of all that went into it, so that a later
//! build can take it from this one.

use image::ImageDecoder;
use matgraph_graph::{
    Code, Compression, Diagnostic, Diagnostics, Pack, Resolver, Texture, Transfer,
};

use super::compress::compressed;
use crate::textures::ktx;
use crate::textures::levels::Encoding;
use crate::textures::picture::Picture;
use crate::textures::read::{self, Opened};

/// It rises whenever the same sources give other bytes.
const REVISION: u8 = 2;
const LONGEST_STEM: usize = 40;

/// How materials read an image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    /// The curve under which its mip levels are averaged. `None` if its readers disagree.
    pub(super) transfer: Option<Transfer>,
    /// A bit for each that is read.
    pub(super) channels: u8,
}

pub(super) struct Baker<'b> {
    pub(super) resolver: &'b dyn Resolver,
    pub(super) previous: Option<&'b Pack>,
    pub(super) compresses: bool,
}

#[derive(Default)]
pub(super) struct Baked {
    pub(super) image: Option<Texture>,
    pub(super) is_new: bool,
    pub(super) warnings: Diagnostics,
}

impl Baker<'_> {
    /// What images must have in common to go into a composite without loss: their size and their depth.
    pub(super) fn kind_of(&self, texture: &Texture) -> Option<((u32, u32), bool)> {
        let bytes = (texture.host_name().is_none())
            .then(|| read::contents(texture, self.resolver).ok())??;
        let decoder = read::reader(texture.path(), &bytes, self.resolver.limits().image_bytes)
            .ok()?
            .into_decoder()
            .ok()?;
        Some((decoder.dimensions(), read::has_bytes(decoder.color_type())))
    }

    pub(super) fn bake(&self, texture: &Texture, how: Use) -> Baked {
        let name = self.name(texture, how);
        let mut warnings = Diagnostics::default();
        if let Some(image) = self.previous.and_then(|previous| previous.image(&name)) {
            return Baked { image: Some(image), ..Baked::default() };
        }
        let file = read::open(texture, self.resolver, &mut warnings)
            .map(|opened| self.encode(texture, opened, how, &mut warnings));
        Baked {
            is_new: file.is_some(),
            image: file.map(|file| Texture::embedded(name, file)),
            warnings,
        }
    }

    fn name(&self, texture: &Texture, how: Use) -> String {
        let recipe = texture.composite().map(|composite| {
            (
                composite.channels.each_ref().map(|entry| entry.as_ref().map(|entry| entry.1)),
                composite.fill,
                composite.compression,
            )
        });
        let sources: Vec<&Texture> = texture.composite().map_or(vec![texture], |composite| {
            composite.channels.iter().flatten().map(|entry| &entry.0).collect()
        });
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{REVISION} {how:?} {} {recipe:?}", self.compresses).as_bytes());
        for source in &sources {
            let tiles = matgraph_graph::tiles(source.path())
                .map(|tile| self.resolver.read(&tile.1).unwrap_or_default());
            let contents = [read::contents(source, self.resolver).unwrap_or_default()]
                .into_iter()
                .chain(tiles.map(Into::into));
            for bytes in contents {
                hasher.update(blake3::hash(&bytes).as_bytes());
            }
        }
        let stem = sources
            .first()
            .and_then(|first| first.path().file_prefix())
            .unwrap_or_default()
            .to_string_lossy();
        let stem: String = stem
            .chars()
            .take(LONGEST_STEM)
            .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' })
            .collect();
        format!("{stem}.{:.24}.ktx2", hasher.finalize().to_hex().as_str())
    }

    fn encode(
        &self,
        texture: &Texture,
        opened: Opened,
        how: Use,
        warnings: &mut Diagnostics,
    ) -> Vec<u8> {
        let transfer = how.transfer.unwrap_or(Transfer::Linear);
        let (image, tiles) = match opened {
            Opened::Levels(levels)
                if levels.encoding.format().is_some()
                    && (levels.levels.len() > 1 || !self.compresses) =>
            {
                return ktx::write(&levels, transfer);
            }
            other => other.into_image(),
        };
        let mut picture = Picture::new(image, transfer, false);
        picture.tiles = tiles;
        // Where readers disagree, each makes its own levels when the pack is loaded.
        let count = how.transfer.map_or(1, |_| picture.longest_side().ilog2() + 1);
        let levels = picture.into_levels(count);

        let wanted =
            texture.composite().map_or(Compression::Auto, |composite| composite.compression);
        let can_be_compressed =
            levels.encoding == Encoding::RGBA && levels.size.iter().all(|side| side % 4 == 0);
        if self.compresses
            && !can_be_compressed
            && !matches!(wanted, Compression::Auto | Compression::None)
        {
            let warning = Diagnostic::warning(
                Code::Unsupported,
                format!(
                    "a composite of {} by {} texels is stored without {wanted:?}",
                    levels.size[0], levels.size[1]
                ),
            );
            warnings
                .push(warning.with_help(
                    "give its sources eight bits, and sides that are multiples of four",
                ));
        }
        // Formats of fewer channels have no sRGB form.
        let channels = if transfer == Transfer::Linear { how.channels } else { how.channels | 7 };
        let smaller = (self.compresses && can_be_compressed)
            .then(|| compressed(&levels, wanted, channels))
            .flatten();
        ktx::write(&smaller.unwrap_or(levels), transfer)
    }
}
