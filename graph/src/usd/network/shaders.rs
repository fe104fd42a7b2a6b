//! Finds the node that a `Shader` prim stands for.

use std::sync::Arc;

use crate::materialx::{Definition, type_name};
use crate::usd::layer::Origin;
use crate::usd::stage::{Layers, Prim};
use crate::{Code, Diagnostic, NodeDef, Type};

pub(super) const PREVIEW_SURFACE: &str = "UsdPreviewSurface";
pub(super) const TEXTURE: &str = "UsdUVTexture";

pub(super) enum Kind {
    /// One of USD's own shaders, and the type of its only output.
    Preview(Arc<NodeDef>, Option<Type>),
    /// A MaterialX definition by its name, and the document that should have it.
    Defined(String, Option<Origin>),
    /// A node of a MaterialX document.
    Copied(Origin),
}

impl Kind {
    pub(super) fn of(prim: &Prim, layers: &mut Layers<'_>) -> Result<Kind, Diagnostic> {
        let mut attribute = |name: &str| prim.attribute(name, layers);
        let (id, source) = (attribute("info:id")?, attribute("info:implementationSource")?);
        let source = source.as_ref().and_then(|own| own.text()).unwrap_or("id");
        match (source, id.as_ref().and_then(|own| own.text()), prim.origin()) {
            ("id", Some(id), _) if id.starts_with("ND_") => Ok(Kind::Defined(id.into(), None)),
            ("id", Some(id), _) => preview(id).ok_or_else(|| lacking(prim, id)),
            ("id", None, Some(origin)) => Ok(Kind::Copied(origin.clone())),
            ("id", None, None) => Err(Diagnostic::error(
                Code::Incomplete,
                format!("the shader `{}` has no `info:id`", prim.path()),
            )
            .with_help("name its kind there, such as `UsdPreviewSurface`")
            .at(prim.place())),
            _ => Kind::of_source(prim, layers),
        }
    }

    /// A shader that names a file, which is in MDL, OSL or the like unless it is a `.mtlx`.
    fn of_source(prim: &Prim, layers: &mut Layers<'_>) -> Result<Kind, Diagnostic> {
        let names = prim.attribute_names();
        let is_file = |name: &&&str| name.starts_with("info:") && name.ends_with("sourceAsset");
        let name = names.iter().filter(is_file).min_by_key(|name| !name.contains(":mtlx:"));
        let Some(name) = name else { return Err(lacking(prim, "source code")) };
        let (file, part) = (
            prim.attribute(name, layers)?,
            prim.attribute(&format!("{name}:subIdentifier"), layers)?,
        );
        let asset = file.as_ref().and_then(|own| own.text()).unwrap_or_default();
        if asset.to_lowercase().ends_with(".mtlx")
            && let Some(file) = &file
            && let Some(crate::usd::stage::Authored::Usd { layer, .. }) = &file.value
            && let Some(id) = part.as_ref().and_then(|own| own.text())
        {
            let opened = layers.open(layer, asset, &file.place);
            return Ok(Kind::Defined(
                id.into(),
                opened.and_then(|own| own.prims[0].origin.clone()),
            ));
        }
        Err(lacking(prim, asset))
    }

    pub(super) fn is_preview(&self, name: &str) -> bool {
        matches!(self, Kind::Preview(def, _) if def.name() == name)
    }
}

fn preview(id: &str) -> Option<Kind> {
    let (name, ty) = match id.split_once('_') {
        None if id == PREVIEW_SURFACE => (id, Some(Type::Surface)),
        None if id == TEXTURE => (id, None),
        None if id == "UsdTransform2d" => (id, Some(Type::Vector2)),
        Some((name @ "UsdPrimvarReader", "normal" | "point" | "vector")) => {
            (name, Some(Type::Vector3))
        }
        Some((name @ "UsdPrimvarReader", ty)) => (name, Some(crate::usd::values::type_of(ty)?)),
        _ => return None,
    };
    Some(Kind::Preview(NodeDef::builtin(name)?, ty))
}

/// The tag and the type of the node of a standard definition.
pub(super) fn standard(id: &str) -> Option<(String, &'static str)> {
    // MaterialX 1.39 dropped it, and the upgrade takes it out.
    if id == "ND_thin_film_bsdf" {
        return Some(("thin_film_bsdf".into(), "BSDF"));
    }
    let definition = Definition::named(id)?;
    let ty = match definition.signature().outputs() {
        &[only] => type_name(only),
        _ => "multioutput",
    };
    Some((definition.node.name().into(), ty))
}

pub(super) fn lacking(prim: &Prim, what: &str) -> Diagnostic {
    let message = format!("the shader `{}` is `{what}`, which cannot be imported", prim.path());
    let help = match what.starts_with("ND_") {
        true => "add the folder that has its definition as a library",
        false => "export the material with a MaterialX or a UsdPreviewSurface network too",
    };
    Diagnostic::error(Code::Unsupported, message).with_help(help).at(prim.place())
}
