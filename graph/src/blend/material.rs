//! One material: its output node, its displacement and its render state.

use super::file::Record;
use super::sheet::{Role, Sheet};
use super::sources::Sources;
use super::tree::{Kind, Tree};
use super::walk::{Memory, ROOT, Walker};
use super::wire::{Coverage, Wire};
use crate::{
    Code, Cull, Diagnostic, Diagnostics, Input, Material, Preset, RenderState, Terminal, Value,
};

const CULLS_BACK_FACES: i64 = 1 << 2;
/// The render engines that an output node can target, in the order of our preference: Cycles, all,
/// and EEVEE.
const TARGETS: [i64; 3] = [2, 0, 1];
/// The displacement method that moves no vertex.
const BUMP_ONLY: i64 = 0;

/// Which part of a material is to be imported.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    /// The radiance that the material gives off, as an output to bake.
    Emission,
}

pub(super) fn read(
    record: &Record,
    part: Part,
    sources: &mut Sources<'_>,
    memory: &mut Memory,
    warnings: &mut Diagnostics,
) -> Result<Material, Diagnostics> {
    let name = record.id_name();
    let named = |errors: Diagnostics| {
        let mut named = Diagnostics::default();
        named.extend(
            errors.into_iter().map(|error| error.with_more_cause(&format!(", in `{name}`"))),
        );
        named
    };
    let (mut sheet, surface) = read_surface(record, sources, memory).map_err(named)?;
    let mut state = RenderState::from(match surface.opacity() {
        Coverage::Solid => Preset::Opaque,
        Coverage::ZeroOrOne => Preset::Masked,
        Coverage::Partial => Preset::Blended,
    });
    if !record.has_flag("blend_flag", CULLS_BACK_FACES) {
        state.cull = Some(Cull::None);
    }
    let surface = match sheet.fit(&surface, Kind::Shader) {
        Input::Value(_) => sheet.apply("blender.emission", [("strength", 0.0.into())]),
        shader => shader,
    };
    if part == Part::Emission {
        let emitted = sheet.apply("blender.emitted", [("surface", surface)]);
        sheet.graph.set_output("emission", emitted);
    } else {
        sheet.graph.set_terminal(Terminal::Surface, surface);
        sheet.graph.set_state(state);
    }

    let (graph, notes) = sheet.finish();
    warnings.extend(notes.into_iter().map(|note| {
        Diagnostic::warning(note.code, format!("in `{name}`, {}", note.text)).with_help(note.help)
    }));
    graph.check().map_err(named)?;
    match part {
        Part::Whole => Ok(graph.into()),
        Part::Emission => Material::from(graph).showing("emission"),
    }
}

fn read_surface(
    record: &Record,
    sources: &mut Sources<'_>,
    memory: &mut Memory,
) -> Result<(Sheet, Wire), Diagnostics> {
    let name = record.id_name();
    let uses_nodes = record.file().version >= 500 || record.has_flag("use_nodes", 1);
    if !uses_nodes || !record.points("nodetree") {
        // Cycles draws the colour of the viewport.
        let color =
            Value::Color3(["r", "g", "b"].map(|channel| record.float(channel).unwrap_or(0.8)));
        let mut sheet = Sheet::new(&name, Role::Material);
        let diffuse = sheet.apply("blender.diffuse_bsdf", [("color", color.into())]);
        return Ok((sheet, Wire::of(diffuse, Kind::Shader).with_coverage(Coverage::Solid)));
    }
    let tree =
        record.pointee("nodetree").ok_or_else(|| super::file::damaged("a node tree is absent"))?;
    let tree = sources.tree(&tree)?;
    let mut walker = Walker::new(&name, &tree, sources, memory);
    walker.sheet.pass_index = record.integer("index").unwrap_or(0) as f32;
    let Some(output) = output_of(&tree) else {
        let help = "add a Material Output node, and link a shader to it";
        walker.sheet.note_on_all(
            Code::Incomplete,
            "there is no output node, so the surface is black",
            help,
        );
        return Ok((walker.sheet, Wire::Nothing));
    };
    let node = &tree.nodes[output];
    walker.sheet.place_results(node);
    let linked = |name| node.input_at(name).filter(|&at| node.inputs[at].source.is_some());

    if let Some(input) = linked("Displacement") {
        let wire = walker.pull(ROOT, output, input)?;
        displace(&mut walker.sheet, &wire, node.inputs[input].kind, displacement_method(record)?);
    }
    let mut surface =
        linked("Surface").map_or(Ok(Wire::Nothing), |input| walker.pull(ROOT, output, input))?;
    let mut sheet = walker.sheet;
    if let Some((volume, _)) = linked("Volume").and_then(|input| node.inputs[input].source) {
        let help = "give the surface the look that the volume has";
        sheet.note(Code::Unsupported, &tree.nodes[volume], "is a volume, which is not drawn", help);
        if linked("Surface").is_none() {
            let clear = sheet.apply("blender.transparent_bsdf", []);
            surface = Wire::of(clear, Kind::Shader).with_coverage(Coverage::ZeroOrOne);
        }
    }
    Ok((sheet, surface))
}

fn output_of(tree: &Tree) -> Option<usize> {
    TARGETS.into_iter().find_map(|target| {
        tree.active(|node| node.kind == "OutputMaterial" && node.setting("custom1") == Some(target))
    })
}

/// Displacement always bends the normal, since moved vertices keep theirs.
fn displace(sheet: &mut Sheet, wire: &Wire, socket: Kind, method: i64) {
    let mut offset = sheet.fit(wire, socket);
    if socket == Kind::Float {
        // Before Blender 2.80 the socket took a height, in tenths.
        let ports = [("height", offset), ("midlevel", 0.0.into()), ("scale", 0.1.into())];
        offset = sheet.apply("blender.displacement", ports);
    }
    let displaced =
        sheet.add(crate::Node::standard("blender.displaced").wired("displacement", offset));
    sheet.bent_normal = Some(sheet.output(displaced, "normal"));
    if method != BUMP_ONLY {
        sheet.graph.set_terminal(Terminal::VertexOffset, sheet.output(displaced, "offset"));
    }
}

/// Reads a material's displacement method. Before Blender 4.1, it is among the custom properties of
/// Cycles.
fn displacement_method(material: &Record) -> Result<i64, Diagnostic> {
    if let Some(method) = material.integer("displacement_method") {
        return Ok(method);
    }
    let mut property = material.member("id").and_then(|id| id.pointee("properties"));
    for name in ["cycles", "displacement_method"] {
        let items = property
            .and_then(|own| own.member("data"))
            .map(|data| data.list("group"))
            .transpose()?;
        property = items.into_iter().flatten().find(|item| item.text("name") == name);
    }
    Ok(property.and_then(|own| own.member("data")?.integer("val")).unwrap_or(BUMP_ONLY))
}
