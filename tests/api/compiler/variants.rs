//! Checking every combination of switches, passes and features.

use matgraph::compiler::{PassSource, VariantChecker, compile, compile_for};
use matgraph::{Code, Diagnostics, Feature, Material, Script, ShaderOptions};

use crate::support::{Files, files};

const COUNT: usize = 20;
const PLANTED: u32 = 0b1011_0010_1110_0101_0011;

fn each(line: impl Fn(usize) -> String) -> String {
    (0..COUNT).map(line).collect()
}

fn is_planted() -> String {
    each(|bit| format!("{}s{bit} && ", if PLANTED >> bit & 1 == 1 { "" } else { "!" })) + "true"
}

fn switched(color: &str) -> Material {
    files().unlit(
        &(each(|bit| format!("select(0, sin(uv.x * {bit}), s{bit}) + ")) + color),
        &format!("[switches]\n{}", each(|bit| format!("s{bit} = false\n"))),
    )
}

fn scripted(body: &str) -> Material {
    let blocks = each(|bit| format!("#if s{bit}\n sum += {bit}.0;\n#endif\n"));
    let code = format!(
        "{}fn sum(x: f32) -> f32 {{\n var sum = x;\n{blocks}{body}\n return sum;\n}}",
        each(|bit| format!("#switch s{bit} = false\n"))
    );
    custom(&files().with("sum.wgsl", code), "sum(x = uv.x)", "")
}

fn custom(files: &Files, color: &str, rest: &str) -> Material {
    files.unlit(color, &format!("[custom]\nsum = 'sum.wgsl'\n{rest}"))
}

fn check(material: &Material) -> Diagnostics {
    assert!(compile(material).is_ok());
    VariantChecker::new(&ShaderOptions::default(), Vec::new()).check(material)
}

#[track_caller]
fn assert_finds_planted(material: &Material, code: Code) {
    let faults = check(material);
    let combination = each(|bit| format!(", s{bit} = {}", PLANTED >> bit & 1 == 1));
    assert_eq!(faults.iter().map(|fault| fault.code()).collect::<Vec<_>>(), [code], "{faults}");
    assert!(
        faults[0].message().ends_with(&combination[1..]) && faults[0].place().is_some(),
        "{faults}"
    );
}

#[test]
fn a_million_sound_combinations_pass() {
    for material in [switched("0"), scripted("")] {
        assert!(check(&material).is_empty(), "{}", check(&material));
    }
}

#[test]
fn an_error_in_one_of_a_million_combinations_is_found() {
    assert_finds_planted(
        &switched(&format!("extract(in = uv, index = select(0, 3, {}))", is_planted())),
        Code::InvalidValue,
    );
    assert_finds_planted(
        &switched(&format!(
            "extract(in = uv, index = floor(in = select(0, uv.x, {}), type = 'integer'))",
            is_planted()
        )),
        Code::InvalidValue,
    );
    assert_finds_planted(
        &scripted(&format!("#if {}\n sum = missing;\n#endif", is_planted())),
        Code::Shader,
    );
}

#[test]
fn blocks_that_clash_only_together_are_found() {
    let faults =
        check(&scripted("#if s3\n let twice = 1.0;\n#endif\n#if s17\n let twice = 2.0;\n#endif"));
    assert!(
        faults.has_errors()
            && ["s3 = true", "s17 = true"].iter().all(|part| faults[0].message().contains(part)),
        "{faults}"
    );
}

#[test]
fn broken_code_counts_only_where_it_is_called() {
    let files = files().with("sum.wgsl", "#switch kind = { default = 'a', choices = ['a', 'b'] }\n#if kind == b\nbroken\n#endif\nfn sum(x: f32) -> f32 { return x; }");
    let switches = "[switches]\nused = false\nkind = { default = 'a', choices = ['b', 'a'] }";
    assert!(check(&custom(&files, "select(0, sum(x = uv.x), kind == 'a')", switches)).is_empty());
    assert!(
        check(&custom(&files, "select(0, sum(x = uv.x), used)", switches))[0]
            .message()
            .ends_with("used = true, kind = 'b'")
    );
}

#[test]
fn an_error_in_one_variant_of_a_pass_names_its_features() {
    let mut options = ShaderOptions::default();
    options.features = vec![Feature::flag("fog"), Feature::integer("bones", 3)];
    let script = Script::new(
        "pass.wgsl",
        "#if fog && bones == 2 && MG_READS_UV0\nbroken\n#endif\nfn shade() { _ = mg_surface(0u, mg_point()); }",
    );
    let checker = VariantChecker::new(&options, PassSource::all(&script, &options, None).unwrap());
    assert!(checker.check(&files().unlit("1", "")).is_empty());
    assert!(
        checker.check(&switched("0"))[0]
            .message()
            .ends_with("the pass is `pass.wgsl`, fog = true, bones = 2")
    );
}

#[test]
fn options_that_shaders_cannot_hold_are_errors() {
    let names = |count: usize| (0..count).map(|n| format!("n{n}")).collect::<Vec<_>>();
    let mut options: [ShaderOptions; 5] = Default::default();
    options[0].features = vec![Feature::choice("fog", &[])];
    options[1].features = names(129).iter().map(|name| Feature::flag(name)).collect();
    options[2].paths = names(256);
    options[3].attributes = names(5);
    options[4].object_values = names(5);
    let script = Script::new("pass.wgsl", "");
    let material = files().unlit("1", "");
    for (options, code) in
        options.iter().zip([Code::InvalidValue].into_iter().chain([Code::Limit; 4]))
    {
        assert_eq!(PassSource::all(&script, options, None).unwrap_err()[0].code(), code);
        assert_eq!(compile_for(&material, options).unwrap_err()[0].code(), code);
    }
}
