//! Hand-written code as a part of a program.

use matgraph_graph::script::code_tokens;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Script, Type};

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
    pub(crate) output: Type,
    /// Whether the file is a whole shader, for which the function gathers the parameters.
    pub(crate) is_shader: bool,
    pub(crate) listing: Listing,
    pub(crate) snippets: Snippets,
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        (&self.name, &self.listing.text) == (&other.name, &other.listing.text)
    }
}

impl Eq for Function {}

fn expand(script: &Script, definitions: &[Definition]) -> Result<Preprocessed, Diagnostics> {
    let code = preprocess(script, definitions)?;
    match code.varyings.first() {
        Some(request) => Err(Diagnostic::error(Code::Syntax, "only a host's pass has `#varyings`")
            .at(request.place.clone())
            .into()),
        None => Ok(code),
    }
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
    /// Whether its code has this word outside comments.
    pub(crate) fn names(&self, word: &str) -> bool {
        code_tokens(&self.listing.text).any(|token| token.text == word)
    }

    pub(crate) fn node(
        script: &Script,
        definitions: &[Definition],
        name: &str,
        inputs: Vec<Type>,
        output: Type,
    ) -> Result<Function, Diagnostics> {
        let Preprocessed { listing, snippets, .. } = expand(script, definitions)?;
        let key = key(name, &listing.text);
        let suffix = format!("_{:08x}", key[0]);
        Ok(Function {
            key,
            name: format!("{name}{suffix}"),
            inputs,
            output,
            is_shader: false,
            listing: namespace::with_suffix(&listing, &suffix),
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
            output: Type::Surface,
            is_shader: true,
            listing,
            snippets,
        })
    }
}

pub(crate) fn float_type(width: usize) -> &'static str {
    ["f32", "vec2f", "vec3f", "vec4f"][width - 1]
}
