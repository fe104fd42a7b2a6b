// Shows what lies behind a surface that transmits. The host defines:
//
//     fn host_behind(ray: MgRay) -> vec3f  // the radiance that arrives along the ray

// A line of sight that has entered a surface. It leaves at position + direction * thickness.
struct MgRay {
    position: vec3f, // Where it enters, in world space.
    direction: vec3f, // Away from the viewer, after refraction.
    thickness: f32, // How far it travels inside. A thin wall has 0.
    roughness: f32, // The perceptual roughness that blurs what it shows.
}

// The radiance that passes through the surface at `position`. `mesh_thickness` counts for a solid whose
// material states no thickness.
fn mg_shade_transmission(s: MgShading, position: vec3f, mesh_thickness: f32) -> vec3f {
    var radiance = vec3f();
    if any(s.transmission > vec3f()) {
        // The second face of a thin wall undoes the bend of the first.
        let is_solid = !s.is_thin_walled;
        let thickness = select(0.0, select(mesh_thickness, s.thickness, s.thickness > 0.0), is_solid);
        for (var ray = 0; ray < select(1, 3, is_solid && mg_ior_spread(s) > 0.0); ray++) {
            let direction = select(-s.view, mg_ray_direction(s, ray), is_solid);
            let behind = host_behind(MgRay(position, direction, thickness, s.transmission_roughness));
            radiance = select(radiance, behind, mg_ray_channels(ray));
        }
        radiance *= mg_transmittance(s);
    }
    return radiance;
}
