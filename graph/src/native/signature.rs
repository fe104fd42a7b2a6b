//! Reads the signature of a hand-written function, which gives a custom node its ports.

use crate::script::{Token, check_comments, code_tokens};
use crate::{Code, Diagnostic, Source, Type};

/// The WGSL types that a function may take and give, without their spaces.
const TYPES: [(&str, Type); 11] = [
    ("f32", Type::Float),
    ("vec2f", Type::Vector2),
    ("vec3f", Type::Vector3),
    ("vec4f", Type::Vector4),
    ("vec2<f32>", Type::Vector2),
    ("vec3<f32>", Type::Vector3),
    ("vec4<f32>", Type::Vector4),
    ("i32", Type::Integer),
    ("bool", Type::Boolean),
    ("MgTexture", Type::Texture),
    ("MgSurface", Type::Surface),
];

pub(super) struct FunctionSignature {
    pub(super) arguments: Vec<Argument>,
    pub(super) result: Type,
}

pub(super) struct Argument {
    pub(super) name: String,
    pub(super) ty: Type,
}

impl FunctionSignature {
    /// The sides of an `#if` may each declare the function. The first declaration names the ports.
    pub(super) fn read(source: &Source, name: &str) -> Result<FunctionSignature, Diagnostic> {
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
        let signature = FunctionSignature::parse(source, &tokens[first..])?;
        for at in declarations {
            // The shader compiler reports any other difference, but would take swapped arguments.
            if let Ok(other) = FunctionSignature::parse(source, &tokens[at..])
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

    /// `tokens` start with the function's name.
    fn parse(source: &Source, tokens: &[Token<'_>]) -> Result<FunctionSignature, Diagnostic> {
        let name = tokens[0];
        let head: String =
            tokens[1..].iter().map(|token| token.text).take_while(|&text| text != "{").collect();
        let error = |cause: String| {
            Diagnostic::error(Code::TypeMismatch, format!("`{}` {cause}", name.text))
                .with_help("a node takes f32, vec2f, vec3f, vec4f, i32, bool or MgTexture, and gives one of those or MgSurface")
                .at(source.place(name.start..name.end()))
        };
        let ty = |spelling: &str, banned: Type| {
            let found = TYPES.iter().find(|&&(known, ty)| known == spelling && ty != banned);
            found.map(|&(_, ty)| ty).ok_or_else(|| error(format!("has the type `{spelling}`")))
        };
        let (arguments, result) = head
            .trim_start_matches('(')
            .split_once(")->")
            .ok_or_else(|| error("gives nothing".into()))?;
        let argument = |text: &str| {
            let (name, spelling) = text.split_once(':').unwrap_or((text, ""));
            Ok(Argument { name: name.to_owned(), ty: ty(spelling, Type::Surface)? })
        };
        let arguments = arguments.split_terminator(',').map(argument);
        Ok(FunctionSignature {
            arguments: arguments.collect::<Result<_, Diagnostic>>()?,
            result: ty(result, Type::Texture)?,
        })
    }
}
