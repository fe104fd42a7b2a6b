//! The structs of outputs that a host declares beside the surface.
//!
//! A target's fields are kept in those of the surface, so its materials share, merge and are
//! interpreted as any others are. Only the function that the host calls gives them their names.

use matgraph_graph::{Code, Diagnostic, Numeric, Type, Value};
use smol_str::SmolStr;

use crate::ir::Lanes;
use crate::program::surface::{Entry, Field};

/// A named struct that materials fill in place of a surface, such as a decal or a toon's colours.
///
/// A pass calls `mg_target_{name}(material, p)`, and draws just the materials of that target.
///
/// ```
/// use matgraph::{ShaderOptions, Target};
///
/// let mut options = ShaderOptions::default();
/// options.targets.push(Target::new("ui").field("color", [1.0; 3]).field("opacity", 1.0));
/// let wgsl = matgraph::compiler::Shader::interpreter().wgsl(None, &options)?;
/// assert!(wgsl.contains("fn mg_target_ui("));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub(crate) name: SmolStr,
    fields: Vec<(SmolStr, Type, [u32; 4])>,
}

/// A field of a target, and the fields of the surface that hold its lanes, from the first.
pub(crate) struct Member<'t> {
    pub(crate) name: &'t str,
    pub(crate) ty: Type,
    pub(crate) width: usize,
    pub(crate) default: Lanes,
    pub(crate) homes: Vec<Field>,
}

impl Target {
    /// A target with no fields yet. Its name and theirs must be WGSL identifiers.
    pub fn new(name: &str) -> Target {
        Target { name: name.into(), fields: Vec::new() }
    }

    /// Adds a float, a colour or a vector, with its value where a material has no such output.
    ///
    /// `mg_coverage` reads the float `opacity`. The vector `normal` is by default the mesh's, and
    /// is given as a unit vector on the side that is seen.
    pub fn field(mut self, name: &str, default: impl Into<Value>) -> Target {
        let default = default.into();
        // Colours and vectors stand for each other, so both declare the same target.
        let ty = match default.ty() {
            Type::Color3 => Type::Vector3,
            Type::Color4 => Type::Vector4,
            Type::Integer => Type::Float,
            ty => ty,
        };
        self.fields.push((name.into(), ty, default.row(0).map(f32::to_bits)));
        self
    }

    /// As [`field`](Target::field), for a field that graphs feed by the same typed handle.
    pub fn with<T: Numeric>(self, field: matgraph_graph::Field<T>, default: T) -> Target {
        self.field(field.name(), default)
    }

    /// The name that materials give as their `target`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn members(&self) -> Result<Vec<Member<'_>>, Diagnostic> {
        let free = |width: usize| {
            Entry::Surface.fields().filter(move |&field| {
                let info = field.info();
                info.width == width
                    && !info.is_mode
                    && !field.is_direction()
                    && field != Field::Opacity
            })
        };
        let (mut floats, mut vectors) = (free(1), free(3));
        self.fields
            .iter()
            .map(|(name, ty, default)| {
                let width = ty.shape().filter(|shape| shape.rows == 1).map(|shape| shape.width);
                let homes = match (name.as_str(), width) {
                    ("opacity", Some(1)) => vec![Some(Field::Opacity)],
                    ("normal", Some(3)) => vec![Some(Field::Normal)],
                    (_, Some(1)) => vec![floats.next()],
                    (_, Some(2 | 3)) => vec![vectors.next()],
                    (_, Some(_)) => vec![vectors.next(), floats.next()],
                    (_, None) => vec![None],
                };
                let homes = homes.into_iter().collect::<Option<_>>().ok_or_else(|| {
                    let message = format!(
                        "the host's target `{}` has no room for the {ty} `{name}`",
                        self.name
                    );
                    let help = format!(
                        "a target holds {} colours or vectors, and {} floats",
                        free(3).count(),
                        free(1).count()
                    );
                    Diagnostic::error(Code::Limit, message).with_help(help)
                })?;
                Ok(Member {
                    name,
                    ty: *ty,
                    width: width.unwrap_or(1),
                    default: default.map(f32::from_bits),
                    homes,
                })
            })
            .collect()
    }
}
