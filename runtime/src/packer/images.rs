//! Works out which images a library needs, how each is read, and what stands for it in the pack.

use indexmap::IndexMap;
use matgraph_codegen::{Compiled, Registers};
use matgraph_graph::{Material, ParameterKind, Texture};

use super::baking::{Baked, Use};

/// By the raw texture.
#[derive(Default)]
pub(super) struct Uses(pub(super) IndexMap<Texture, Use>);

/// The composites that one material reads, each with the sources that nothing else there reads.
#[derive(Default)]
pub(super) struct Views(Vec<(Texture, Texture)>);

pub(super) type Packed<'p> = IndexMap<&'p Texture, Baked>;

fn is_file(texture: &Texture) -> bool {
    !texture.is_none() && texture.host_name().is_none()
}

impl Uses {
    fn add(&mut self, texture: &Texture, own: Use) {
        let join = |known: &mut Use| {
            *known = Use {
                transfer: known.transfer.filter(|_| known.transfer == own.transfer),
                channels: known.channels | own.channels,
            }
        };
        if is_file(texture) {
            self.0.entry(texture.raw()).and_modify(join).or_insert(own);
        }
    }

    /// Adds the images of a material, and those that other values of its switches would read.
    pub(super) fn add_material(&mut self, material: &Material, compiled: &Compiled) -> Views {
        let (values, preshader) = (material.values(), compiled.preshader());
        let named: Vec<&Texture> = material.textures().filter(|texture| is_file(texture)).collect();
        if named.is_empty() {
            return Views::default();
        }
        let mut registers = Registers::default();
        preshader.run(&preshader.whole(), &mut registers, |index| values[index]);
        let samplings = preshader.samplings(&registers, |index| values[index]);
        // An instance may pick other code, or move an image to another node, and so read more channels.
        let is_settled = compiled
            .parameters()
            .all(|own| !own.picks_variant && own.parameter.kind != ParameterKind::Feature)
            && !preshader.selects_textures();
        let mut views = Views::default();
        for ((_, sampling), channels) in samplings.iter().zip(compiled.program().channels_read()) {
            self.add(
                &sampling.texture,
                Use {
                    transfer: Some(sampling.transfer()),
                    channels: if is_settled { channels } else { 15 },
                },
            );
            let sources = sampling
                .texture
                .composite()
                .into_iter()
                .flat_map(|composite| composite.channels.iter().flatten());
            views.0.extend(
                sources
                    .filter(|entry| material.only_composites(&entry.0))
                    .map(|entry| (entry.0.clone(), sampling.texture.raw())),
            );
        }
        for texture in named.into_iter().filter(|texture| views.composite_of(texture).is_none()) {
            if samplings.iter().all(|entry| entry.1.texture.raw() != texture.raw()) {
                self.unread(texture);
            }
        }
        views
    }

    /// Another variant or another material may read it in any way.
    fn unread(&mut self, texture: &Texture) {
        let transfer = self
            .0
            .get(&texture.raw())
            .map_or(Some(texture.color_space().parts().0), |known| known.transfer);
        self.add(texture, Use { transfer, channels: 15 });
    }
}

impl Views {
    fn composite_of(&self, texture: &Texture) -> Option<&Texture> {
        self.0.iter().find(|entry| entry.0 == texture.raw()).map(|entry| &entry.1)
    }

    /// What takes the place of a texture. An image that could not be read becomes none.
    pub(super) fn packed(&self, texture: &Texture, packed: &Packed<'_>) -> Texture {
        let image = |texture: &Texture| packed.get(&texture.raw())?.image.as_ref();
        let found = match self.composite_of(texture) {
            _ if !is_file(texture) => Some(texture.clone()),
            Some(whole) => whole
                .composite()
                .zip(image(whole))
                .map(|(composite, image)| composite.view(texture, image)),
            None => image(texture).map(|image| image.clone().encoded_as(texture)),
        };
        found.unwrap_or_else(Texture::none)
    }
}
