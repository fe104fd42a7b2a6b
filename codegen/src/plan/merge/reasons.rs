//! Why a material has the shader that it has, in words that its author can act on.

use std::collections::BTreeSet;
use std::fmt;

use super::structure::Structure;
use crate::ir::Op;
use crate::{Compiled, Program};

const FIELDS_SHOWN: usize = 4;
const BAKE: &str = "bake the pattern to an image to join a slot program";

#[derive(Clone, Debug)]
pub(crate) enum Reason {
    Constant,
    Slots,
    SharedPattern(Pattern),
    OwnPattern(Pattern),
    Handwritten,
    Special,
    TooLong,
    /// The material stays on the interpreter whatever the budget is.
    SlowToBuild,
    TooManyImages(usize),
    TooCostly,
    /// The material's program already had a shader.
    Earlier,
    Unmerged,
    /// One of the other reasons, as the text that a pack stored.
    Packed(Box<str>),
}

/// The part of a material that is not a sum of image reads.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    fields: Vec<&'static str>,
    costliest: Option<&'static str>,
}

impl Reason {
    pub(super) fn without_structure(program: &Program) -> Reason {
        if !program.functions.is_empty() {
            Reason::Handwritten
        } else if program.is_special() {
            Reason::Special
        } else {
            Reason::TooLong
        }
    }

    pub(super) fn merged(compiled: &Compiled, structure: &Structure) -> Reason {
        Pattern::of(compiled, structure).map_or(Reason::Slots, Reason::SharedPattern)
    }

    pub(super) fn alone(compiled: &Compiled, structure: &Structure, most_images: usize) -> Reason {
        match Pattern::of(compiled, structure) {
            Some(pattern) => Reason::OwnPattern(pattern),
            None if structure.image_reads.is_empty() => Reason::Constant,
            None if structure.images() > most_images => Reason::TooManyImages(structure.images()),
            None => Reason::TooCostly,
        }
    }
}

impl Pattern {
    fn of(compiled: &Compiled, structure: &Structure) -> Option<Pattern> {
        let terms = structure.parts.iter().flat_map(|part| &part.terms).flatten();
        let directions = structure.directions().iter().map(|entry| entry.0);
        let fields: BTreeSet<_> = terms.map(|term| term.field).chain(directions).collect();
        let operations = structure.subprogram_insts().filter_map(|inst| {
            let Op::Math(math) = inst.op else { return None };
            Some((crate::ir::cost::of_inst(inst), math.name()))
        });
        (!fields.is_empty()).then(|| Pattern {
            fields: match compiled.graph.target() {
                // A target's outputs have no field names of ours to report.
                Some(_) => vec!["outputs"],
                None => fields.iter().map(|field| field.info().name).collect(),
            },
            costliest: operations.max().map(|entry| entry.1),
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.fields[..self.fields.len().min(FIELDS_SHOWN)].join("`, `");
        let more = if self.fields.len() > FIELDS_SHOWN { " and more" } else { "" };
        write!(f, "it computes `{shown}`{more} for each pixel")?;
        self.costliest.iter().try_for_each(|name| write!(f, ", with `{name}`"))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Constant => f.write_str("every input is a constant, and all such materials share one program"),
            Reason::Slots => f.write_str("every input is a constant or a factor times an image, so it is in a slot program"),
            Reason::SharedPattern(pattern) => write!(f, "{pattern}, and shares with materials that have the same pattern, or a short one; {BAKE}"),
            Reason::OwnPattern(pattern) => write!(f, "{pattern}, and no different graph has a pattern that is cheap to merge with it; {BAKE}"),
            Reason::Handwritten => f.write_str("it has hand-written WGSL, which joins no superset; build it from nodes to share more"),
            Reason::Special => f.write_str("it loops, has lobes that the flat surface cannot hold, or sets the vertex normal or the depth, which no superset does"),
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
