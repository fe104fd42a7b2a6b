// What a surface's changes from pixel to pixel say of it. Both functions are for the fragment stage.

// One over the radius of the mesh at the point. The floor tells a flat mesh from one whose curvature is unknown.
fn mg_curvature(p: MgPoint) -> f32 {
    return max(length(fwidth(normalize(p.normal))) / max(length(fwidth(p.position)), 1e-12), 0.01);
}

// Widens a lobe by the spread of its normals within the pixel (Tokuyoshi and Kaplanyan 2019).
fn mg_filtered_roughness(roughness: vec3f, normal: vec3f) -> vec3f {
    let right = dpdx(normal);
    let down = dpdy(normal);
    // The pixel filter has a variance of 1 / (2 pi). The cap keeps silhouettes from turning dull.
    let widening = min((dot(right, right) + dot(down, down)) / 3.14159265, 0.18);
    let alpha = roughness * roughness;
    return sqrt(sqrt(saturate(alpha * alpha + widening)));
}

// The surface with no highlight smaller than a pixel, so that none flickers as things move.
fn mg_antialiased(surface: MgSurface) -> MgSurface {
    var s = surface;
    let base = mg_filtered_roughness(vec3f(s.specular_roughness, s.metal_roughness, 0.0), s.normal);
    s.specular_roughness = base.x;
    s.metal_roughness = base.y;
    s.coat_roughness = mg_filtered_roughness(vec3f(s.coat_roughness), s.coat_normal).x;
    return s;
}
