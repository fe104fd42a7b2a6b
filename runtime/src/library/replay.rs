//! The list of pipelines that were used, which a later run can build ahead.
//!
//! A line has the key of a material's program, the fingerprint of a pass, and the numbers of a state.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use indexmap::IndexMap;
use matgraph_codegen::{Program, ProgramKey};
use matgraph_graph::{Code, Diagnostic, RenderState};
use rustc_hash::FxHashSet;

use super::Library;
use crate::Error;
use crate::family::VariantKey;

const HEADING: &str = "matgraph pipelines 1";

/// The list holds this many programs, which is far more than a game ships. A host that makes graphs
/// without end loses the oldest.
const MOST_PROGRAMS: usize = 16_384;

/// By the key of a program, from the oldest: the fingerprint of each pass, and the state there.
type Records = IndexMap<String, BTreeSet<(u64, Vec<i64>)>>;

#[derive(Default)]
pub(super) struct PipelineLog {
    used: Records,
    replayed: Records,
    /// The programs that a reload has taken from a template. No later run will ask for them.
    pub(super) replaced: FxHashSet<ProgramKey>,
}

impl PipelineLog {
    /// Call this when a program loses its last user.
    pub(super) fn forget_if_replaced(&mut self, program: &Program) {
        if self.replaced.remove(&program.key()) {
            self.used.shift_remove(&program.key().to_string());
        }
    }
}

impl Library {
    /// Text that lists each pipeline that has been asked for, and those that were replayed. It
    /// leaves out what a reload has replaced, and holds the last 16,384 programs.
    pub fn used_pipelines(&self) -> String {
        let mut text = format!("{HEADING}\n");
        for (program, uses) in BTreeMap::from_iter(&self.pipeline_log.used) {
            for (pass, state) in uses {
                let numbers: Vec<String> = state.iter().map(i64::to_string).collect();
                writeln!(text, "{program} {pass} {}", numbers.join(" "))
                    .expect("a string takes any text");
            }
        }
        text
    }

    /// Starts to build each pipeline of such a list as soon as its material and its pass are there,
    /// now or later. Lines that fit nothing, as after an upgrade, do nothing.
    pub fn replay_pipelines(&mut self, list: &str) -> Result<(), Error> {
        let fault = |line: usize| {
            let error = Diagnostic::error(
                Code::Syntax,
                format!("line {line} is not from a list of pipelines"),
            );
            Error::InvalidValue(error.with_help("give what `used_pipelines` gave"))
        };
        let mut lines = (1..)
            .zip(list.trim_start_matches('\u{feff}').lines())
            .filter(|line| !line.1.trim().is_empty());
        lines.next().filter(|line| line.1.trim() == HEADING).ok_or_else(|| fault(1))?;
        let parse = |line: &str| {
            let mut words = line.split_whitespace();
            Some((
                words.next()?.to_owned(),
                (
                    words.next()?.parse().ok()?,
                    words.map(|word| word.parse().ok()).collect::<Option<Vec<i64>>>()?,
                ),
            ))
        };
        let entries = lines
            .map(|(number, line)| parse(line).ok_or_else(|| fault(number)))
            .collect::<Result<Vec<_>, _>>()?;
        for (program, entry) in entries {
            self.pipeline_log.used.entry(program.clone()).or_default().insert(entry.clone());
            self.pipeline_log.replayed.entry(program).or_default().insert(entry);
        }
        self.replay_all();
        Ok(())
    }

    pub(super) fn record(&mut self, variant: VariantKey, state: RenderState, pass: usize) {
        let program = self.variants[variant].compiled.program().key().to_string();
        self.pipeline_log
            .used
            .entry(program)
            .or_default()
            .insert((self.pipelines.descriptor(pass).fingerprint(), state.to_numbers()));
        let excess = self.pipeline_log.used.len().saturating_sub(MOST_PROGRAMS);
        self.pipeline_log.used.drain(..excess);
    }

    pub(super) fn replay_all(&mut self) {
        if !self.pipeline_log.replayed.is_empty() {
            for variant in self.variants.keys().collect::<Vec<_>>() {
                self.replay(variant);
            }
        }
    }

    /// The variant keeps these pipelines.
    pub(super) fn replay(&mut self, key: VariantKey) {
        let variant = &self.variants[key];
        let (Some(_), Some(uses)) = (
            &variant.assigned,
            self.pipeline_log.replayed.get(&variant.compiled.program().key().to_string()),
        ) else {
            return;
        };
        let (uses, mut kept) = (uses.clone(), Vec::new());
        for pass in 0..self.uses.len() {
            let fingerprint = self.pipelines.descriptor(pass).fingerprint();
            for (_, numbers) in uses.iter().filter(|entry| entry.0 == fingerprint) {
                let own_state = RenderState::from_numbers(numbers);
                let Some(state) = self.state_in(key, own_state, pass) else {
                    continue;
                };
                kept.extend(self.acquire_specialized(key, own_state, pass));
                let Some(cut) = self.cut(key, pass, &state) else { continue };
                kept.push(self.pipelines.acquire(cut, pass, state, crate::workers::Urgency::Spare));
            }
        }
        for pipeline in std::mem::replace(&mut self.variants[key].replayed, kept) {
            self.pipelines.release(pipeline);
        }
    }
}
