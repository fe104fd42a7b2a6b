//! Composite textures: images whose channels come from other images, which are called their
//! *parts*. A composite lets a graph read several grey maps with one sample and one binding.
//!
//! `rewrite.rs` finds the images that can be joined, `split.rs` samples a part separately where it
//! cannot be, and `reads.rs` finds which channels a pack must keep.
//!
//! - A part is never itself a composite.
//! - A composite that the packer made draws just as its separate images did, whatever an instance
//!   overrides.

mod channels;
mod node;
mod reads;
mod rewrite;
mod split;

pub use self::node::{CompositeNode, CompositePart};
pub use self::reads::{Reads, TextureReads};
pub use self::split::SplitComposites;
use crate::Texture;

/// How to put an image together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Composite {
    /// For each channel, the image that gives it and the channel of that image. The image is never
    /// a composite.
    pub channels: [Option<(Texture, u8)>; 4],
    /// What a channel holds while its image is absent.
    pub fill: [u8; 4],
    /// How a pack stores it.
    pub compression: Compression,
    /// Used only by a *view*, which stands for some channels of a packed composite. It has a bit
    /// for each channel that had an image there.
    pub packed_channels: u8,
}

/// In the order of the `composite` node's choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Compression {
    #[default]
    Auto,
    None,
    Bc1,
    Bc3,
    Bc4,
    Bc5,
    Bc7,
}

impl Compression {
    /// Every choice.
    pub const ALL: [Compression; 7] =
        [Self::Auto, Self::None, Self::Bc1, Self::Bc3, Self::Bc4, Self::Bc5, Self::Bc7];
}

impl Texture {
    /// Whether this is a view, which stands for some channels of a packed composite.
    #[doc(hidden)]
    pub fn is_view(&self) -> bool {
        self.composite().is_some_and(|composite| composite.packed_channels != 0)
    }
}

impl Composite {
    /// A bit for each channel that has an image.
    fn filled_channels(&self) -> u8 {
        (0..4).filter(|&at| self.channels[at].is_some()).map(|at| 1 << at).sum()
    }

    /// Makes the texture, which has the encoding of its first part. The parts may themselves be
    /// composites here. If they are exactly the channels of one packed composite, the result is
    /// that composite.
    pub fn into_texture(mut self) -> Texture {
        let Some(first) = self
            .channels
            .iter()
            .flatten()
            .map(|entry| entry.0.clone())
            .find(|part| !part.is_none())
        else {
            return Texture::none();
        };
        for entry in &mut self.channels {
            *entry = entry.take().and_then(|(part, channel)| match part.composite() {
                Some(inner) => inner.channels[usize::from(channel)].clone(),
                None => (!part.is_none()).then(|| (part.raw(), channel)),
            });
        }
        let mut parts = (0..)
            .zip(&self.channels)
            .filter_map(|(at, entry)| Some((at, entry.as_ref()?)))
            .peekable();
        let whole = parts.peek().map(|(_, (image, _))| image.clone()).filter(|image| {
            first.composite().is_some_and(|view| view.packed_channels == self.filled_channels())
                && parts.all(|(at, (own, channel))| (own, *channel) == (image, at))
        });
        whole.unwrap_or_else(|| self.wrapped()).encoded_as(&first)
    }

    /// The view that replaces `part` once this composite has become the image `packed`.
    pub fn view(&self, part: &Texture, packed: &Texture) -> Texture {
        let mut view =
            Composite { packed_channels: self.filled_channels(), ..Composite::default() };
        for (at, entry) in (0..).zip(&self.channels) {
            if let Some((_, channel)) = entry.as_ref().filter(|entry| entry.0 == part.raw()) {
                view.channels[usize::from(*channel)] = Some((packed.raw(), at));
            }
        }
        view.wrapped().encoded_as(part)
    }

    pub(crate) fn wrapped(self) -> Texture {
        let mut texture = Texture::new("composite");
        texture.composite = Some(self.into());
        texture
    }
}
