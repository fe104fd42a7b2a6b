//! Parameters and switches: the names that a material exposes.

use smol_str::SmolStr;

use crate::{Code, Diagnostic, Geometry, Place, Type, Value, limits};

/// A named value that instances may override, or an input of a subgraph.
///
/// ```
/// use matgraph::graph::Parameter;
/// use matgraph::{Code, Graph, Material};
///
/// let mut finish = Parameter::choice("finish", "matte", &["matte", "gloss"]);
/// finish.label = Some("Top coat".into());
/// let mut graph = Graph::new("paint");
/// graph.add_parameter(finish)?;
///
/// let mut paint = Material::from(graph);
/// paint.set("finish", "gloss")?;
/// assert_eq!(paint.set("finish", "satin").unwrap_err().code(), Code::InvalidValue);
/// # Ok::<(), matgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Unique among the graph's parameters, switches and nodes. It may be any text.
    pub name: SmolStr,
    /// The value without an override. It sets the type.
    pub default: Value,
    /// Whether a new value changes code.
    pub kind: ParameterKind,
    /// What a user interface shows in place of the name.
    pub label: Option<SmolStr>,
    /// The section of a user interface that holds it.
    pub group: Option<SmolStr>,
    /// The ends of a slider. Values outside them are allowed.
    pub range: Option<[f32; 2]>,
    /// Whether a user interface should leave it out.
    pub hidden: bool,
    /// What the value stands for.
    pub semantic: Option<Semantic>,
    /// The values of an enum switch.
    pub choices: Vec<SmolStr>,
    /// What an input of a subgraph reads, in place of `default`, while it is unconnected.
    pub geometry: Option<Geometry>,
    /// Where a file declares it.
    pub place: Option<Place>,
}

/// What happens when a parameter changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// Only the instance's row changes.
    Value,
    /// The number is folded into the code, so each value in use is a variant.
    Fixed,
    /// A bool or an enum that picks code, so each value in use is a variant.
    Switch,
    /// The host sets it for all materials at once, by its name.
    Global,
    /// The host gives it with each object, so that objects can differ without instances.
    Object,
    /// A switch that the host's pass sets: one of its features.
    Feature,
}

impl ParameterKind {
    /// Whether the host gives the value. The default then applies where the host has none.
    pub fn is_hosts(self) -> bool {
        matches!(self, ParameterKind::Global | ParameterKind::Object | ParameterKind::Feature)
    }
}

/// What a value stands for, so that a user interface can pick a widget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Semantic {
    /// Degrees.
    Angle,
    /// Metres.
    Distance,
    /// A direction, whose length does not matter.
    Direction,
    /// An image of tangent-space normals.
    NormalMap,
    /// An image of heights.
    HeightMap,
    /// An array of stops, each a colour and its position.
    Gradient,
    /// An array of the points of a curve.
    Curve,
}

impl Semantic {
    pub(crate) const NAMES: [(Semantic, &'static str); 7] = [
        (Semantic::Angle, "angle"),
        (Semantic::Distance, "distance"),
        (Semantic::Direction, "direction"),
        (Semantic::NormalMap, "normal_map"),
        (Semantic::HeightMap, "height_map"),
        (Semantic::Gradient, "gradient"),
        (Semantic::Curve, "curve"),
    ];

    /// The name that files use.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

impl Parameter {
    /// A parameter with the type of its default.
    pub fn new(name: &str, default: impl Into<Value>) -> Parameter {
        Parameter {
            name: name.into(),
            default: default.into(),
            kind: ParameterKind::Value,
            label: None,
            group: None,
            range: None,
            hidden: false,
            semantic: None,
            choices: Vec::new(),
            geometry: None,
            place: None,
        }
    }

    /// A switch that is on or off.
    pub fn switch(name: &str, default: bool) -> Parameter {
        Parameter { kind: ParameterKind::Switch, ..Parameter::new(name, default) }
    }

    /// A switch between named choices.
    pub fn choice(name: &str, default: &str, choices: &[&str]) -> Parameter {
        let choices = choices.iter().map(SmolStr::new).collect();
        Parameter { kind: ParameterKind::Switch, choices, ..Parameter::new(name, default) }
    }

    /// The type of its values.
    pub fn ty(&self) -> Type {
        self.default.ty()
    }

    /// `value` in this parameter's type, or why it does not fit.
    #[doc(hidden)]
    pub fn accept(&self, value: &Value) -> Result<Value, Diagnostic> {
        let (name, ty) = (&self.name, self.ty());
        let Some(value) = value.convert(ty) else {
            let message = format!("`{name}` has type {ty}, but this value has type {}", value.ty());
            let help = format!("give a value of type {ty}");
            return Err(Diagnostic::error(Code::TypeMismatch, message).with_help(help));
        };
        check_literal(name, &value, &self.choices)?;
        let length = self.default.elements().len();
        let found = value.elements().len();
        if length != found {
            let message = format!("`{name}` has {length} elements, but this value has {found}");
            return Err(Diagnostic::error(Code::TypeMismatch, message)
                .with_help("an array keeps the length of its default"));
        }
        Ok(value)
    }

    /// Refuses a parameter whose value is not an instance's to give.
    #[doc(hidden)]
    pub fn check_overridable(&self) -> Result<(), Diagnostic> {
        if !self.kind.is_hosts() {
            return Ok(());
        }
        let message = format!("the host gives `{}`, so an instance cannot override it", self.name);
        Err(Diagnostic::error(Code::InvalidValue, message)
            .with_help("declare it under `parameters` instead"))
    }
}

/// Refuses numbers that are not finite, and text that is none of the choices.
pub(crate) fn check_literal(
    owner: &str,
    value: &Value,
    choices: &[SmolStr],
) -> Result<(), Diagnostic> {
    match value {
        Value::String(text) if !choices.is_empty() && !choices.contains(text) => {
            let message = format!("`{owner}` has no choice `{text}`");
            let choices = choices.iter().map(SmolStr::as_str);
            Err(Diagnostic::error(Code::InvalidValue, message).suggest(text, choices))
        }
        Value::Array(ty, _) if ty.element().is_none() => Err(no_such_value(owner, *ty)),
        Value::Nothing(ty) if !ty.is_closure() => Err(no_such_value(owner, *ty)),
        Value::Array(_, elements) if elements.is_empty() => {
            Err(Diagnostic::error(Code::Limit, format!("`{owner}` has 0 elements"))
                .with_help("give it at least one"))
        }
        Value::Array(_, elements) if elements.len() > limits::ARRAY_LENGTH => {
            Err(limits::too_long_array(owner, limits::ARRAY_LENGTH))
        }
        _ if !value.is_finite() => {
            let message = format!("the value of `{owner}` is not a finite number");
            let help = "use a number between -3.4e38 and 3.4e38";
            Err(Diagnostic::error(Code::InvalidValue, message).with_help(help))
        }
        _ => Ok(()),
    }
}

fn no_such_value(owner: &str, ty: Type) -> Diagnostic {
    Diagnostic::error(Code::InvalidValue, format!("the value of `{owner}` is no {ty}"))
        .with_help("make it with `Value::from`, `Value::from_floats` or `Value::neutral`")
}

/// Compares everything but the place.
impl PartialEq for Parameter {
    fn eq(&self, other: &Parameter) -> bool {
        (&self.name, &self.default, self.kind) == (&other.name, &other.default, other.kind)
            && (&self.label, &self.group, self.range) == (&other.label, &other.group, other.range)
            && (self.hidden, self.semantic) == (other.hidden, other.semantic)
            && (&self.choices, self.geometry) == (&other.choices, other.geometry)
    }
}
