//! The structure of a program, which is what supersets compare.
//!
//! A structure writes each field as a value from the row, plus factors times the channels of some
//! images, plus factors times the results of a *subprogram*. The subprogram is whatever code is not
//! such a sum. Normals are such sums too, in the mesh's tangent frame.
//!
//! A structure with more images, terms or subprograms can draw a narrower one, by setting the extra
//! factors to zero. That makes it a superset.

use super::cost;
use crate::Requirements;
use crate::ir::{Inst, Op, ValueId, Varying};
use crate::program::surface::{Field, Stage};

/// A texel's first lanes are its channels. The three lanes from this one on hold the texel unpacked
/// as a normal map's direction.
pub(super) const UNPACKED: u8 = 4;

/// A factor, of the field's width, times these lanes of a value.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Term {
    pub(super) field: Field,
    pub(super) lanes: [u8; 3],
}

/// One read of an image.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct ImageRead {
    /// The terms that use the texel, sorted.
    pub(super) terms: Vec<Term>,
    /// A bit for each set of texture coordinates that the read can use.
    pub(super) sets: u8,
    /// Whether the coordinates are transformed.
    pub(super) is_transformed: bool,
    pub(super) is_decoded: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct Subprogram {
    /// The code in canonical order, with leaves where the preshader gives values.
    pub(super) insts: Vec<Inst>,
    /// The values that terms read.
    pub(super) results: Vec<ValueId>,
    /// The normals and tangents that the subprogram gives directly, and not as sums.
    pub(super) directions: Vec<(Field, ValueId)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Structure {
    pub(super) image_reads: Vec<ImageRead>,
    /// The subprograms, with their terms. A material has at most one, and a superset has several
    /// only if all are small.
    pub(super) parts: Vec<Part>,
    pub(super) host_fields: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(super) struct Part {
    pub(super) subprogram: Subprogram,
    /// For each result of the subprogram, the terms that use it, sorted.
    pub(super) terms: Vec<Vec<Term>>,
}

/// What the members of a superset must have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Kind {
    large_subprogram: Option<Subprogram>,
    /// Materials that move vertices stay apart, so that all others can share one depth shader.
    moves_vertices: bool,
    host_fields: u8,
}

impl Subprogram {
    /// Whether the subprogram is small enough for other materials to carry under a branch that they
    /// never take.
    pub(super) fn is_small(&self) -> bool {
        use Varying::*;
        let is_light = |inst: &Inst| match inst.op {
            Op::Varying(input) => {
                matches!(input, Position | Normal | Tangent | Facing | Uv(_) | Color(_) | MipScale)
            }
            Op::Global { .. } | Op::Array { .. } | Op::Fetch(_) => false,
            _ => true,
        };
        self.directions.is_empty()
            && self.insts.iter().all(is_light)
            && crate::ir::cost::of_insts(&self.insts) <= cost::SMALL_SUBPROGRAM
    }
}

impl Term {
    /// A term that spreads one lane to all lanes of the field.
    pub(super) fn spread(field: Field, lane: u8) -> Term {
        Term { field, lanes: [lane; 3] }
    }

    /// A term that takes three consecutive lanes.
    pub(super) fn straight(field: Field, first: u8) -> Term {
        Term { field, lanes: [first, first + 1, first + 2] }
    }
}

fn unite(terms: &mut Vec<Term>, more: &[Term]) {
    terms.extend(more);
    terms.sort_unstable();
    terms.dedup();
}

impl Structure {
    /// The slot program: what most textured materials need.
    pub(super) fn standard(host_fields: u8) -> Structure {
        use Field::*;
        let roughness = |lane| {
            [MetalRoughness, SpecularRoughness, TransmissionRoughness]
                .map(|field| Term::spread(field, lane))
        };
        let color =
            [BaseColor, MetalColor, TransmissionColor].map(|field| Term::straight(field, 0));
        let image_reads: [(&[&[Term]], bool); 6] = [
            (&[&color, &[Term::spread(Opacity, 3)]], true),
            (
                &[
                    &roughness(0),
                    &roughness(1),
                    &[Term::spread(Metalness, 2), Term::spread(Occlusion, 0)],
                ],
                false,
            ),
            (&[&[Term::spread(Metalness, 0)]], false),
            (&[&[Term::straight(Normal, UNPACKED)]], false),
            (&[&[Term::spread(Occlusion, 0)]], false),
            (&[&[Term::straight(Emission, 0)]], true),
        ];
        let image_read = |(parts, is_decoded): (&[&[Term]], bool)| {
            let mut terms = Vec::new();
            unite(&mut terms, &parts.concat());
            ImageRead { terms, sets: 1, is_transformed: true, is_decoded }
        };
        Structure {
            image_reads: image_reads.map(image_read).into(),
            parts: Vec::new(),
            host_fields,
        }
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.image_reads
            .iter()
            .flat_map(|image_read| &image_read.terms)
            .chain(self.parts.iter().flat_map(|part| &part.terms).flatten())
    }

    pub(super) fn kind(&self) -> Kind {
        let large = self
            .parts
            .first()
            .map(|part| &part.subprogram)
            .filter(|subprogram| !subprogram.is_small());
        Kind {
            large_subprogram: large.cloned(),
            moves_vertices: self.terms().any(|term| term.field.info().stage == Stage::Vertex),
            host_fields: self.host_fields,
        }
    }

    pub(super) fn directions(&self) -> &[(Field, ValueId)] {
        self.parts.first().map_or(&[], |part| &part.subprogram.directions)
    }

    pub(super) fn subprogram_insts(&self) -> impl Iterator<Item = &Inst> {
        self.parts.iter().flat_map(|part| &part.subprogram.insts)
    }

    pub(super) fn images(&self) -> usize {
        self.image_reads.len()
            + self.subprogram_insts().filter(|inst| matches!(inst.op, Op::Sampler { .. })).count()
    }

    /// The most images that a superset of this kind can read, out of the host's `textures`
    /// bindings. Arrays, cubes and volumes reserve some of those.
    pub(super) fn most_images(&self, textures: usize) -> usize {
        let insts = self.parts.first().map_or(&[][..], |part| &part.subprogram.insts);
        textures.saturating_sub(Requirements::of_samples(insts).special_slots().count())
    }

    /// The smallest superset of this structure and another of the same kind, within a limit of
    /// images. Also returns the position in the superset of each of the other's image reads. This
    /// structure's reads keep their positions.
    pub(super) fn joined(
        &self,
        other: &Structure,
        most_images: usize,
    ) -> Option<(Structure, Vec<usize>)> {
        let (mut joined, mut positions) = (self.clone(), Vec::new());
        for part in &other.parts {
            match joined.parts.iter_mut().find(|known| known.subprogram == part.subprogram) {
                Some(known) => known
                    .terms
                    .iter_mut()
                    .zip(&part.terms)
                    .for_each(|(terms, more)| unite(terms, more)),
                None => joined.parts.push(part.clone()),
            }
        }
        for image_read in &other.image_reads {
            let shared = |&at: &usize| {
                image_read
                    .terms
                    .iter()
                    .filter(|term| joined.image_reads[at].terms.binary_search(term).is_ok())
                    .count()
            };
            let free = (0..joined.image_reads.len()).filter(|at| !positions.contains(at));
            let best = free.min_by_key(|at| {
                (std::cmp::Reverse(shared(at)), joined.image_reads[*at].terms.len())
            });
            let has_room = joined.images() < most_images;
            let place = best
                .filter(|at| shared(at) > 0 || !has_room)
                .or(has_room.then_some(joined.image_reads.len()))?;
            joined
                .image_reads
                .resize_with(joined.image_reads.len().max(place + 1), ImageRead::default);
            let wider = &mut joined.image_reads[place];
            unite(&mut wider.terms, &image_read.terms);
            (wider.sets, wider.is_transformed, wider.is_decoded) = (
                wider.sets | image_read.sets,
                wider.is_transformed | image_read.is_transformed,
                wider.is_decoded | image_read.is_decoded,
            );
            positions.push(place);
        }

        (joined.images() <= most_images && joined.parts.len() <= cost::MOST_SUBPROGRAMS)
            .then_some((joined, positions))
    }
}
