//! The one surface that every shading model lowers to.
//!
//! The table below generates the WGSL struct, its defaults, the names that formulas use and the
//! layout of a row.

use std::fmt;

use crate::ir::Lanes;
use crate::program::layout::{BASE, LAYERS};

/// Which generated function gives a field.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Surface,
    /// Only `mg_closure` gives the field. It is zero in the flat surface.
    Closure,
    /// `mg_coverage` reads the field, along with the opacity.
    Coverage,
    Vertex,
    Depth,
}

/// One of the functions that a host calls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Entry {
    Vertex,
    Coverage,
    Surface,
    Depth,
}

impl Entry {
    pub(crate) const ALL: [Entry; 4] =
        [Entry::Vertex, Entry::Coverage, Entry::Surface, Entry::Depth];

    /// The fields that the function needs, for a program with `host_fields` fields of the host's.
    pub(crate) fn fields(self, host_fields: u8) -> impl Iterator<Item = Field> + Clone {
        let stage = [Stage::Vertex, Stage::Coverage, Stage::Surface, Stage::Depth][self as usize];
        Field::with_hosts(host_fields).filter(move |&field| {
            field.info().stage == stage || (self, field) == (Entry::Coverage, Field::Opacity)
        })
    }
}

pub(crate) struct FieldInfo {
    pub(crate) name: &'static str,
    pub(crate) width: usize,
    pub(crate) default: Lanes,
    pub(crate) segment: u8,
    pub(crate) stage: Stage,
    /// A choice between formulas, which is never blended.
    pub(crate) is_mode: bool,
    pub(crate) doc: &'static str,
}

