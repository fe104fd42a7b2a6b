// From a surface of matgraph's to the input of Bevy's lighting.
#include "matgraph/pbr"

// The pipeline has these only for a material that may need them. `mg_pbr` folds any other lobe into the rest.
fn drawn_lobes() -> u32 {
    var lobes = 0u;
    @if(STANDARD_MATERIAL_CLEARCOAT)
    lobes |= MG_PBR_COAT;
    @if(STANDARD_MATERIAL_ANISOTROPY)
    lobes |= MG_PBR_ANISOTROPY;
    @if(STANDARD_MATERIAL_DIFFUSE_TRANSMISSION)
    lobes |= MG_PBR_TRANSLUCENCY;
    @if(STANDARD_MATERIAL_SPECULAR_TRANSMISSION)
    lobes |= MG_PBR_TRANSMISSION;
    return lobes;
}

fn facing_normal(p: MgPoint) -> vec3f {
    return unit_or_zero(p.normal) * select(-1.0, 1.0, p.front_facing);
}

// A graph may leave the thickness of a solid to the mesh, whose size no shader of Bevy's knows.
// This takes the mesh to be one unit across.
fn thickness_of(v: Varyings, pbr: MgPbr) -> f32 {
    let transform = mesh_functions::get_world_from_local(v.instance);
    let least_scale = min(length(transform[0].xyz), min(length(transform[1].xyz), length(transform[2].xyz)));
    return select(least_scale, pbr.thickness, pbr.is_thin_walled || pbr.thickness > 0.0 || pbr.transmission == 0.0);
}

fn lighting_input(v: Varyings, p: MgPoint) -> pbr_types::PbrInput {
    var out = pbr_types::pbr_input_new();
    out.flags = mesh_bindings::mesh[v.instance].flags;
    out.is_orthographic = is_orthographic();
    out.frag_coord = v.clip;
    out.world_position = vec4f(p.position, 1.0);
    out.world_normal = facing_normal(p);
    out.V = direction_to_camera(p.position);

    let pbr = mg_pbr(mg_surface(material_of(v.instance), p), out.V, drawn_lobes());
    out.N = pbr.normal;
    out.material.flags = pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    out.material.base_color = vec4f(pbr.base_color, 1.0);
    // An alpha of zero keeps the camera's exposure from the emission, as `StandardMaterial` does by default.
    out.material.emissive = vec4f(pbr.emission, 0.0);
    out.material.metallic = pbr.metalness;
    out.material.perceptual_roughness = pbr.roughness;
    out.material.reflectance = sqrt(pbr.dielectric_f0 / 0.16);
    out.material.diffuse_transmission = pbr.translucency;
    out.material.specular_transmission = pbr.transmission;
    @if(STANDARD_MATERIAL_SPECULAR_TRANSMISSION) {
        out.material.ior = pbr.ior;
        out.material.thickness = thickness_of(v, pbr);
    }
    out.material.clearcoat = pbr.coat;
    out.material.clearcoat_perceptual_roughness = pbr.coat_roughness;
    out.clearcoat_N = pbr.coat_normal;
    @if(STANDARD_MATERIAL_ANISOTROPY) {
        out.anisotropy_strength = pbr.anisotropy;
        out.anisotropy_B = unit_or_zero(cross(pbr.normal, pbr.tangent));
        out.anisotropy_T = cross(out.anisotropy_B, pbr.normal);
    }

    out.diffuse_occlusion = vec3f(pbr.occlusion);
    @if(SCREEN_SPACE_AMBIENT_OCCLUSION) {
        let texel = vec2i(v.clip.xy - mesh_view_bindings::view.viewport.xy);
        let ao = textureLoad(mesh_view_bindings::screen_space_ambient_occlusion_texture, texel, 0).r;
        out.diffuse_occlusion = min(out.diffuse_occlusion, ssao_utils::ssao_multibounce(ao, pbr.base_color));
        // Lagarde and de Rousiers 2014, "Moving Frostbite to Physically Based Rendering".
        let alpha = pbr_lighting::perceptualRoughnessToRoughness(pbr.roughness);
        let n_dot_v = max(dot(out.N, out.V), 1e-4);
        out.specular_occlusion = saturate(pow(n_dot_v + ao, exp2(-16.0 * alpha - 1.0)) - 1.0 + ao);
    }
    @if(LIGHTMAP)
    out.lightmap_light = lightmap::lightmap(v.lightmap_uv, LIGHTMAP_EXPOSURE, v.instance);
    return out;
}
