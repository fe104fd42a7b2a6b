//! Writes Rust in which each template is a type, and each parameter a method.
//!
//! A material's text reaches the code only as an escaped string, or as ASCII letters and digits.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Formatter};

use crate::{Material, Parameter, Type};

const HEADING: &str =
    "// Written by `matgraph bindings`. Run that again instead of editing this.\n";
const ALLOW: &str = "#[allow(dead_code, missing_docs, clippy::all)]";
const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]";
const RESULT: &str = "::core::result::Result";

/// Hands out identifiers that differ, whatever their letter case.
struct Namer {
    taken: HashSet<String>,
    /// The last number that each wanted name was given.
    numbers: HashMap<String, usize>,
}

struct TemplateBinding<'m> {
    material: &'m Material,
    name: String,
    ty: String,
    setters: Vec<Setter<'m>>,
}

struct Setter<'m> {
    parameter: &'m Parameter,
    method: String,
    ty: String,
}

/// The typed Rust for these materials, each given with the path of its file from the library's root.
/// It names them as a pack of the same files does.
///
/// ```
/// let g = matgraph::GraphBuilder::new("worn paint");
/// g.surface().roughness(g.param("wearAmount", 0.3));
/// let code = matgraph::packing::rust_bindings(&[("paint.mat.toml".into(), g.finish()?.into())]);
/// assert!(code.contains("pub struct WornPaint {") && code.contains("pub fn set_wear_amount("));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
pub fn rust_bindings(materials: &[(String, Material)]) -> String {
    let names = crate::packed::unique_names(
        materials.iter().map(|(source, material)| (source.as_str(), material.name())),
    );
    let mut types = Namer::new(&["TemplateId", "Self"]);
    let templates: Vec<TemplateBinding<'_>> = materials
        .iter()
        .zip(names)
        .map(|(entry, name)| TemplateBinding::new(&entry.1, name, &mut types))
        .collect();
    let code = fmt::from_fn(|f| {
        write_ids(&templates, f)?;
        templates.iter().try_for_each(|template| template.write(f))
    });
    format!("{HEADING}{code}")
}

impl Namer {
    fn new(reserved: &[&str]) -> Namer {
        Namer {
            taken: reserved.iter().map(|name| name.to_lowercase()).collect(),
            numbers: HashMap::new(),
        }
    }

    /// Takes an identifier like `wanted` that is free, and is also free with each of `endings`
    /// added.
    fn claim(&mut self, wanted: &str, endings: &[&str]) -> String {
        let number = self.numbers.entry(wanted.to_lowercase()).or_default();
        loop {
            *number += 1;
            let name = if *number == 1 { wanted.to_owned() } else { format!("{wanted}{number}") };
            let forms = endings.iter().map(|ending| format!("{name}{ending}").to_lowercase());
            if forms.clone().all(|form| !self.taken.contains(&form)) {
                self.taken.extend(forms);
                return name;
            }
        }
    }
}

/// The words of a name, in lower case. A capital after a small letter starts one.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn camel_case(name: &str, prefix: &str) -> String {
    let name: String =
        words(name).iter().map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    if name.starts_with(char::is_alphabetic) { name } else { format!("{prefix}{name}") }
}

fn rust_type(ty: Type) -> Option<String> {
    Some(match ty {
        Type::Boolean => "bool".into(),
        Type::Integer => "i32".into(),
        Type::Float => "f32".into(),
        Type::Color3 => "::matgraph::Color".into(),
        Type::Color4 => "::matgraph::Rgba".into(),
        Type::Vector2 | Type::Vector3 | Type::Vector4 => format!("[f32; {}]", ty.shape()?.width),
        Type::Matrix33 | Type::Matrix44 => format!("[[f32; {0}]; {0}]", ty.shape()?.width),
        Type::UvTransform => "::matgraph::UvTransform".into(),
        Type::Texture => "::matgraph::Texture".into(),
        Type::String => "&str".into(),
        _ => format!("&[{}]", rust_type(ty.element()?)?),
    })
}

fn write_ids(templates: &[TemplateBinding<'_>], f: &mut Formatter<'_>) -> fmt::Result {
    let each = |line: &dyn Fn(&TemplateBinding<'_>) -> String| {
        templates.iter().map(line).collect::<String>()
    };
    let descriptors = |template: &TemplateBinding<'_>| {
        let pairs = template.setters.iter().map(|setter| {
            format!("({:?}, ::matgraph::Type::{:?})", setter.parameter.name, setter.parameter.ty())
        });
        format!(
            "            Self::{} => &[{}],\n",
            template.ty,
            pairs.collect::<Vec<_>>().join(", ")
        )
    };
    write!(f, "
/// Each template of the library.
{ALLOW}
{DERIVE}
pub enum TemplateId {{
{variants}}}

{ALLOW}
impl TemplateId {{
    pub const ALL: [Self; {count}] = [{all}];

    /// Its name in the pack.
    pub fn name(self) -> &'static str {{
        match self {{
{names}        }}
    }}

    /// The name and the type of each parameter and switch.
    pub fn parameters(self) -> &'static [(&'static str, ::matgraph::Type)] {{
        match self {{
{descriptors}        }}
    }}

    pub fn create(self, library: &mut ::matgraph::Library, pack: &::matgraph::Pack) -> {RESULT}<::matgraph::Template, ::matgraph::Error> {{
        library.add(&pack.material(self.name())?)
    }}
}}
",
        variants = each(&|template| format!("    {},\n", template.ty)),
        count = templates.len(),
        all = each(&|template| format!("Self::{}, ", template.ty)).trim_end_matches(", "),
        names = each(&|template| format!("            Self::{} => {:?},\n", template.ty, template.name)),
        descriptors = each(&descriptors),
    )
}

