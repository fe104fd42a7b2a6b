//! The library code that shaders are put together from.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Snippet {
    Inverse,
    Texture,
    Hash,
    Perlin,
    Worley,
    Flake,
    Fresnel,
    Film,
    Lobes,
    Diffusion,
    Hair,
    NoHair,
    Shading,
    Refraction,
    Environment,
    Transmission,
    Pbr,
    Sampling,
    Gbuffer,
    Fullscreen,
    History,
    Neighbours,
    Element,
    NormalMap,
    Curvature,
    TangentSpace,
}

/// What `#include` can name.
pub(crate) const INCLUDES: [(&str, &[Snippet]); 8] = [
    ("matgraph/shading", &[Snippet::Shading]),
    ("matgraph/environment", &[Snippet::Environment]),
    ("matgraph/transmission", &[Snippet::Transmission]),
    ("matgraph/antialiasing", &[Snippet::Curvature]),
    ("matgraph/pbr", &[Snippet::Pbr]),
    ("matgraph/gbuffer", &[Snippet::Gbuffer]),
    ("matgraph/fullscreen", &[Snippet::Fullscreen]),
    ("matgraph/noise", &[Snippet::Perlin, Snippet::Worley]),
];

/// Each snippet comes after those that it needs.
const SNIPPETS: [(Snippet, &str, &[Snippet]); 26] = [
    (Snippet::Inverse, include_str!("library/inverse.wgsl"), &[]),
    (Snippet::Texture, include_str!("library/texture.wgsl"), &[]),
    (Snippet::Hash, include_str!("library/hash.wgsl"), &[]),
    (Snippet::Perlin, include_str!("library/perlin.wgsl"), &[Snippet::Hash]),
    (Snippet::Worley, include_str!("library/worley.wgsl"), &[Snippet::Hash]),
    (Snippet::Flake, include_str!("library/flake.wgsl"), &[Snippet::Hash]),
    (Snippet::Fresnel, include_str!("library/fresnel.wgsl"), &[]),
    (Snippet::Film, include_str!("library/film.wgsl"), &[Snippet::Fresnel]),
    (Snippet::Lobes, include_str!("library/lobes.wgsl"), &[Snippet::Fresnel]),
    (Snippet::Diffusion, include_str!("library/diffusion.wgsl"), &[Snippet::Fresnel]),
    (Snippet::Hair, include_str!("library/hair.wgsl"), &[Snippet::Lobes]),
    (Snippet::NoHair, include_str!("library/no_hair.wgsl"), &[]),
    (
        Snippet::Shading,
        include_str!("library/shading.wgsl"),
        &[Snippet::Film, Snippet::Lobes, Snippet::Diffusion, Snippet::NoHair],
    ),
    (Snippet::Refraction, include_str!("library/refraction.wgsl"), &[Snippet::Shading]),
    (Snippet::Environment, include_str!("library/environment.wgsl"), &[Snippet::Refraction]),
    (Snippet::Transmission, include_str!("library/transmission.wgsl"), &[Snippet::Refraction]),
    (Snippet::Pbr, include_str!("library/pbr.wgsl"), &[Snippet::Shading]),
    (Snippet::Sampling, include_str!("library/sampling.wgsl"), &[Snippet::Texture]),
    (Snippet::Gbuffer, include_str!("library/gbuffer.wgsl"), &[]),
    (Snippet::Fullscreen, include_str!("library/fullscreen.wgsl"), &[]),
    (Snippet::History, include_str!("library/history.wgsl"), &[]),
    (Snippet::Neighbours, include_str!("library/neighbours.wgsl"), &[]),
    (Snippet::Element, include_str!("library/software/element.wgsl"), &[]),
    (Snippet::NormalMap, include_str!("library/normal_map.wgsl"), &[]),
    (Snippet::Curvature, include_str!("library/curvature.wgsl"), &[]),
    (Snippet::TangentSpace, include_str!("library/tangent_space.wgsl"), &[]),
];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Snippets(u32);

impl Snippets {
    /// Adds a snippet and those that it needs.
    pub(crate) fn add(&mut self, snippet: Snippet) {
        self.0 |= 1 << snippet as u32;
        for &needed in SNIPPETS[snippet as usize].2.iter() {
            self.add(needed);
        }
    }

    pub(crate) fn join(&mut self, other: Snippets) {
        self.0 |= other.0;
    }

    pub(crate) fn has(self, snippet: Snippet) -> bool {
        self.0 >> snippet as u32 & 1 != 0
    }

    pub(crate) fn sources(self) -> impl Iterator<Item = &'static str> {
        let is_replaced = move |snippet| snippet == Snippet::NoHair && self.has(Snippet::Hair);
        SNIPPETS.iter().filter(move |row| self.has(row.0) && !is_replaced(row.0)).map(|row| row.1)
    }
}