macro_rules! fields {
    ($($segment:ident $stage:ident { $(#[doc = $doc:literal] $field:ident $name:ident: $kind:ident = $default:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub(crate) enum Field {
            $($($field,)*)*
            /// What holds members that the host declares. Even ones are vectors, and odd ones floats.
            Host(u8),
        }

        impl Field {
            /// The fields of the surface.
            pub(crate) const ALL: &[Field] = &[$($(Field::$field,)*)*];

            /// Its position among a program's outputs.
            pub(crate) const fn index(self) -> usize {
                enum Position {
                    $($($field,)*)*
                }
                match self {
                    $($(Field::$field => Position::$field as usize,)*)*
                    Field::Host(position) => Field::COUNT + position as usize,
                }
            }
        }

        const FIELDS: &[FieldInfo] = &[$($(FieldInfo {
            name: stringify!($name),
            width: fields!(@width $kind),
            default: [$default as f32; 4],
            segment: $segment,
            stage: Stage::$stage,
            is_mode: matches!(stringify!($kind).as_bytes(), b"mode"),
            doc: $doc,
        },)*)*];
    };
    (@width vec3) => { 3 };
    (@width $scalar:ident) => { 1 };
}

fields! {
    BASE Surface {
        /// The diffuse lobe's colour, before its weight and the layers above. `mg_pbr` gives an albedo.
        BaseColor base_color: vec3 = 0.8;
        /// Blends from the dielectric base to the metal.
        Metalness metalness: float = 0;
        /// The metal's reflectance at normal incidence: its f0.
        MetalColor metal_color: vec3 = 0.8;
        /// The metal's perceptual roughness.
        MetalRoughness metal_roughness: float = 0.3;
        /// The radiance given off, before `emission_facing`.
        Emission emission: vec3 = 0;
        /// The dielectric's perceptual roughness.
        SpecularRoughness specular_roughness: float = 0.3;
        /// Scales the diffuse lobe.
        BaseWeight base_weight: float = 1;
        /// How much of the point is there. `mg_coverage` applies the render state to it.
        Opacity opacity: float = 1;
        /// How much ambient light arrives. The host applies it.
        Occlusion occlusion: float = 1;
        /// The perceptual roughness of refraction.
        TransmissionRoughness transmission_roughness: float = 0.3;
        /// The base's normal in world space, on the side that the camera sees.
        Normal normal: vec3 = 0;
        /// The base's tangent in world space, before `specular_rotation`.
        Tangent tangent: vec3 = 0;
        /// The coat's normal in world space, on the side that the camera sees.
        CoatNormal coat_normal: vec3 = 0;
        /// The coat's tangent in world space, before `coat_rotation`.
        CoatTangent coat_tangent: vec3 = 0;
    }
    LAYERS Surface {
        /// The roughness of the diffuse lobe.
        DiffuseRoughness diffuse_roughness: float = 0;
        /// 0: Oren-Nayar. 1: Oren-Nayar that keeps its energy. 2: Burley.
        DiffuseModel diffuse_model: mode = 0;
        /// Scales the dielectric's reflection.
        SpecularWeight specular_weight: float = 1;
        /// How far the dielectric's reflection dims what is below it.
        SpecularCover specular_cover: float = 1;
        /// Tints the dielectric's reflection.
        SpecularColor specular_color: vec3 = 1;
        /// The dielectric's index of refraction.
        SpecularIor specular_ior: float = 1.5;
        /// 0: from `specular_ior`. 1: Schlick's curve through `specular_f0`, `_f82` and `_f90`.
        SpecularFresnel specular_fresnel: mode = 0;
        /// The dielectric's reflectance at normal incidence.
        SpecularF0 specular_f0: vec3 = 0.04;
        /// Tints the dielectric's reflectance at 82 degrees (Kutz et al. 2021).
        SpecularF82 specular_f82: vec3 = 1;
        /// The exponent of Schlick's curve, for the dielectric.
        SpecularExponent specular_exponent: float = 5;
        /// The dielectric's reflectance at grazing incidence.
        SpecularF90 specular_f90: vec3 = 1;
        /// Stretches the dielectric's and the metal's highlight along the tangent.
        SpecularAnisotropy specular_anisotropy: float = 0;
        /// Turns the tangent towards the bitangent, in radians.
        SpecularRotation specular_rotation: float = 0;
        /// How anisotropy stretches. 0: as Disney. 1: as OpenPBR. 2: as glTF.
        AnisotropyModel anisotropy_model: mode = 0;
        /// 0: Schlick's curve with an edge tint at 82 degrees. 1: Gulbrandsen's conductor.
        MetalFresnel metal_fresnel: mode = 0;
        /// The exponent of Schlick's curve, for the metal.
        MetalExponent metal_exponent: float = 5;
        /// The metal's tint near grazing incidence.
        MetalEdgeColor metal_edge_color: vec3 = 1;
        /// Scales the metal's reflection.
        MetalTint metal_tint: vec3 = 1;
        /// The metal's reflectance at grazing incidence, on Schlick's curve.
        MetalF90 metal_f90: vec3 = 1;
        /// Blends from the opaque base to refraction.
        TransmissionWeight transmission_weight: float = 0;
        /// Tints refracted light.
        TransmissionColor transmission_color: vec3 = 1;
        /// The index that bends refracted light.
        TransmissionIor transmission_ior: float = 1.5;
        /// How far that index differs between colours: 20 over the Abbe number.
        TransmissionDispersion transmission_dispersion: float = 0;
        /// Blends from the diffuse lobe to the subsurface and translucent ones.
        SubsurfaceWeight subsurface_weight: float = 0;
        /// The albedo of light that scatters back.
        SubsurfaceColor subsurface_color: vec3 = 0;
        /// How far each channel travels inside.
        SubsurfaceRadius subsurface_radius: vec3 = 0;
        /// The albedo of light that passes through a thin wall.
        TranslucentColor translucent_color: vec3 = 0;
        /// Scales the fuzz's reflection.
        FuzzWeight fuzz_weight: float = 0;
        /// How far the fuzz dims what is below it.
        FuzzCover fuzz_cover: float = 0;
        /// The fuzz's colour.
        FuzzColor fuzz_color: vec3 = 1;
        /// The fuzz's roughness.
        FuzzRoughness fuzz_roughness: float = 0.5;
        /// 0: Conty and Kulla. 1: Zeltner et al.
        FuzzModel fuzz_model: mode = 0;
        /// 0: over the coat. 1: under the coat. 2: just over the diffuse and subsurface lobes.
        FuzzLayer fuzz_layer: mode = 0;
        /// Scales the coat's reflection.
        CoatWeight coat_weight: float = 0;
        /// How far the coat's reflection dims what is below it.
        CoatCover coat_cover: float = 0;
        /// Tints the coat's reflection.
        CoatColor coat_color: vec3 = 1;
        /// Tints what is below the coat.
        CoatTint coat_tint: vec3 = 1;
        /// The coat's perceptual roughness.
        CoatRoughness coat_roughness: float = 0;
        /// Stretches the coat's highlight along its tangent.
        CoatAnisotropy coat_anisotropy: float = 0;
        /// Turns the coat's tangent towards its bitangent, in radians.
        CoatRotation coat_rotation: float = 0;
        /// The coat's index of refraction.
        CoatIor coat_ior: float = 1.5;
        /// 0: from `coat_ior`. 1: Schlick's curve from `coat_f0`.
        CoatFresnel coat_fresnel: mode = 0;
        /// The coat's reflectance at normal incidence.
        CoatF0 coat_f0: vec3 = 0.04;
        /// How far reflections inside the coat darken the base.
        CoatDarkening coat_darkening: float = 0;
        /// Raises the base's colours to the power of 1 plus this.
        CoatSaturation coat_saturation: float = 0;
        /// How far the coat's roughness adds to the base's.
        CoatRoughening coat_roughening: float = 0;
        /// How much of the dielectric and the metal a thin film covers.
        ThinFilmWeight thin_film_weight: float = 0;
        /// The film's thickness, in nanometres.
        ThinFilmThickness thin_film_thickness: float = 0;
        /// The film's index of refraction.
        ThinFilmIor thin_film_ior: float = 1.5;
        /// 0: Belcour and Barla's film, as MaterialX has it. 1: glTF's simpler one, at the view's angle only.
        ThinFilmModel thin_film_model: mode = 0;
        /// Scales the emission at normal incidence.
        EmissionFacing emission_facing: vec3 = 1;
        /// Scales the emission at grazing incidence.
        EmissionGrazing emission_grazing: vec3 = 1;
        /// The exponent of Schlick's curve between those two scales.
        EmissionExponent emission_exponent: float = 5;
        /// How far refracted light travels inside, in world space. At 0 the material leaves that to the mesh.
        TransmissionThickness transmission_thickness: float = 0;
        /// 0: the boundary of a solid. 1: a thin wall, which shifts nothing that is seen through it.
        ThinWalled thin_walled: mode = 0;
    }
    LAYERS Closure {
        /// One over the mesh's radius, which shapes subsurface scattering. At 0 it is unknown, and light wraps instead.
        Curvature curvature: float = 0;
        /// 1: the base reflects towards the light, and not away from it.
        Retroreflective retroreflective: mode = 0;
        /// 0: refraction takes what `transmission_ior` does not reflect. 1: what the dielectric and its film do not.
        TransmissionFresnel transmission_fresnel: mode = 0;
        /// Blends from all other lobes to a fibre along the tangent, with the dielectric's index and colour.
        HairWeight hair_weight: float = 0;
        /// Tints the light that passes through the fibre.
        HairTintTt hair_tint_tt: vec3 = 0;
        /// Tints the light that is reflected inside the fibre.
        HairTintTrt hair_tint_trt: vec3 = 0;
        /// The fibre's absorption over its radius.
        HairAbsorption hair_absorption: vec3 = 0;
        /// The variance along the fibre of the paths R, TT and TRT.
        HairVariance hair_variance: vec3 = 0;
        /// The spread round the fibre of those paths.
        HairSpread hair_spread: vec3 = 0;
        /// The tilt of the fibre's scales, in radians.
        HairTilt hair_tilt: float = 0;
    }
    LAYERS Coverage {
        /// The opacity below which a masked material is cut away.
        AlphaCutoff alpha_cutoff: float = 0.5;
    }
    LAYERS Vertex {
        /// How far the vertex moves, in world space.
        VertexOffset vertex_offset: vec3 = 0;
        /// How far the vertex moves along its normal, besides.
        Displacement displacement: float = 0;
        /// What replaces the vertex's normal, unless it is zero.
        VertexNormal vertex_normal: vec3 = 0;
    }
    LAYERS Depth {
        /// How far the pixel is behind the mesh, along the view.
        DepthOffset depth_offset: float = 0;
    }
}

const HOST_VECTOR: FieldInfo = FieldInfo {
    name: "a field of the host's",
    width: 3,
    default: [0.0; 4],
    segment: BASE,
    stage: Stage::Surface,
    is_mode: false,
    doc: "",
};
const HOST_FLOAT: FieldInfo = FieldInfo { width: 1, ..HOST_VECTOR };

impl Field {
    pub(crate) const COUNT: usize = Field::ALL.len();

    pub(crate) fn host_vector(chunk: u8) -> Field {
        Field::Host(2 * chunk)
    }

    pub(crate) fn host_float(chunk: u8) -> Field {
        Field::Host(2 * chunk + 1)
    }

    /// The fields of the surface, and then `count` fields of the host's.
    pub(crate) fn with_hosts(count: u8) -> impl Iterator<Item = Field> + Clone {
        Field::ALL.iter().copied().chain((0..count).map(Field::Host))
    }

    pub(crate) fn info(self) -> &'static FieldInfo {
        match self {
            Field::Host(position) => [&HOST_VECTOR, &HOST_FLOAT][usize::from(position % 2)],
            _ => &FIELDS[self.index()],
        }
    }

    /// The members of `MgSurface`, which each part of a closure has.
    pub(crate) fn of_parts() -> impl Iterator<Item = Field> {
        Field::ALL.iter().copied().filter(|field| field.is_of_parts())
    }

    pub(crate) fn is_of_parts(self) -> bool {
        matches!(self.info().stage, Stage::Surface | Stage::Closure)
    }

    pub(crate) fn is_direction(self) -> bool {
        matches!(self, Field::Normal | Field::CoatNormal | Field::Tangent | Field::CoatTangent)
    }

    /// An optional field has no slot of its own, and is the constant zero in programs that do not set it.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Field::VertexNormal | Field::DepthOffset)
            || self.info().stage == Stage::Closure
    }

    /// Whether the vertex stage gives a program's output. The outputs past the fields are the pixel stage's.
    pub(crate) fn is_vertex_output(index: usize) -> bool {
        Field::ALL.get(index).is_some_and(|field| field.info().stage == Stage::Vertex)
    }

    pub(crate) fn from_name(name: &str) -> Option<Field> {
        Field::ALL.iter().copied().find(|field| field.info().name == name)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Field::Host(position) => write!(f, "host{position}"),
            _ => f.write_str(self.info().name),
        }
    }
}
