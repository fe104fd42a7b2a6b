// Takes the place of `hair.wgsl` in a shader that draws no hair.

struct MgHair {
    weight: f32,
    reflected: vec3f,
    transmitted: vec3f,
    scattered: vec3f,
    roughness: f32,
}

fn mg_hair(s: MgSurface, normal: vec3f, view: vec3f) -> MgHair {
    return MgHair();
}

fn mg_hair_light(hair: MgHair, light: vec3f) -> vec3f {
    return vec3f();
}
