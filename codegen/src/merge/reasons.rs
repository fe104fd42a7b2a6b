//! Why a material has the shader that it has, in words that its author can act on.

use std::fmt;

use super::cost;
use super::shape::Shape;
use crate::Compiled;
use crate::ir::Op;

const FIELDS_SHOWN: usize = 4;

#[derive(Clone, Debug)]
pub(crate) enum Reason {
    Constant,
    Slots,
    /// The fields that need code, the costliest of its operations, and whether others have that code.
    Core(Vec<&'static str>, Option<&'static str>, bool),
    Handwritten,
    Special,
    TooLong,
    /// It stays on the interpreter whatever the budget is.
    SlowToBuild,
    TooManyImages(usize),
    TooCostly,
    /// Its program had a shader before.
    Earlier,
    Unmerged,
    /// One of the others, in words.
    Packed(Box<str>),
}

impl Reason {
    /// `shape` is `None` if it has none.
    pub(super) fn of(
        compiled: &Compiled,
        shape: Option<&Shape>,
        is_merged: bool,
        most_images: usize,
    ) -> Reason {
        let program = compiled.program();
        let Some(shape) = shape else {
            return match () {
                () if !program.functions.is_empty() => Reason::Handwritten,
                () if program.is_special() => Reason::Special,
                () => Reason::TooLong,
            };
        };
        let mut fields: Vec<_> = shape
            .parts
            .iter()
            .flat_map(|part| &part.terms)
            .flatten()
            .map(|term| term.field)
            .chain(shape.directions().iter().map(|entry| entry.0))
            .collect();
        fields.sort_unstable();
        fields.dedup();
        let operations = shape.core_insts().filter_map(|inst| {
            if let Op::Math(math) = inst.op {
                Some((cost::of_inst(inst), math.name()))
            } else {
                None
            }
        });
        match () {
            () if !fields.is_empty() => Reason::Core(
                match compiled.graph.target() {
                    // The surface's fields only hold a target's.
                    Some(_) => vec!["outputs"],
                    None => fields.iter().map(|field| field.info().name).collect(),
                },
                operations.max().map(|entry| entry.1),
                is_merged,
            ),
            () if is_merged => Reason::Slots,
            () if shape.taps.is_empty() => Reason::Constant,
            () if shape.images() > most_images => Reason::TooManyImages(shape.images()),
            () => Reason::TooCostly,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Constant => f.write_str("every input is a constant, and all such materials share one program"),
            Reason::Slots => f.write_str("every input is a constant or a factor times an image, so it is in a slot program"),
            Reason::Core(fields, operation, is_merged) => {
                let more = if fields.len() > FIELDS_SHOWN { " and more" } else { "" };
                write!(f, "it computes `{}`{more} for each pixel", fields[..fields.len().min(FIELDS_SHOWN)].join("`, `"))?;
                operation.iter().try_for_each(|name| write!(f, ", with `{name}`"))?;
                f.write_str(if *is_merged { ", and shares with materials that have the same pattern, or a short one" } else { ", and no other material has a pattern that is cheap to merge with it" })?;
                f.write_str("; bake the pattern to an image to join a slot program")
            }
            Reason::Handwritten => f.write_str("it has hand-written WGSL, which joins no superset; build it from nodes to share more"),
            Reason::Special => f.write_str("it reads more than 2D images, branches, or sets the vertex normal or the depth, which no superset does"),
            Reason::TooLong => f.write_str("its graph is too long to compare with others; bake parts of it to images"),
            Reason::TooManyImages(count) => write!(f, "it reads images {count} times, more than a slot program binds; pack channels into fewer images"),
            Reason::TooCostly => f.write_str("it moves vertices, or maps inputs that others do not, so a shared slot program would slow them; make the rarer inputs constant"),
            Reason::Packed(words) => f.write_str(words),
            Reason::SlowToBuild => f.write_str("a software driver would take minutes to build its graph, so it stays on the interpreter; bake parts of it to images"),
            Reason::Unmerged => f.write_str("the host has turned supersets off"),
            Reason::Earlier => f.write_str("it has the program of an earlier material"),
        }
    }
}
