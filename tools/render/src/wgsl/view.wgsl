// The camera. In the shadow pass, `to_clip` is the sun's.

struct View {
    to_clip: mat4x4f,
    from_clip: mat4x4f,
    position: vec4f,
    forward: vec4f,
    size: vec4f, // The target's width and height, in pixels.
}

@group(0) @binding(0) var<uniform> view: View;

// The point in world space that has this depth in a pixel.
fn unproject(pixel: vec2f, depth: f32) -> vec3f {
    let point = view.from_clip * vec4f((pixel / view.size.xy - 0.5) * vec2f(2.0, -2.0), depth, 1.0);
    return point.xyz / point.w;
}

// Fills the fields of a point that come from the camera and from its pixel.
fn with_camera(view: View, point: MgPoint, pixel: vec2f) -> MgPoint {
    var p = point;
    p.camera_position = view.position.xyz;
    p.from_clip = view.from_clip;
    p.pixel = pixel;
    p.screen_uv = pixel / view.size.xy;
    p.view_depth = dot(p.position - view.position.xyz, view.forward.xyz);
    return p;
}
