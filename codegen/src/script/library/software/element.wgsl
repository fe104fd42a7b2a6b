// An element of an array in the table, for code that takes its derivative. `mg_in_whole_quad` says
// why the software driver needs help. Here each pixel of a quad may want another element, so every
// pixel loads all four.
fn mg_element(start: u32, index: u32) -> vec4f {
    if !mg_is_software {
        return mg_chunk(start + index);
    }
    let own = vec2f(f32(index));
    let step_x = dpdxFine(own);
    let parity_x = mg_parity(own, step_x);
    let left = select(own, own - step_x, parity_x * dpdxFine(parity_x) > vec2f());
    let in_row = left + step_x * vec2f(0.0, 1.0);
    let step_y = dpdyFine(in_row);
    let parity_y = mg_parity(in_row, step_y);
    let first = select(in_row, in_row - step_y, parity_y * dpdyFine(parity_y) > vec2f());
    let quad = vec4u(vec4f(first, first + step_y));

    var element = mg_in_whole_quad(mg_chunk(start + quad.x));
    element = select(element, mg_in_whole_quad(mg_chunk(start + quad.y)), index == quad.y);
    element = select(element, mg_in_whole_quad(mg_chunk(start + quad.z)), index == quad.z);
    return select(element, mg_in_whole_quad(mg_chunk(start + quad.w)), index == quad.w);
}

// 1 or -1, and opposite for two whole numbers that are `step` apart. Times its own derivative, it
// is positive just in the second pixel of a pair.
fn mg_parity(x: vec2f, step: vec2f) -> vec2f {
    return vec2f((vec2u(x) / max(vec2u(abs(step)), vec2u(1u))) & vec2u(1u)) * 2.0 - 1.0;
}
