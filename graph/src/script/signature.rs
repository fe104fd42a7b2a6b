//! Reads the signature of a hand-written function, which gives a custom node its ports.

use super::{Token, check_comments, code_tokens};
use crate::{Code, Diagnostic, Script, Source, Type};

/// The WGSL types that a function may take and give, without their spaces.
const NUMBERS: [(&str, Type); 10] = [
    ("f32", Type::Float),
    ("vec2f", Type::Vector2),
    ("vec3f", Type::Vector3),
    ("vec4f", Type::Vector4),
    ("vec2<f32>", Type::Vector2),
    ("vec3<f32>", Type::Vector3),
    ("vec4<f32>", Type::Vector4),
    ("i32", Type::Integer),
    ("u32", Type::Integer),
    ("bool", Type::Boolean),
];

/// The WGSL types that a function may take, but not return.
const ONLY_TAKEN: [(&str, Type); 7] = [
    ("mat3x3f", Type::Matrix33),
    ("mat4x4f", Type::Matrix44),
    ("mat3x2f", Type::UvTransform),
    ("mat3x3<f32>", Type::Matrix33),
    ("mat4x4<f32>", Type::Matrix44),
    ("mat3x2<f32>", Type::UvTransform),
    ("MgTexture", Type::Texture),
];

const MOST_RESULTS: usize = 255;

const HELP: &str = "a node takes f32, vec2f, vec3f, vec4f, i32, u32 or bool, and gives one of those, a struct of them, \
    or MgSurface. It can also take mat3x3f, mat4x4f, mat3x2f and MgTexture";

pub(crate) struct FunctionSignature {
    pub(crate) arguments: Vec<Argument>,
    pub(crate) results: Results,
}

/// An argument of a function, or a member of the struct that it gives.
pub(crate) struct Argument {
    pub(crate) name: String,
    pub(crate) ty: Type,
}

pub(crate) enum Results {
    One(Type),
    Members(Vec<Argument>),
}

impl FunctionSignature {
    /// Reads a function's signature. Each side of an `#if` may declare the function, and the first
    /// declaration names the ports.
    pub(crate) fn read(script: &Script, name: &str) -> Result<FunctionSignature, Diagnostic> {
        let source = script.source();
        check_comments(source)?;
        let tokens: Vec<Token<'_>> = code_tokens(source.text()).collect();
        let names = || (1..tokens.len()).filter(|&at| tokens[at - 1].text == "fn");
        let mut declarations = names().filter(|&at| tokens[at].text == name);
        let Some(first) = declarations.next() else {
            let message = format!("this file has no function `{name}`");
            return Err(Diagnostic::error(Code::UnknownName, message)
                .suggest(name, names().map(|at| tokens[at].text))
                .at(source.place(0..0)));
        };
        let signature = FunctionSignature::parse(script, &tokens[first..])?;
        for at in declarations {
            // The shader compiler reports any other difference between declarations, but would
            // accept swapped arguments.
            if let Ok(other) = FunctionSignature::parse(script, &tokens[at..])
                && let Some(moved) = signature.moved_in(&other)
            {
                let message =
                    format!("the declarations of `{name}` disagree on where `{moved}` is");
                return Err(Diagnostic::error(Code::TypeMismatch, message)
                    .with_help("give the arguments one order in all of them")
                    .at(source.place(tokens[at].start..tokens[at].end())));
            }
        }
        Ok(signature)
    }

    /// An argument that `other` has at another position.
    fn moved_in(&self, other: &FunctionSignature) -> Option<&str> {
        let has_moved = |(at, argument): &(usize, &Argument)| {
            let there = other.arguments.iter().position(|known| known.name == argument.name);
            there.is_some_and(|there| there != *at)
        };
        self.arguments.iter().enumerate().find(has_moved).map(|(_, argument)| &*argument.name)
    }

    /// Parses a declaration from tokens that start with the function's name.
    fn parse(script: &Script, tokens: &[Token<'_>]) -> Result<FunctionSignature, Diagnostic> {
        let name = tokens[0];
        let head: String =
            tokens[1..].iter().map(|token| token.text).take_while(|&text| text != "{").collect();
        FunctionSignature::of_head(script, &head).map_err(|cause| {
            Diagnostic::error(Code::TypeMismatch, format!("`{}` {cause}", name.text))
                .with_help(HELP)
                .at(script.source().place(name.start..name.end()))
        })
    }

    /// `head` is the text from the function's name to its body, without spaces.
    fn of_head(script: &Script, head: &str) -> Result<FunctionSignature, String> {
        let (arguments, result) =
            head.trim_start_matches('(').split_once(")->").ok_or("gives nothing")?;
        let arguments = typed_names(arguments, &[&NUMBERS[..], &ONLY_TAKEN].concat())?;
        let results = match script.sources().iter().find_map(|file| members_of(file, result)) {
            Some(members) => Results::Members(typed_names(&members, &NUMBERS)?),
            None if result == "MgSurface" => Results::One(Type::Surface),
            None => Results::One(type_of(result, &NUMBERS)?),
        };
        match results {
            Results::Members(members) if !(1..=MOST_RESULTS).contains(&members.len()) => {
                Err(format!("has {} results, and needs 1 to {MOST_RESULTS}", members.len()))
            }
            results => Ok(FunctionSignature { arguments, results }),
        }
    }
}

/// The text between the braces of the first struct of this name, without spaces.
fn members_of(source: &Source, name: &str) -> Option<String> {
    let mut tokens = code_tokens(source.text()).map(|token| token.text);
    while tokens.find(|&text| text == "struct").and_then(|_| tokens.next())? != name {}
    Some(tokens.skip(1).take_while(|&text| text != "}").collect())
}

fn typed_names(list: &str, types: &[(&str, Type)]) -> Result<Vec<Argument>, String> {
    let typed = |text: &str| {
        let (name, spelling) = text.split_once(':').unwrap_or((text, ""));
        if name.starts_with('@') {
            return Err(format!("has an attribute in `{name}`"));
        }
        Ok(Argument { name: name.to_owned(), ty: type_of(spelling, types)? })
    };
    list.split_terminator(',').map(typed).collect()
}

fn type_of(spelling: &str, types: &[(&str, Type)]) -> Result<Type, String> {
    let found = types.iter().find(|known| known.0 == spelling);
    found.map(|known| known.1).ok_or_else(|| format!("has the type `{spelling}`"))
}
