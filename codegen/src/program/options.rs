//! What a host tells the compiler about itself.

use matgraph_graph::{Code, Diagnostic, Value};
use smol_str::SmolStr;

use crate::ir::Varying;

/// The most features, and the most shading paths. The interpreter numbers its inputs in a byte.
const MOST_DECLARED: usize = 128;

/// What a host fixes for all of its shaders. Start from the default, and set fields.
///
/// ```
/// use matgraph::compiler::Shader;
///
/// let mut options = matgraph::ShaderOptions::default();
/// options.group = 2;
/// let wgsl = Shader::interpreter().wgsl(None, &options)?;
/// assert!(wgsl.contains("@group(2)") && !wgsl.contains("@group(1)"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderOptions {
    /// The index of the one bind group that materials use. The default is 1.
    pub group: u32,
    /// How values and textures are bound. A library replaces this by the tier that it picks.
    pub tier: Tier,
    /// How many pairs of a texture and a sampler that group has, unless it is bindless. The
    /// default is 12. A library replaces it by what the device and the host leave.
    pub textures: u32,
    /// How many locations can pass between the stages, which `#varyings` keeps within. The default
    /// is 16. A library replaces it by the device's limit.
    pub varyings: u32,
    /// Where the host's meshes have the origin of their texture coordinates.
    pub uv_origin: UvOrigin,
    /// What passes test with `#if`, and graphs can read. At most 128.
    pub features: Vec<Feature>,
    /// The names of the shading paths for which a material can give a surface of its own. At most 128.
    pub paths: Vec<String>,
    /// The names by which graphs read `attribute0` to `attribute3` of `MgPoint`.
    pub attributes: Vec<String>,
    /// The names by which graphs read `object0` to `object3` of `MgPoint`.
    pub object_values: Vec<String>,
    /// What materials can fill in place of a surface.
    pub targets: Vec<crate::Target>,
    /// The members that `MgSurface` has besides ours.
    pub surface_fields: Vec<crate::HostField>,
    /// Whether the last frame's values are kept too, for `mg_previous_vertex`. That doubles the table.
    pub has_history: bool,
}

/// A way to bind values and textures. All draw the same picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// Storage buffers, and one array of all textures.
    Bindless,
    /// Storage buffers, and a bind group for each set of textures, as WebGPU allows.
    Portable,
    /// As portable, with the values in two textures, as WebGL2 allows.
    Downlevel,
}

/// The corner of an image at which texture coordinates are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum UvOrigin {
    /// As in glTF.
    #[default]
    TopLeft,
    /// As in MaterialX, and as graphs see it.
    BottomLeft,
}

/// Something in which the variants of a host's passes differ. It starts at its first value.
///
/// ```
/// use matgraph::{Feature, Value};
///
/// let fog = Feature::choice("fog", &["none", "linear"]);
/// assert_eq!(fog.values(), [Value::from("none"), Value::from("linear")]);
/// assert_eq!(Feature::integer("bones", 4).values().len(), 5);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feature {
    pub(crate) name: SmolStr,
    pub(crate) values: Values,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Values {
    Flag,
    Choices(Vec<SmolStr>),
    UpTo(u8),
}

impl Default for ShaderOptions {
    fn default() -> ShaderOptions {
        let (uv_origin, features, paths, attributes, object_values) = Default::default();
        ShaderOptions {
            group: 1,
            tier: Tier::Portable,
            textures: 12,
            varyings: 16,
            uv_origin,
            features,
            paths,
            attributes,
            object_values,
            targets: Vec::new(),
            surface_fields: Vec::new(),
            has_history: false,
        }
    }
}

impl ShaderOptions {
    /// Refuses options that shaders have no room for.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        for (list, count, most) in [
            ("features", self.features.len(), MOST_DECLARED),
            ("paths", self.paths.len(), MOST_DECLARED),
            ("attributes", self.attributes.len(), Varying::NAMED.into()),
            ("object_values", self.object_values.len(), Varying::NAMED.into()),
        ] {
            if count > most {
                let message = format!("`ShaderOptions::{list}` has {count} entries");
                let help = format!("declare at most {most}");
                return Err(Diagnostic::error(Code::Limit, message).with_help(help));
            }
        }
        self.surface_schema()?;
        let is_empty = |feature: &&Feature| feature.values == Values::Choices(Vec::new());
        self.features.iter().find(is_empty).map_or(Ok(()), |feature| {
            let message = format!("the feature `{}` has no choices", feature.name);
            Err(Diagnostic::error(Code::InvalidValue, message).with_help("give it at least one"))
        })
    }

    /// Whether a program's sampler slots share bindings, so that each row must say which binding a
    /// slot reads. While there are enough bindings, each slot has its own, which needs no branch.
    #[doc(hidden)]
    pub fn shares_bindings(&self, program: &crate::Program) -> bool {
        self.tier == Tier::Bindless
            || program.passes_samplers
            || program.requirements().layout() != 0
            || program.sampler_slots() > self.textures
    }
}

impl Feature {
    /// Off or on.
    pub fn flag(name: &str) -> Feature {
        Feature { name: name.into(), values: Values::Flag }
    }

    /// One of some words.
    pub fn choice(name: &str, choices: &[&str]) -> Feature {
        Feature {
            name: name.into(),
            values: Values::Choices(choices.iter().map(SmolStr::new).collect()),
        }
    }

    /// A whole number from 0 to `most`. WGSL sees it as the constant `FEATURE_{name}`.
    pub fn integer(name: &str, most: u8) -> Feature {
        Feature { name: name.into(), values: Values::UpTo(most) }
    }

    /// What passes and graphs call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn choices(&self) -> &[SmolStr] {
        match &self.values {
            Values::Choices(choices) => choices,
            Values::Flag | Values::UpTo(_) => &[],
        }
    }

    /// The values that it can have, from its first.
    pub fn values(&self) -> Vec<Value> {
        match &self.values {
            Values::Flag => vec![false.into(), true.into()],
            Values::Choices(choices) => choices.iter().cloned().map(Value::String).collect(),
            Values::UpTo(most) => (0..=i32::from(*most)).map(Value::Integer).collect(),
        }
    }

    /// A value as a number: 0 or 1, the index of a choice, or itself.
    pub(crate) fn number(&self, value: &Value) -> Result<u8, Diagnostic> {
        let (number, allowed) = match &self.values {
            Values::Flag => (
                matches!(value, Value::Boolean(_)).then(|| value.row(0)[0] as usize),
                "true or false".to_owned(),
            ),
            Values::Choices(choices) => (
                choices.iter().position(|choice| *value == Value::String(choice.clone())),
                format!("one of: {}", choices.join(", ")),
            ),
            Values::UpTo(most) => (
                (0..=*most).position(|n| *value == Value::Integer(n.into())),
                format!("a whole number from 0 to {most}"),
            ),
        };
        number.and_then(|number| u8::try_from(number).ok()).ok_or_else(|| {
            Diagnostic::error(
                Code::InvalidValue,
                format!("the feature `{}` cannot be {value:?}", self.name),
            )
            .with_help(format!("use {allowed}"))
        })
    }
}

/// A feature or a switch with its value, for a message.
pub(crate) fn setting(name: &str, value: &Value) -> String {
    match value {
        Value::Boolean(flag) => format!("{name} = {flag}"),
        Value::String(choice) => format!("{name} = '{choice}'"),
        number => format!("{name} = {}", number.row(0)[0]),
    }
}
