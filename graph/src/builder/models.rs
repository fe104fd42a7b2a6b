//! A builder for each shading model, with a typed method for each of its inputs.
//!
//! A method has its input's name, in snake case. [`GraphBuilder`] has a method that starts each model.

// A test checks the table at the end of this file against the node table.

use super::{Bsdf, Displacement, Edf, GraphBuilder, NodeBuilder, Operand};
use super::{Surface, SurfaceBuilder, Wire};
use crate::Color;

/// The name of an input: the one that is given, or else that of its method.
macro_rules! port {
    ($method:ident) => {
        stringify!($method)
    };
    ($method:ident $port:literal) => {
        $port
    };
}

macro_rules! inputs {
    ([$($builder:ident)?] {$($method:ident $($port:literal)?: $rust:ty,)*}) => {
        inputs!($($builder)? {$($method $($port)?: $rust,)*});
    };
    ($builder:ident {$($method:ident $($port:literal)?: $rust:ty,)*}) => {
        impl $builder<'_> {$(
            #[doc = concat!("Feeds `", port!($method $($port)?), "`.")]
            pub fn $method(self, value: impl Operand<Type = $rust>) -> Self {
                self.with(port!($method $($port)?), value)
            }
        )*}
    };
    ($inputs:tt) => {};
}

macro_rules! models {
    ($(
        $(#[$doc:meta])*
        $model:ident $(and $other:ident)? = $start:ident $op:literal
        {$($method:ident $($port:literal)?: $rust:ty,)*}
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Debug)]
            #[must_use = "the model is added by `as_surface` or `out`"]
            pub struct $model<'g>(NodeBuilder<'g>);

            impl GraphBuilder {
                #[doc = concat!("Starts the shading model `", $op, "`.")]
                pub fn $start(&self) -> $model<'_> {
                    $model(self.node($op))
                }
            }

            impl<'g> $model<'g> {
                fn with(self, port: &str, value: impl Operand) -> Self {
                    $model(self.0.with(port, value))
                }

                /// Adds the model as the graph's surface.
                pub fn as_surface(self) {
                    self.0.as_surface();
                }

                /// Adds the model, and returns its surface, for another node to read.
                pub fn out(self) -> Wire<'g, Surface> {
                    self.0.out()
                }
            }

            inputs!($model {$($method $($port)?: $rust,)*});
            inputs!([$($other)?] {$($method $($port)?: $rust,)*});
        )*

        /// The node of each model, and the name and the type of each of its inputs.
        #[cfg(test)]
        const MODELS: &[(&str, &[(&str, crate::Type)])] = &[$(
            ($op, &[$((port!($method $($port)?), <$rust as crate::ValueType>::TYPE)),*])
        ),*];
    };
}

