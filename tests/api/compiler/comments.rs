//! Comments in hand-written WGSL are not code, wherever they stand and whatever they say.

use matgraph::compiler::{PassSource, Shader, VariantChecker, compile};
use matgraph::{Code, Script, ShaderOptions};

use crate::support::stage::{add, assert_color};
use crate::support::{files, shader, summary};

/// Draws `shade(a = 0.75, b = 0.25)`, as a file defines it, in red.
#[track_caller]
fn assert_gives(code: &str, expected: f32) {
    let files = files().with("shade.wgsl", code).with("half.wgsl", "const HALF = 0.5;");
    let material =
        files.unlit("vec3(shade(a = 0.75, b = 0.25), 0, 0)", "[custom]\nshade = 'shade.wgsl'");
    let found = VariantChecker::new(&ShaderOptions::default(), Vec::new()).check(&material);
    assert!(found.is_empty(), "{found}");
    let mut renderer = files.renderer();
    let template = add(&mut renderer, &material);
    assert_color(&mut renderer, template, [expected, 0.0, 0.0]);
}

#[test]
fn a_commented_function_gives_no_ports() {
    let old = "fn shade(b: f32, a: f32) -> f32 { return 9.0; }";
    let new = "fn shade(a: f32 /* 0 to 1 */, /* ) -> { */ b: f32) -> f32 { return a - b; }";
    assert_gives(&format!("/* /* older */\n{old}\n*/\n{new}"), 0.5);
    assert_gives(&format!("#hook b = {{ default = 0, label = '{old} // /*' }}\n{new}"), 0.5);
}

#[test]
fn commented_words_rename_nothing_and_commented_directives_do_nothing() {
    let code = "/*\n# Notes\nThe fn mix { blends.\n#include \"absent.wgsl\"\n#parameter a = 'text'\n*/\n\
        #include \"half.wgsl\" /* It has\n HALF. */\n\
        #switch is_dark = false // Off.\n\
        fn shade(a: f32, b: f32) -> f32 {\n\
        #if is_dark /* || true */ && true\n return 0.0; /*\n#endif */\n\
        #else /* lit */\n return mix(a, b, HALF);\n#endif // is_dark\n}";
    assert_gives(code, 0.5);
}

#[test]
fn members_and_attributes_keep_their_names_beside_declarations_of_the_same() {
    let code = "override gain = 2.0;\nconst size = 16;\nvar<private> level: f32;\n\
        struct Pair { @size(size) gain: f32, level\n: f32 }\n\
        fn shade(a: f32, b: f32) -> f32 { level = b; let pair = Pair(gain, a);\n\
        return pair.gain * pair.level - 2. * level; }";
    assert_gives(code, 1.0);
}

#[test]
fn what_cannot_be_read_in_one_way_is_refused_with_its_line() {
    let swapped = "#switch new = true\n#if !new\nfn f(b: f32, a: f32) -> f32 { return a - b; }\n\
        #else\nfn f(a: f32, b: f32) -> f32 { return a - b; }\n#endif";
    let unclosed = "\n/* /* */\nfn f() -> f32 { return 1.0; }";
    for (code, expected) in [(swapped, (Code::TypeMismatch, 5)), (unclosed, (Code::Syntax, 2))] {
        let refused = files().loader().custom_node(&Script::new("f.wgsl", code), "f").unwrap_err();
        assert_eq!(summary(&refused), [expected]);
    }
    let files = files()
        .with("f.wgsl", "#include \"open.wgsl\"\nfn f() -> f32 { return 1.0; }")
        .with("open.wgsl", "\n\n/*");
    let refused = compile(&files.unlit("vec3(f())", "[custom]\nf = 'f.wgsl'")).unwrap_err();
    assert_eq!(summary(&refused), [(Code::Syntax, 3)]);
}

#[test]
fn a_pass_calls_only_what_its_code_names() {
    let code = "/* No @compute here, and no mg_surface_gradient or mg_previous_vertex. */\n\
        struct /* Old */\nOut { @builtin(position) at: vec4f,\n/* struct Other { */\n#varyings 0 /* uv9 */\n}\n\
        @vertex fn place() -> Out { var out: Out; let p = mg_point(); mg_send(&out, p, mg_vertex(0u, p)); return out; }\n\
        @ fragment fn shade(v: Out) -> @location(0) vec4f { return vec4f(mg_surface(0u, mg_receive(v)).emission, 1.0); }";
    let options = ShaderOptions::default();
    let pass = PassSource::new(&Script::new("pass.wgsl", code), &options, &[], None).unwrap();
    for shader in [shader(&files().unlit("vec3(uv, 0)", "")), Shader::interpreter()] {
        shader.validate(Some(&pass), &options).unwrap();
    }
}
