//! What the commands do with a glTF model's required extensions, its materials and its animations.

use std::path::Path;

use anyhow::{Context, ensure};
use matgraph::animation::Clip;
use matgraph::{Code, Diagnostic, Document, Material};
use matgraph_render::Model;

use crate::files;
use crate::output::Report;

/// Makes an error of each required extension that we lack. The loader only warns of them, since
/// another host may have the extension, but our renderer cannot draw the model as it is meant.
pub fn require_extensions(document: &mut Document) {
    for found in std::mem::take(&mut document.diagnostics) {
        if found.code() != Code::RequiredExtension {
            document.diagnostics.push(found);
            continue;
        }
        let error = Diagnostic::error(found.code(), found.message()).at(found.place().cloned());
        document.diagnostics.push(found.help().into_iter().fold(error, Diagnostic::with_help));
    }
}

/// Puts the materials of another file in place of those that have their names.
pub fn replace_by_name(
    materials: &mut [Material],
    path: &Path,
    report: &Report,
) -> anyhow::Result<()> {
    let document = files::loader().load(path);
    report.diagnostics(&document.diagnostics);
    let find = |own: &Material| document.materials.iter().find(|other| other.name() == own.name());
    let names: Vec<&str> = materials.iter().map(Material::name).collect();
    ensure!(
        materials.iter().any(|own| find(own).is_some()),
        "`{}` has none of the model's materials, which are {names:?}",
        path.display()
    );
    for own in materials {
        if let Some(other) = find(own) {
            *own = other.clone();
        }
    }
    Ok(())
}

/// Starts a model's animation in its materials, and gives its index. `wanted` is that or its name.
pub fn play_animation(
    model: &Model,
    materials: &mut [Material],
    wanted: &str,
) -> anyhow::Result<usize> {
    let names: Vec<&str> = model.animations().collect();
    let clip = materials.iter().flat_map(Material::clips).find(|clip| clip.name() == wanted);
    let index = (names.iter().position(|name| *name == wanted))
        .or(clip.and_then(Clip::gltf_index))
        .or(wanted.parse().ok().filter(|&index| index < names.len()))
        .with_context(|| {
            format!("the model has no animation `{wanted}`; its {} are {names:?}", names.len())
        })?;
    for material in materials {
        play_first(material, |_, clip| clip.gltf_index() == Some(index))?;
    }
    Ok(index)
}

/// Starts a clip in each material that has it. `wanted` is its name or its index: that in its glTF
/// file, or else among its material's clips.
pub fn play_clip<'m>(
    materials: impl IntoIterator<Item = &'m mut Material>,
    wanted: &str,
) -> anyhow::Result<()> {
    let (mut is_found, mut names) = (false, std::collections::BTreeSet::new());
    for material in materials {
        names.extend(material.clips().iter().map(|clip| clip.name().to_owned()));
        is_found |= play_first(material, |_, clip| clip.name() == wanted)?
            || play_first(material, |at, clip| {
                wanted.parse() == Ok(clip.gltf_index().unwrap_or(at))
            })?;
    }
    ensure!(
        is_found || !names.is_empty(),
        "--animation needs one glTF model that has meshes, or materials that have clips"
    );
    ensure!(is_found, "no material has a clip `{wanted}`; there are {names:?}");
    Ok(())
}

/// Plays the first clip that `is_wanted` picks by its position, and says whether there is one.
fn play_first(
    material: &mut Material,
    is_wanted: impl Fn(usize, &Clip) -> bool,
) -> anyhow::Result<bool> {
    let found = material.clips().iter().enumerate().find(|(at, clip)| is_wanted(*at, clip));
    let Some(name) = found.map(|(_, clip)| clip.name().to_owned()) else { return Ok(false) };
    material.play(&name)?;
    Ok(true)
}

/// The warning for each material that loses clips in a MaterialX document.
pub fn lost_clips(materials: &[Material]) -> Vec<Diagnostic> {
    let warn = |material: &Material| {
        let names = Vec::from_iter(material.clips().iter().map(Clip::name)).join("`, `");
        let message = format!("MaterialX has no clips, so `{}` loses `{names}`", material.name());
        Diagnostic::warning(Code::Unsupported, message).with_help("a native file keeps them")
    };
    materials.iter().filter(|material| !material.clips().is_empty()).map(warn).collect()
}

/// The model that `--mesh` names.
pub fn load_mesh(path: &std::path::Path) -> anyhow::Result<Model> {
    let model = Model::load_from(path, &*crate::files::resolver())?;
    ensure!(!model.is_empty(), "`{}` has no triangles; give --mesh another model", path.display());
    Ok(model)
}
