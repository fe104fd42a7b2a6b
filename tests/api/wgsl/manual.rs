//! `docs/wgsl.md` against the code that shaders have.

use matgraph::compiler::{PassSource, Shader};
use matgraph::{Script, ShaderOptions};

const PAGE: &str = include_str!("../../../docs/wgsl.md");

/// The text from the heading that names `topic` to the next heading.
fn section(topic: &str) -> &'static str {
    let is_about = |section: &&str| section.lines().next().unwrap().contains(topic);
    PAGE.split("\n##").find(is_about).unwrap_or_else(|| panic!("no heading has {topic}"))
}

/// What the first column of a section's tables has between backticks.
fn listed(section: &str) -> Vec<&str> {
    let cells = section.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

/// Shaders with every include of the page, and with every function that a pass can call.
fn whole_shader() -> String {
    let includes: String =
        listed(section("Includes")).iter().map(|name| format!("#include \"{name}\"\n")).collect();
    let mut options = ShaderOptions::default();
    options.has_history = true;
    let files = crate::support::files().with("own.wgsl", "fn own() -> f32 { return 1.0; }");
    let material = files.unlit("own()", "[custom]\nown = 'own.wgsl'");
    let shader: Shader = crate::support::shader(&material);
    let calling = |surface: &str| {
        let code = format!(
            "{includes}struct V {{\n#varyings 0\n}}
            fn all() {{ mg_vertex; mg_previous_vertex; mg_coverage; mg_depth_offset; {surface}; }}"
        );
        let pass = PassSource::new(&Script::new("all.wgsl", &code), &options, &[], None).unwrap();
        shader.wgsl(Some(&pass), &options).unwrap()
    };
    ["mg_surface_gradient", "mg_closure"].map(calling).concat()
}

#[test]
fn the_page_lists_just_the_fields_that_each_struct_has() {
    let wgsl = whole_shader();
    for name in ["MgPoint", "MgVertex", "MgSurface", "MgPbr", "MgRay", "MgScreen"] {
        let body = wgsl.split(&format!("struct {name} {{")).nth(1).unwrap().split("\n}").next();
        let members =
            body.unwrap().lines().filter_map(|line| line.split("//").next()?.split_once(':'));
        let mut fields: Vec<&str> =
            members.filter_map(|member| member.0.split(' ').next_back()).collect();
        let mut documented = listed(section(&format!("`{name}`")));
        fields.sort_unstable();
        documented.sort_unstable();
        assert!(fields.len() >= 3);
        assert_eq!(documented, fields, "the table of {name}");
    }
}

#[test]
fn every_name_on_the_page_is_declared_and_every_entry_is_on_the_page() {
    let wgsl = whole_shader();
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned).collect()
    };
    let (declared, named) = (words(&wgsl), words(PAGE));
    // These depend on a target, on a whole shader, or are no WGSL.
    let others = [
        "mg_target_",
        "MgTarget_",
        "mg_parameters",
        "MgParameters",
        "MG_READS_",
        "MG_MOVES_DEPTH",
        "MG_HAS_",
    ];
    for name in &named {
        let is_ours =
            ["mg_", "Mg", "MG_"].iter().any(|start| name.starts_with(start) && name != start);
        let is_other = others.iter().any(|start| name.starts_with(start));
        assert!(!is_ours || is_other || declared.contains(name), "no shader has `{name}`");
    }
    for name in &declared {
        let is_entry =
            ["mg_shade_", "host_", "MG_PBR_"].iter().any(|start| name.starts_with(start));
        assert!(!is_entry || named.contains(name), "the page lacks `{name}`");
    }
}