models! {
    /// OpenPBR Surface 1.1.
    OpenPbrSurface and SurfaceBuilder = open_pbr_surface "open_pbr_surface" {
        base_weight: f32, base_color: Color, base_diffuse_roughness: f32, base_metalness: f32,
        specular_weight: f32, specular_color: Color, specular_roughness: f32, specular_ior: f32,
        specular_roughness_anisotropy: f32, transmission_weight: f32, transmission_color: Color,
        transmission_depth: f32, transmission_scatter: Color, transmission_scatter_anisotropy: f32,
        transmission_dispersion_scale: f32, transmission_dispersion_abbe_number: f32,
        subsurface_weight: f32, subsurface_color: Color, subsurface_radius: f32,
        subsurface_radius_scale: Color, subsurface_scatter_anisotropy: f32, fuzz_weight: f32,
        fuzz_color: Color, fuzz_roughness: f32, coat_weight: f32, coat_color: Color,
        coat_roughness: f32, coat_roughness_anisotropy: f32, coat_ior: f32, coat_darkening: f32,
        thin_film_weight: f32, thin_film_thickness: f32, thin_film_ior: f32,
        emission_luminance: f32, emission_color: Color, geometry_opacity: f32,
        geometry_thin_walled: bool, geometry_normal: [f32; 3], geometry_coat_normal: [f32; 3],
        geometry_tangent: [f32; 3], geometry_coat_tangent: [f32; 3],
    }
    /// Autodesk Standard Surface 1.0.1.
    StandardSurface = standard_surface "standard_surface" {
        base: f32, base_color: Color, diffuse_roughness: f32, metalness: f32, specular: f32,
        specular_color: Color, specular_roughness: f32, specular_ior "specular_IOR": f32,
        specular_anisotropy: f32, specular_rotation: f32, transmission: f32,
        transmission_color: Color, transmission_depth: f32, transmission_scatter: Color,
        transmission_scatter_anisotropy: f32, transmission_dispersion: f32,
        transmission_extra_roughness: f32, subsurface: f32, subsurface_color: Color,
        subsurface_radius: Color, subsurface_scale: f32, subsurface_anisotropy: f32, sheen: f32,
        sheen_color: Color, sheen_roughness: f32, coat: f32, coat_color: Color, coat_roughness: f32,
        coat_anisotropy: f32, coat_rotation: f32, coat_ior "coat_IOR": f32, coat_normal: [f32; 3],
        coat_affect_color: f32, coat_affect_roughness: f32, thin_film_thickness: f32,
        thin_film_ior "thin_film_IOR": f32, emission: f32, emission_color: Color, opacity: Color,
        thin_walled: bool, normal: [f32; 3], tangent: [f32; 3],
    }
    /// glTF's material and its extensions, as MaterialX draws them.
    GltfPbr = gltf_pbr "gltf_pbr" {
        base_color: Color, metallic: f32, roughness: f32, normal: [f32; 3], tangent: [f32; 3],
        occlusion: f32, transmission: f32, specular: f32, specular_color: Color, ior: f32,
        alpha: f32, alpha_mode: i32, alpha_cutoff: f32, iridescence: f32, iridescence_ior: f32,
        iridescence_thickness: f32, sheen_color: Color, sheen_roughness: f32, clearcoat: f32,
        clearcoat_roughness: f32, clearcoat_normal: [f32; 3], emissive: Color,
        emissive_strength: f32, thickness: f32, attenuation_distance: f32, attenuation_color: Color,
        anisotropy_strength: f32, anisotropy_rotation: f32, dispersion: f32,
    }
    /// glTF's material and its extensions, as glTF specifies them.
    GltfSurface = gltf_surface "gltf_surface" {
        base_color: Color, metallic: f32, roughness: f32, normal: [f32; 3], tangent: [f32; 3],
        occlusion: f32, transmission: f32, specular: f32, specular_color: Color, ior: f32,
        alpha: f32, alpha_mode: i32, alpha_cutoff: f32, iridescence: f32, iridescence_ior: f32,
        iridescence_thickness: f32, sheen_color: Color, sheen_roughness: f32, clearcoat: f32,
        clearcoat_roughness: f32, clearcoat_normal: [f32; 3], emissive: Color,
        emissive_strength: f32, thickness: f32, attenuation_distance: f32, attenuation_color: Color,
        anisotropy_strength: f32, anisotropy_rotation: f32, dispersion: f32,
    }
    /// USD's preview surface.
    UsdPreviewSurface = usd_preview_surface "UsdPreviewSurface" {
        diffuse_color "diffuseColor": Color, emissive_color "emissiveColor": Color,
        use_specular_workflow "useSpecularWorkflow": i32, specular_color "specularColor": Color,
        metallic: f32, roughness: f32, clearcoat: f32,
        clearcoat_roughness "clearcoatRoughness": f32, opacity: f32,
        opacity_mode "opacityMode": i32, opacity_threshold "opacityThreshold": f32, ior: f32,
        normal: [f32; 3], displacement: f32, occlusion: f32,
    }
    /// Disney's principled shader.
    DisneyPrincipled = disney_principled "disney_principled" {
        base_color "baseColor": Color, metallic: f32, roughness: f32, anisotropic: f32,
        specular: f32, specular_tint "specularTint": f32, sheen: f32, sheen_tint "sheenTint": f32,
        clearcoat: f32, clearcoat_gloss "clearcoatGloss": f32, spec_trans "specTrans": f32,
        ior: f32, subsurface: f32, subsurface_distance "subsurfaceDistance": Color,
    }
    /// A colour that lights do not change.
    SurfaceUnlit = surface_unlit "surface_unlit" {
        emission: f32, emission_color: Color, transmission: f32, transmission_color: Color,
        opacity: f32,
    }
    /// A surface from a BSDF and an emitter.
    BsdfSurface = bsdf_surface "surface" {
        bsdf: Bsdf, edf: Edf, opacity: f32, thin_walled: bool,
    }
    /// A surface from the BSDFs of Lama's nodes.
    LamaSurface = lama_surface "LamaSurface" {
        material_front "materialFront": Bsdf, material_back "materialBack": Bsdf, presence: f32,
    }
    /// Maya's Lambert shader.
    MayaLambert = maya_lambert "MayaLambert" {
        diffuse: f32, color: Color, transparency: Color, incandescence: Color,
        normal_camera "normalCamera": [f32; 3],
    }
    /// Maya's Phong shader.
    MayaPhong = maya_phong "MayaPhong" {
        diffuse: f32, color: Color, transparency: Color, incandescence: Color,
        normal_camera "normalCamera": [f32; 3], specular_color "specularColor": Color,
        reflectivity: f32, reflected_color "reflectedColor": Color, tangent: [f32; 3],
        cosine_power "cosinePower": f32,
    }
    /// Maya's Blinn shader.
    MayaBlinn = maya_blinn "MayaBlinn" {
        diffuse: f32, color: Color, transparency: Color, incandescence: Color,
        normal_camera "normalCamera": [f32; 3], specular_color "specularColor": Color,
        reflectivity: f32, reflected_color "reflectedColor": Color, tangent: [f32; 3],
        eccentricity: f32, specular_roll_off "specularRollOff": f32,
    }
    /// Another surface, with some of its diffuse light sent through it.
    DiffuseTransmission = diffuse_transmission "diffuse_transmission" {
        surface "in": Surface, weight: f32, color: Color,
    }
    /// Another surface, with a displacement.
    SurfaceMaterial = surface_material "surfacematerial" {
        surfaceshader: Surface, backsurfaceshader: Surface, displacementshader: Displacement,
    }
}

#[cfg(test)]
mod tests {
    use super::MODELS;
    use crate::{NodeDef, Type};

    #[test]
    fn every_model_of_the_node_table_has_a_typed_method_for_every_input() {
        // Nodes such as `mix` and `convert` give other types too, and are methods of wires.
        let is_model = |def: &std::sync::Arc<NodeDef>| {
            def.signatures().iter().all(|signature| signature.outputs() == [Type::Surface])
        };
        // Nodes in a namespace, such as Blender's, are added by name, which keeps the API small.
        let names = NodeDef::builtin_names().filter(|name| !name.contains('.'));
        let defs: Vec<_> = names.filter_map(NodeDef::builtin).filter(is_model).collect();
        for def in &defs {
            let typed = MODELS.iter().find(|model| model.0 == def.name());
            let typed = typed.unwrap_or_else(|| panic!("`{}` has no builder", def.name())).1;
            for signature in def.signatures() {
                let ports = def.ports().iter().enumerate();
                let wanted = ports.map(|(at, port)| (port.name(), signature.input(at).unwrap()));
                assert_eq!(typed, Vec::from_iter(wanted), "{}", def.name());
            }
        }
        assert_eq!(defs.len(), MODELS.len());
    }
}
