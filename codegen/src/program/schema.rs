//! The outputs that a host declares: its targets, and further fields of the surface.
//!
//! A schema gives each of its members its own [fields](Field::Host), after those of the surface. A
//! program knows only how many such fields it has, so its materials share, merge and are
//! interpreted like any others. The members get their names only in the functions that the host
//! calls.

use matgraph_graph::{Code, Diagnostic, Numeric, Type, Value};
use smol_str::SmolStr;

use crate::ShaderOptions;
use crate::ir::Lanes;
use crate::program::surface::Field;

/// The most vectors, and the most floats, in a schema. One of each fills a chunk of a row.
const MOST_OF_A_KIND: u8 = 64;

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
    fields: Vec<HostField>,
}

/// A member that a host adds to `MgSurface`, such as wetness. A material sets it by an output of that name.
///
/// ```
/// use matgraph::{HostField, ShaderOptions};
///
/// let mut options = ShaderOptions::default();
/// options.surface_fields.push(HostField::new("wetness", 0.0));
/// let wgsl = matgraph::compiler::Shader::interpreter().wgsl(None, &options)?;
/// assert!(wgsl.contains("wetness: f32,"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostField {
    name: SmolStr,
    ty: Type,
    default: [u32; 4],
}

/// The members of a target, or those that a host adds to the surface.
#[derive(Default)]
pub(crate) struct Schema<'o> {
    pub(crate) members: Vec<Member<'o>>,
    /// How many fields a program has for them.
    pub(crate) host_fields: u8,
}

pub(crate) struct Member<'o> {
    pub(crate) name: &'o str,
    pub(crate) ty: Type,
    pub(crate) width: usize,
    pub(crate) default: Lanes,
    /// The field of its first three lanes.
    pub(crate) field: Field,
    /// The field of its fourth lane, if it has one.
    pub(crate) fourth: Option<Field>,
}

impl HostField {
    /// A float, a colour or a vector, with its value where a material has no such output. The name
    /// must be a WGSL identifier.
    pub fn new(name: &str, default: impl Into<Value>) -> HostField {
        let default = default.into();
        // Colours and vectors stand for each other, so both declare the same field.
        let ty = match default.ty() {
            Type::Color3 => Type::Vector3,
            Type::Color4 => Type::Vector4,
            Type::Integer => Type::Float,
            ty => ty,
        };
        HostField { name: name.into(), ty, default: default.row(0).map(f32::to_bits) }
    }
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
        self.fields.push(HostField::new(name, default));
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

    pub(crate) fn schema(&self) -> Result<Schema<'_>, Diagnostic> {
        Schema::of(&self.fields, &format!("the host's target `{}`", self.name))
    }
}

impl ShaderOptions {
    pub(crate) fn surface_schema(&self) -> Result<Schema<'_>, Diagnostic> {
        for (at, HostField { name, .. }) in self.surface_fields.iter().enumerate() {
            let is_identifier = name.starts_with(char::is_alphabetic)
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            let is_taken = Field::from_name(name).is_some()
                || self.surface_fields[..at].iter().any(|earlier| earlier.name == *name);
            if is_taken || !is_identifier {
                let message = format!("the host's surface field cannot be called `{name}`");
                return Err(Diagnostic::error(Code::InvalidValue, message)
                    .with_help("use a WGSL identifier that no other member of `MgSurface` has"));
            }
        }
        Schema::of(&self.surface_fields, "the host's surface")
    }
}

impl<'o> Schema<'o> {
    fn of(fields: &'o [HostField], owner: &str) -> Result<Schema<'o>, Diagnostic> {
        let mut vectors = (0..MOST_OF_A_KIND).map(Field::host_vector);
        let mut floats = (0..MOST_OF_A_KIND).map(Field::host_float);
        let mut member = |HostField { name, ty, default }: &'o HostField| {
            let width = ty.shape().filter(|shape| shape.rows == 1)?.width;
            let field = match (name.as_str(), width) {
                ("opacity", 1) => Field::Opacity,
                ("normal", 3) => Field::Normal,
                (_, 1) => floats.next()?,
                _ => vectors.next()?,
            };
            let fourth = if width == 4 { Some(floats.next()?) } else { None };
            Some(Member {
                name,
                ty: *ty,
                width,
                default: default.map(f32::from_bits),
                field,
                fourth,
            })
        };
        let refusal = |HostField { name, ty, .. }: &HostField| {
            Diagnostic::error(Code::Limit, format!("{owner} has no room for the {ty} `{name}`"))
                .with_help(format!(
                    "it holds {MOST_OF_A_KIND} colours or vectors, and as many floats"
                ))
        };
        let members = fields.iter().map(|field| member(field).ok_or_else(|| refusal(field)));
        let members = members.collect::<Result<_, _>>()?;
        let chunks = MOST_OF_A_KIND - vectors.len().min(floats.len()) as u8;
        Ok(Schema { members, host_fields: 2 * chunks })
    }
}
