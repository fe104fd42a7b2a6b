//! Blender's nodes that are one of ours each, and where a file keeps their settings.
//!
//! A socket feeds the port that has its identifier or its name, in snake case.

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) op: &'static str,
    /// The port of each socket by position, for nodes whose sockets' names do not identify the
    /// ports.
    pub(super) ports: &'static [&'static str],
    pub(super) settings: &'static [Setting],
}

/// A port, the field of the node or of its storage that gives the port's value, and the form of
/// that field.
pub(super) type Setting = (&'static str, &'static str, Form);

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The choices by their codes, with spaces between them. `-` is a code that means none.
    Choice(&'static str),
    /// True if the field has any of these bits.
    Flag(i64),
    Number,
}

use Form::*;

const MATH: Form = Choice(
    "add subtract multiply divide sine cosine tangent arcsine arccosine arctangent power logarithm minimum \
     maximum round less_than greater_than modulo absolute arctan2 floor ceil fract sqrt inverse_sqrt sign \
     exponent radians degrees sinh cosh tanh trunc snap wrap compare multiply_add pingpong smooth_min \
     smooth_max floored_modulo",
);
const VECTOR_MATH: Form = Choice(
    "add subtract multiply divide cross_product project reflect dot_product distance length scale normalize \
     snap floor ceil modulo fraction absolute minimum maximum wrap sine cosine tangent refract faceforward \
     multiply_add power sign",
);
const BLEND: Form = Choice(
    "mix add multiply subtract screen divide difference darken lighten overlay dodge burn hue saturation \
     value color soft_light linear_light exclusion",
);
const DIMENSIONS: Form = Choice("- 1d 2d 3d 4d");
const COLOR_MODE: Setting = ("mode", "mode", Choice("rgb hsv hsl"));
pub(super) const MAPPING: Form = Choice("point texture vector normal");
pub(super) const NOISE: Form =
    Choice("multifractal fbm hybrid_multifractal ridged_multifractal hetero_terrain");
/// Code 1 is the mirror of files before Blender 4.0.
const DISTRIBUTION: Setting =
    ("distribution", "custom1", Choice("beckmann ggx ggx ashikhmin_shirley multi_ggx"));
pub(super) const INTERPOLATION_TYPE: Form = Choice("linear stepped smoothstep smootherstep");
const SPACES: Form = Choice("world object camera");
const INTERPOLATION: Setting =
    ("interpolation", "interpolation", Choice("linear closest cubic cubic"));
const CLAMP_FACTOR: Setting = ("clamp_factor", "clamp_factor", Flag(1));

pub(super) const MIX_COLOR: Row = Row {
    op: "blender.mix_color",
    ports: &[],
    settings: &[
        ("blend_type", "blend_type", BLEND),
        CLAMP_FACTOR,
        ("clamp_result", "clamp_result", Flag(1)),
    ],
};

