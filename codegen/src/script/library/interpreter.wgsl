// The interpreter's loop. `bytecode/mod.rs` has the layout. It is printed once for each stage, whose
// name replaces STAGE, since only pixels have derivatives.

// An operand's word: bits 0 and 1 say if it is in a register or the table, 2 to 4 the segment, 5 to
// 12 how its lanes move, and the rest its index. With none set, it is the last step's result.
fn mg_operand_STAGE(word: u32, last: vec4u, row: vec4u, code: u32) -> vec4u {
    if (word & 3u) == 0u {
        return last;
    }
    var value = last;
    let index = word >> 13u;
    if (word & 1u) != 0u {
        value = mg_registers[index];
    }
    if (word & 2u) != 0u {
        value = bitcast<vec4u>(mg_load_STAGE(mg_segment(row, code, word >> 2u) + index));
    }
    return value;
}

fn mg_words_STAGE(index: u32) -> vec4u {
    return bitcast<vec4u>(mg_load_STAGE(index)) & vec4u(0x1fffffffu);
}

// Runs one entry of a material's code, and gives where the registers of its fields are listed.
fn mg_run_STAGE(row: vec4u, entry: u32, p: MgPoint) -> u32 {
    let code = u32(mg_load_STAGE(row.w).y);
    var at = code + mg_words_STAGE(code)[entry];
    var last = vec4u();
    var words = mg_words_STAGE(at);
    // An operation's word: bits 0 to 7 say what it does, 8 to 15 a detail, and the rest its register.
    while words.x != 0u {
        at++;
        var next = mg_words_STAGE(at);
        var a = mg_operand_STAGE(words.y, last, row, code);
        var b = mg_operand_STAGE(words.z, last, row, code);
        var c = mg_operand_STAGE(words.w, last, row, code);
        if ((words.y | words.z | words.w) & 0x1fe0u) != 0u {
            a = mg_swizzled(a, words.y);
            b = mg_swizzled(b, words.z);
            c = mg_swizzled(c, words.w);
        }
        if MG_HAS_JUMPS && (words.x & 255u) == MG_JUMP {
            if !mg_any_STAGE(bitcast<f32>(a.x) != 0.0) {
                at = u32(i32(at) + i32(bitcast<f32>(b.x)));
                next = mg_words_STAGE(at);
            }
        }
        last = mg_step_STAGE(words.x & 255u, (words.x >> 8u) & 255u, a, b, c, row, p);
        if words.x >= 0x10000u {
            mg_registers[words.x >> 16u] = last;
        }
        words = next;
    }
    return at + 1u;
}
