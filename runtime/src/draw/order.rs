//! The 64-bit key that orders draws.

use matgraph_store::pool::slot;

use crate::Batch;

/// A part of a sort key. Smaller keys are drawn first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SortField {
    /// The host's own number for the object's layer.
    Layer,
    /// The material's priority. All of its values need 8 bits.
    Priority,
    /// Opaque materials before transparent ones. It needs 1 bit.
    Transparency,
    /// Transparent objects from far to near. It is 0 for opaque ones.
    FarFirst,
    /// Opaque objects from near to far. It is 0 for transparent ones. The first 8 bits tell only
    /// powers of two apart.
    NearFirst,
    /// Keeps the draws of a pipeline together.
    Pipeline,
    /// Keeps the draws of a material bind group together.
    Textures,
    /// Keeps the draws of a mesh together.
    Mesh,
}

/// The fields of a sort key, from the one that counts most.
///
/// ```
/// use matgraph::draw::SortField::{Layer, NearFirst, Pipeline};
/// use matgraph::draw::SortOrder;
///
/// assert!(SortOrder::new(&[(Layer, 4), (NearFirst, 12), (Pipeline, 10)]).is_some());
/// assert!(SortOrder::new(&[(Layer, 32), (NearFirst, 32), (Pipeline, 10)]).is_none());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortOrder(Vec<(SortField, u32)>);

/// What a sort key needs to know of an object, besides its material.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// The host's number for the mesh.
    pub mesh: u32,
    /// How far it is from the camera. It may be negative, as behind an orthographic one.
    pub distance: f32,
    /// For [`SortField::Layer`].
    pub layer: u32,
}

impl Placement {
    /// A mesh at a distance, in layer 0.
    pub fn new(mesh: u32, distance: f32) -> Placement {
        Placement { mesh, distance, layer: 0 }
    }
}

/// Priority, then opaque objects by state, then transparent ones from far to near.
impl Default for SortOrder {
    fn default() -> SortOrder {
        use SortField::*;
        SortOrder(vec![
            (Priority, 8),
            (Transparency, 1),
            (FarFirst, 25),
            (Pipeline, 10),
            (Textures, 10),
            (Mesh, 10),
        ])
    }
}

impl SortOrder {
    /// An order from its fields, each with its count of bits. Returns `None` unless each has 1 to
    /// 32 bits, and all together have at most 64.
    pub fn new(fields: &[(SortField, u32)]) -> Option<SortOrder> {
        let fits = fields.iter().all(|field| (1..=32).contains(&field.1))
            && fields.iter().map(|field| field.1).sum::<u32>() <= 64;
        fits.then(|| SortOrder(fields.to_vec()))
    }

    pub(crate) fn ignores_distance(&self, batch: Batch) -> bool {
        let counted = if batch.is_transparent { SortField::FarFirst } else { SortField::NearFirst };
        self.0.iter().all(|field| field.0 != counted)
    }

    /// The key of one object. A layer or a priority past its bits takes the nearest that fits.
    pub fn key(&self, batch: Batch, placement: Placement) -> u64 {
        let distance = u64::from(rising_bits(placement.distance));
        self.0.iter().fold(0, |key, &(field, bits)| {
            let most = (1u64 << bits) - 1;
            let value = match field {
                SortField::Layer => most.min(placement.layer.into()),
                SortField::Priority => {
                    most.min((most / 2 + 1).saturating_add_signed(batch.priority.into()))
                }
                SortField::Transparency => batch.is_transparent.into(),
                SortField::FarFirst if batch.is_transparent => most - (distance >> (32 - bits)),
                SortField::NearFirst if !batch.is_transparent => distance >> (32 - bits),
                SortField::FarFirst | SortField::NearFirst => 0,
                SortField::Pipeline => most & u64::from(slot(batch.pipeline)),
                SortField::Textures => most & u64::from(slot(batch.group)),
                SortField::Mesh => most & u64::from(placement.mesh),
            };
            key << bits | value
        })
    }
}

/// Maps a distance to a number that rises with it: a sign, seven bits of exponent, and the
/// mantissa. The exponent's eighth bit is given up for the sign, since no distance is outside 2⁻⁶³
/// to 2⁶⁵.
fn rising_bits(distance: f32) -> u32 {
    const LEAST_EXPONENT: u32 = 64 << 23;
    const ZERO: u32 = 1 << 31;
    let size = if distance.is_nan() { 0.0 } else { distance.abs() };
    let magnitude = size.to_bits().saturating_sub(LEAST_EXPONENT).min((1 << 30) - 1) << 1;
    if distance < 0.0 { ZERO - 1 - magnitude } else { ZERO + magnitude }
}