impl<'m> TemplateBinding<'m> {
    fn new(material: &'m Material, name: String, types: &mut Namer) -> TemplateBinding<'m> {
        let ty = types.claim(&camel_case(material.name(), "Material"), &["", "Instance"]);
        let mut methods = Namer::new(&[]);
        let setter = |parameter: &'m Parameter| {
            let own = match parameter.choices[..] {
                [_, ..] if parameter.ty() == Type::String => {
                    types.claim(&format!("{ty}{}", camel_case(&parameter.name, "Switch")), &[""])
                }
                _ => rust_type(parameter.ty())?,
            };
            let words: String =
                words(&parameter.name).iter().flat_map(|word| ["_", word]).collect();
            let method = methods.claim(&format!("set{words}"), &[""]);
            Some(Setter { parameter, method, ty: own })
        };
        let setters = material
            .graph()
            .parameters()
            .iter()
            .filter(|parameter| !parameter.kind.is_hosts())
            .filter_map(setter)
            .collect();
        TemplateBinding { material, name, ty, setters }
    }

    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (ty, name) = (&self.ty, self.material.name());
        let handled = || self.setters.iter().filter(|setter| setter.parameter.ty() != Type::String);
        let fields: String = handled()
            .map(|setter| {
                format!(
                    "    {}: ::matgraph::Param<{}>,\n",
                    setter.method,
                    setter.ty.replace('&', "&'static ")
                )
            })
            .collect();
        let lookups: String = handled()
            .map(|setter| {
                format!(
                    "            {}: library.param(template, {:?})?,\n",
                    setter.method, setter.parameter.name
                )
            })
            .collect();
        write!(f, "
/// A template, with its parameters looked up.
{ALLOW}
#[derive(Clone, Copy, Debug)]
pub struct {ty} {{
    pub template: ::matgraph::Template,
{fields}}}

/// An instance of [`{ty}`].
{ALLOW}
{DERIVE}
pub struct {ty}Instance(::matgraph::Instance);

impl ::core::convert::From<{ty}Instance> for ::matgraph::Instance {{
    fn from(instance: {ty}Instance) -> Self {{
        instance.0
    }}
}}

{ALLOW}
impl {ty} {{
    pub const NAME: &'static str = {name:?};

    /// Fails if the template is not one that this was written for.
    pub fn new(library: &::matgraph::Library, template: ::matgraph::Template) -> {RESULT}<Self, ::matgraph::Error> {{
        library.state(template)?;
        {RESULT}::Ok(Self {{
            template,
{lookups}        }})
    }}

    pub fn create(library: &mut ::matgraph::Library, pack: &::matgraph::Pack) -> {RESULT}<Self, ::matgraph::Error> {{
        let template = TemplateId::{ty}.create(library, pack)?;
        Self::new(library, template)
    }}

    pub fn instantiate(&self, library: &mut ::matgraph::Library) -> {RESULT}<{ty}Instance, ::matgraph::Error> {{
        library.instantiate(self.template).map({ty}Instance)
    }}
")?;
        self.setters.iter().try_for_each(|setter| setter.write(ty, f))?;
        writeln!(f, "}}")?;
        self.setters
            .iter()
            .filter(|setter| setter.is_enum())
            .try_for_each(|setter| setter.write_enum(f))
    }
}

impl Setter<'_> {
    fn is_enum(&self) -> bool {
        self.parameter.ty() == Type::String && !self.parameter.choices.is_empty()
    }

    fn write(&self, owner: &str, f: &mut Formatter<'_>) -> fmt::Result {
        let Setter { parameter: Parameter { name, choices, .. }, method, ty } = self;
        let call = match self.parameter.ty() {
            _ if self.is_enum() => {
                format!("set_by_name(instance, {name:?}, {choices:?}[value as usize])")
            }
            Type::String => format!("set_by_name(instance, {name:?}, value)"),
            array if array.element().is_some() => {
                format!("set(instance, self.{method}.shortened(), value)")
            }
            _ => format!("set(instance, self.{method}, value)"),
        };
        writeln!(
            f,
            "\n    pub fn {method}(&self, library: &mut ::matgraph::Library, instance: {owner}Instance, value: {ty}) -> {RESULT}<(), ::matgraph::Error> {{"
        )?;
        writeln!(f, "        library.{call}\n    }}")
    }

    fn write_enum(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut variants = Namer::new(&["Self"]);
        writeln!(f, "\n{ALLOW}\n{DERIVE}\npub enum {} {{", self.ty)?;
        self.parameter.choices.iter().try_for_each(|choice| {
            writeln!(f, "    {},", variants.claim(&camel_case(choice, "Choice"), &[""]))
        })?;
        writeln!(f, "}}")
    }
}
