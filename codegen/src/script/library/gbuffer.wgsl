// Packs a plain surface into four `rgba16float` targets. A plain surface has only a diffuse lobe under a
// dielectric, beside a metal. A fragment stage can return the struct as it is.

struct MgGbuffer {
    @location(0) a: vec4f,
    @location(1) b: vec4f,
    @location(2) c: vec4f,
    @location(3) d: vec4f,
}

// Folds the lower half of an octahedron over the upper (Cigolle et al. 2014). The fold is its own inverse.
fn mg_fold_octahedron(xy: vec2f, z: f32) -> vec2f {
    return select(xy, (1.0 - abs(xy.yx)) * select(vec2f(-1.0), vec2f(1.0), xy >= vec2f()), z < 0.0);
}

// Stores a flag in the sign of a number that is not negative.
fn mg_with_sign_flag(x: f32, flag: bool) -> f32 {
    return select(1.0, -1.0, flag) * max(x, 1e-4);
}

fn mg_pack_gbuffer(s: MgSurface) -> MgGbuffer {
    let normal = s.normal / dot(abs(s.normal), vec3f(1.0));
    let is_schlick = s.specular_fresnel == 1;
    return MgGbuffer(
        vec4f(s.base_color * s.base_weight, s.occlusion),
        vec4f(mg_fold_octahedron(normal.xy, normal.z), mix(s.specular_roughness, s.metal_roughness, s.metalness), s.metalness),
        vec4f(s.metal_color, mg_with_sign_flag(select(s.specular_ior, s.specular_f0.g, is_schlick), is_schlick)),
        vec4f(min(s.emission, vec3f(6e4)), mg_with_sign_flag(s.specular_weight, s.metal_fresnel == 1)),
    );
}

fn mg_unpack_gbuffer(g: MgGbuffer) -> MgSurface {
    var s = mg_default_surface();
    let z = 1.0 - abs(g.b.x) - abs(g.b.y);
    s.normal = normalize(vec3f(mg_fold_octahedron(g.b.xy, z), z));
    s.base_color = g.a.rgb;
    s.occlusion = g.a.a;
    s.specular_roughness = g.b.z;
    s.metal_roughness = g.b.z;
    s.metalness = g.b.w;
    s.metal_color = g.c.rgb;
    s.specular_fresnel = i32(g.c.a < 0.0);
    s.specular_ior = abs(g.c.a);
    s.specular_f0 = vec3f(abs(g.c.a));
    s.emission = g.d.rgb;
    s.metal_fresnel = i32(g.d.a < 0.0);
    s.specular_weight = abs(g.d.a);
    s.specular_cover = abs(g.d.a);
    return s;
}
