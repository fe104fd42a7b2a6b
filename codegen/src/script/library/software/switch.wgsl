// Mesa's software driver takes minutes to build a shader that has a thousand loads. There, the cases
// of a switch share early ones. Anywhere else, each case loads only what it needs.
fn mg_early(index: u32) -> vec4f {
    if mg_is_software {
        return mg_in_whole_quad(mg_chunk(index));
    }
    return vec4f();
}

fn mg_late(early: vec4f, index: u32) -> vec4f {
    if mg_is_software {
        return early;
    }
    return mg_chunk(index);
}