#[rustfmt::skip]
pub(super) fn row(kind: &str) -> Option<Row> {
    let (op, ports, settings): (_, &[_], &[_]) = match kind {
        // Converters
        "Math" => ("blender.math", &["a", "b", "c"], &[("operation", "custom1", MATH), ("use_clamp", "custom2", Flag(1))]),
        "VectorMath" => ("blender.vector_math", &["a", "b", "c"], &[("operation", "custom1", VECTOR_MATH)]),
        "Mix" => ("blender.mix", &[], &[CLAMP_FACTOR]),
        "MixRGB" => ("blender.mix_color", &["factor", "a", "b"], &[("blend_type", "custom1", BLEND), ("clamp_result", "custom2", Flag(2))]),
        "MapRange" => ("blender.map_range", &["value", "from_min", "from_max", "to_min", "to_max", "steps", "value"], &[
            ("interpolation_type", "interpolation_type", INTERPOLATION_TYPE), ("clamp", "clamp", Flag(1)),
        ]),
        "Clamp" => ("blender.clamp", &[], &[("clamp_type", "custom1", Choice("minmax range"))]),
        "SeparateXYZ" => ("blender.separate_xyz", &[], &[]),
        "CombineXYZ" => ("blender.combine_xyz", &[], &[]),
        "SeparateColor" => ("blender.separate_color", &[], &[COLOR_MODE]),
        "CombineColor" => ("blender.combine_color", &[], &[COLOR_MODE]),
        "RGBToBW" => ("blender.rgb_to_bw", &[], &[]),
        "Blackbody" => ("blender.blackbody", &[], &[]),
        "Wavelength" => ("blender.wavelength", &[], &[]),
        "ValToRGB" => ("blender.color_ramp", &[], &[]),
        "RGBCurve" | "VectorCurve" | "FloatCurve" => ("blender.curves", &["fac", "value"], &[]),
        // Colours
        "HueSaturation" => ("blender.hue_saturation", &[], &[]),
        "Gamma" => ("blender.gamma", &[], &[]),
        "BrightContrast" => ("blender.bright_contrast", &[], &[]),
        "Invert" => ("blender.invert", &[], &[]),
        // Vectors
        "Mapping" => ("blender.mapping", &[], &[("vector_type", "custom1", MAPPING)]),
        "VectorRotate" => ("blender.vector_rotate", &[], &[
            ("rotation_type", "custom1", Choice("axis_angle x_axis y_axis z_axis euler_xyz")), ("invert", "custom2", Flag(1)),
        ]),
        "VectorTransform" => ("blender.vector_transform", &[], &[
            ("vector_type", "type", Choice("vector point normal")), ("convert_from", "convert_from", SPACES), ("convert_to", "convert_to", SPACES),
        ]),
        "Normal" => ("blender.normal", &["vector"], &[]),
        "NormalMap" => ("blender.normal_map", &[], &[("space", "space", Choice("tangent object world blender_object blender_world"))]),
        "Bump" => ("blender.bump", &[], &[("invert", "custom1", Flag(1))]),
        "Displacement" => ("blender.displacement", &[], &[("space", "custom1", Choice("- object world"))]),
        "VectorDisplacement" => ("blender.vector_displacement", &[], &[("space", "custom1", Choice("tangent object world"))]),
        "RadialTiling" => ("blender.radial_tiling", &[], &[("normalize", "normalize", Flag(1))]),
        // Inputs
        "TexCoord" => ("blender.texture_coordinate", &[], &[]),
        "NewGeometry" => ("blender.geometry", &[], &[]),
        "CameraData" => ("blender.camera_data", &[], &[]),
        "Tangent" => ("blender.tangent", &[], &[("direction_type", "direction_type", Choice("radial uv_map")), ("axis", "axis", Choice("x y z"))]),
        "Fresnel" => ("blender.fresnel", &[], &[]),
        "LayerWeight" => ("blender.layer_weight", &[], &[]),
        // Textures
        "TexImage" => ("blender.image", &[], &[
            INTERPOLATION, ("extension", "extension", Choice("repeat extend clip mirror")),
            ("projection", "projection", Choice("flat box sphere tube")), ("projection_blend", "projection_blend", Number),
        ]),
        "TexEnvironment" => ("blender.image", &[], &[INTERPOLATION, ("projection", "projection", Choice("equirectangular mirror_ball"))]),
        "TexChecker" => ("blender.checker", &[], &[]),
        "TexGradient" => ("blender.gradient", &[], &[
            ("gradient_type", "gradient_type", Choice("linear quadratic easing diagonal radial quadratic_sphere spherical")),
        ]),
        "TexMagic" => ("blender.magic", &[], &[("turbulence_depth", "depth", Number)]),
        "TexWhiteNoise" => ("blender.white_noise", &[], &[("noise_dimensions", "custom1", DIMENSIONS)]),
        "TexNoise" => ("blender.noise", &[], &[
            ("noise_dimensions", "dimensions", DIMENSIONS), ("noise_type", "type", NOISE), ("normalize", "normalize", Flag(1)),
        ]),
        "TexMusgrave" => ("blender.noise", &[], &[("noise_dimensions", "dimensions", DIMENSIONS), ("noise_type", "musgrave_type", NOISE)]),
        "TexVoronoi" => ("blender.voronoi", &[], &[
            ("voronoi_dimensions", "dimensions", DIMENSIONS), ("normalize", "normalize", Flag(1)),
            ("feature", "feature", Choice("f1 f2 smooth_f1 distance_to_edge n_sphere_radius")),
            ("distance", "distance", Choice("euclidean manhattan chebychev minkowski")),
        ]),
        "TexWave" => ("blender.wave", &[], &[
            ("wave_type", "wave_type", Choice("bands rings")), ("wave_profile", "wave_profile", Choice("sin saw tri")),
            ("bands_direction", "bands_direction", Choice("x y z diagonal")), ("rings_direction", "rings_direction", Choice("x y z spherical")),
        ]),
        "TexBrick" => ("blender.brick", &[], &[
            ("offset", "offset", Number), ("offset_frequency", "offset_freq", Number),
            ("squash", "squash", Number), ("squash_frequency", "squash_freq", Number),
        ]),
        "TexGabor" => ("blender.gabor", &[], &[("gabor_type", "type", Choice("2d 3d"))]),
        // Shaders
        "BsdfPrincipled" => ("blender.principled_bsdf", &[], &[("distribution", "custom1", Choice("- - ggx - multi_ggx"))]),
        "BsdfDiffuse" => ("blender.diffuse_bsdf", &[], &[]),
        "BsdfAnisotropic" | "BsdfGlossy" => ("blender.glossy_bsdf", &[], &[DISTRIBUTION]),
        "BsdfMetallic" => ("blender.metallic_bsdf", &[], &[DISTRIBUTION, ("fresnel_type", "custom2", Choice("physical_conductor f82"))]),
        "BsdfGlass" => ("blender.glass_bsdf", &[], &[]),
        "BsdfRefraction" => ("blender.refraction_bsdf", &[], &[]),
        "BsdfSheen" | "BsdfVelvet" => ("blender.sheen_bsdf", &["color", "roughness"], &[("distribution", "custom1", Choice("ashikhmin microfiber"))]),
        "BsdfTranslucent" => ("blender.translucent_bsdf", &[], &[]),
        "BsdfTransparent" => ("blender.transparent_bsdf", &[], &[]),
        "SubsurfaceScattering" => ("blender.subsurface_scattering", &[], &[]),
        "Emission" | "Background" => ("blender.emission", &[], &[]),
        "MixShader" => ("blender.mix_shader", &["fac", "a", "b"], &[]),
        "AddShader" => ("blender.add_shader", &["a", "b"], &[]),
        _ => return None,
    };
    Some(Row { op, ports, settings })
}
