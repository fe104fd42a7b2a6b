//! Hand-written code as a part of a program.

use matgraph_graph::script::code_tokens;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Script, Type};
use smol_str::SmolStr;

use super::condition::Definition;
use super::listing::Listing;
use super::namespace;
use super::preprocess::{Preprocessed, preprocess};
use super::snippets::Snippets;

/// A function that a program calls, with all else that its file declares.
#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) key: [u32; 4],
    pub(crate) name: String,
    pub(crate) inputs: Vec<Type>,
    /// The positions of the integers that it takes as `u32`.
    pub(crate) unsigned: Vec<usize>,
    pub(crate) output: Output,
    /// Whether the file is a whole shader, for which the function gathers the parameters.
    pub(crate) is_shader: bool,
    /// The code, with the names that it has in its file.
    listing: Listing,
    /// The functions of the file that a pass may replace with its own.
    hosted: Vec<String>,
    pub(crate) snippets: Snippets,
}

/// What a function gives.
#[derive(Debug)]
pub(crate) enum Output {
    One(Type),
    /// A struct with these members.
    Members(Vec<SmolStr>),
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        (&self.name, &self.hosted, &self.listing.text)
            == (&other.name, &other.hosted, &other.listing.text)
    }
}

impl Eq for Function {}

fn expand(script: &Script, definitions: &[Definition]) -> Result<Preprocessed, Diagnostics> {
    let code = preprocess(script, definitions)?;
    if let Some(request) = code.varyings.first() {
        let fault = Diagnostic::error(Code::Syntax, "only a host's pass has `#varyings`");
        return Err(fault.at(request.place.clone()).into());
    }
    if let Some((name, place)) = code.hosted.iter().find(|own| !code.listing.has_function(&own.0)) {
        let fault =
            Diagnostic::error(Code::UnknownName, format!("`#host` names no function: `{name}`"))
                .with_help("write the function here too, for the passes that lack it");
        return Err(fault.at(place.clone()).into());
    }
    Ok(code)
}

fn suffix(key: [u32; 4]) -> String {
    format!("_{:08x}", key[0])
}

fn key(name: &str, text: &str) -> [u32; 4] {
    let hash = blake3::Hasher::new()
        .update(name.as_bytes())
        .update(b" ")
        .update(text.as_bytes())
        .finalize();
    std::array::from_fn(|index| u32::from_le_bytes(hash.as_bytes().as_chunks().0[index]))
}

pub(crate) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Boolean => "bool",
        Type::Integer => "i32",
        Type::Matrix33 => "mat3x3f",
        Type::Matrix44 => "mat4x4f",
        Type::UvTransform => "mat3x2f",
        Type::Texture => "MgTexture",
        _ => float_type(ty.shape().map_or(1, |shape| shape.width)),
    }
}

impl Function {
    /// The code as it appears in a module with this pass.
    pub(crate) fn listing_beside(&self, pass: &Listing) -> Listing {
        if self.is_shader {
            return self.listing.clone();
        }
        let hosted = self.hosted.iter().map(String::as_str);
        let replaced: Vec<&str> = hosted.filter(|name| pass.has_function(name)).collect();
        namespace::with_suffix(&self.listing, &suffix(self.key), &replaced)
    }

    /// Whether the member at the position of a surface's `field` can differ from that field's default.
    pub(crate) fn may_set(&self, field: &str) -> bool {
        matches!(self.output, Output::Members(_))
            || code_tokens(&self.listing.text).any(|token| token.text == field)
    }

    pub(crate) fn node(
        script: &Script,
        definitions: &[Definition],
        name: &str,
        inputs: Vec<Type>,
        output: Output,
    ) -> Result<Function, Diagnostics> {
        let Preprocessed { listing, snippets, hosted, .. } = expand(script, definitions)?;
        let hosted: Vec<String> = hosted.into_iter().map(|own| own.0).collect();
        let key =
            key(&hosted.iter().fold(name.to_owned(), |all, own| all + "#" + own), &listing.text);
        let types = listing.argument_types(name);
        let unsigned = (0..types.len()).filter(|&at| types[at] == "u32").collect();
        Ok(Function {
            key,
            name: format!("{name}{}", suffix(key)),
            inputs,
            unsigned,
            output,
            is_shader: false,
            listing,
            hosted,
            snippets,
        })
    }

    pub(crate) fn shader(
        script: &Script,
        definitions: &[Definition],
        members: &[(String, Type)],
    ) -> Result<Function, Diagnostics> {
        let Preprocessed { mut listing, snippets, .. } = expand(script, definitions)?;
        if !listing.has_stage("fragment") {
            let fault =
                Diagnostic::error(Code::Incomplete, "this shader has no `@fragment` function");
            return Err(fault
                .with_help("add one, or name the file under `custom` to use it as a node")
                .at(script.source().place(0..0))
                .into());
        }
        let list = |item: &dyn Fn(usize, &str, &str) -> String| {
            members
                .iter()
                .enumerate()
                .map(|(index, (name, ty))| item(index, name, type_name(*ty)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let fields = list(&|_, name, ty| format!("{name}: {ty}"));
        let arguments = list(&|index, _, ty| format!("a{index}: {ty}"));
        let values = list(&|index, _, _| format!("a{index}"));
        listing
            .push_line(&format!("struct MgParameters {{ {fields} }}"), script.source().place(0..0));
        listing.text += &format!(
            "fn mg_gather({arguments}) -> MgParameters {{ return MgParameters({values}); }}\n"
        );
        let inputs = members.iter().map(|member| member.1).collect();
        Ok(Function {
            key: key("", &listing.text),
            name: "mg_gather".into(),
            inputs,
            unsigned: Vec::new(),
            output: Output::One(Type::Surface),
            is_shader: true,
            listing,
            hosted: Vec::new(),
            snippets,
        })
    }
}

pub(crate) fn float_type(width: usize) -> &'static str {
    ["f32", "vec2f", "vec3f", "vec4f"][width - 1]
}
