#parameter count = 8
#switch is_soft = true

/* The share of a stripe that is lit. */
const DUTY = 0.5;

fn stripes(uv: vec2f, count: f32) -> f32 {
#if is_soft
    return DUTY + 0.5 * sin(uv.x * count); // One wave for each stripe.
#else
    return step(DUTY, fract(uv.x * count));
#endif
}
