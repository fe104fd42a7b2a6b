// The passes that three.js's shaders call. Each takes the same description of a point.

const ARGUMENTS = `material: u32, position: vec3f, normal: vec3f, tangent: vec4f, transform: mat4x4f,
    uv01: vec4f, uv23: vec4f, color: vec4f, rest_position: vec4f, rest_normal: vec3f, bounds: vec3f,
    camera_position: vec3f, view_depth: f32, from_clip: mat4x4f`;

const PIXEL_ARGUMENTS = `${ARGUMENTS}, is_front: bool, screen_uv: vec2f, pixel: vec2f`;

const POINT = /* wgsl */ `
    var p = mg_point();
    p.position = position;
    p.normal = three_unit(normal);
    p.tangent = vec4f(three_unit(tangent.xyz), tangent.w);
    if tangent.w == 0.0 {
        p.tangent = vec4f(three_unit(cross(transform[1].xyz + 1e-3 * transform[2].xyz, normal)), 1.0);
    }
    p.transform = transform;
    p.uv0 = uv01.xy;
    p.uv1 = uv01.zw;
    p.uv2 = uv23.xy;
    p.uv3 = uv23.zw;
    p.color0 = color;
    p.color1 = vec4f(1.0);
    p.rest_position = rest_position;
    p.rest_normal = rest_normal;
    p.bounds_position = vec4f(bounds, 1.0);
    p.camera_position = camera_position;
    p.view_depth = view_depth;
    p.from_clip = from_clip;`;

const PIXEL_POINT = /* wgsl */ `${POINT}
    p.front_facing = is_front;
    p.screen_uv = screen_uv;
    p.pixel = pixel;
    p.tangent = select(p.tangent, three_tangent(p), tangent.w == 0.0);`;

const UNIT = /* wgsl */ `
fn three_unit(direction: vec3f) -> vec3f {
    return direction * inverseSqrt(max(dot(direction, direction), 1e-37));
}`;

// The adapter defines THREE_V_UP, which is 1 if the meshes' v points up and -1 otherwise.
const TANGENT = /* wgsl */ `
// Most of three.js's meshes have no tangents, so these follow from how u and v change over the screen.
fn three_tangent(p: MgPoint) -> vec4f {
    let right = dpdx(p.uv0);
    let down = dpdy(p.uv0);
    let side = sign(right.x * down.y - right.y * down.x);
    let along_u = side * (dpdx(p.position) * down.y - dpdy(p.position) * right.y);
    let along_v = side * (dpdy(p.position) * right.x - dpdx(p.position) * down.x) * THREE_V_UP;
    let tangent = three_unit(along_u - p.normal * dot(along_u, p.normal));
    let handedness = select(-1.0, 1.0, dot(cross(p.normal, tangent), along_v) >= 0.0);
    return select(p.tangent, vec4f(tangent, handedness), side != 0.0);
}`;

/** Gives the offset in world space, and leaves the normal in `three_normal`. */
const VERTEX = /* wgsl */ `${UNIT}
var<private> three_normal: vec3f;

fn three_vertex(${ARGUMENTS}) -> vec3f {${POINT}
    let moved = mg_vertex(material, p);
    three_normal = moved.normal;
    return moved.offset;
}`;

/** Gives whether a pixel casts a shadow. */
const SHADOW = /* wgsl */ `${UNIT}${TANGENT}
fn three_shadow(${PIXEL_ARGUMENTS}) -> bool {${PIXEL_POINT}
    return mg_coverage(material, p) >= 0.5;
}`;

/** Gives the colour and the coverage, and leaves the rest in `three_pbr`. The adapter defines THREE_LOBES. */
const SURFACE = /* wgsl */ `
#include "matgraph/pbr"
${UNIT}${TANGENT}
var<private> three_pbr: MgPbr;
var<private> three_specular: vec4f;

fn three_surface(${PIXEL_ARGUMENTS}) -> vec4f {${PIXEL_POINT}
    var pbr = mg_pbr(mg_surface(material, p), three_unit(camera_position - position), THREE_LOBES);

    // A lobe that the material lacks has zeros, which three.js would divide by.
    pbr.ior = select(1.5, max(pbr.ior, 1.001), pbr.transmission > 0.0);
    pbr.thin_film_ior = max(pbr.thin_film_ior, 1.0);
    pbr.coat_normal = select(pbr.normal, pbr.coat_normal, pbr.coat > 0.0);
    pbr.tangent = select(p.tangent.xyz, pbr.tangent, pbr.anisotropy > 0.0);
    pbr.fuzz_roughness = max(pbr.fuzz_roughness, 1e-2);
    // three.js scales a thickness by the object. A solid that states none is one unit across.
    let has_thickness = pbr.is_thin_walled || pbr.thickness > 0.0;
    pbr.thickness = select(1.0, pbr.thickness / max(length(transform[0].xyz), 1e-12), has_thickness);

    // three.js multiplies the index's reflectance by a colour and an intensity, which also dims the rim.
    let f0 = pbr.dielectric_f0;
    let intensity = saturate(50.0 * max(f0.r, max(f0.g, f0.b)));
    let amplitude = (pbr.ior - 1.0) / (pbr.ior + 1.0);
    three_specular = vec4f(f0 / (amplitude * amplitude * max(intensity, 1e-6)), intensity);
    three_pbr = pbr;

    let coverage = mg_coverage(material, p);
    if coverage <= 0.0 { discard; }
    return vec4f(pbr.base_color, coverage);
}`;

export const PASSES = { vertex: VERTEX, shadow: SHADOW, surface: SURFACE };

export type PassName = keyof typeof PASSES;
