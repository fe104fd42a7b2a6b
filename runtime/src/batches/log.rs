//! The list of pipelines that were used, which a later run can build ahead.
//!
//! A line has the key of a material's program, the fingerprint of a pass, and the numbers of a
//! render state. A line that starts with `plan` says which specialised pipeline some materials
//! ended on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use indexmap::IndexMap;
use matgraph_graph::{Code, Diagnostic, RenderState};
use matgraph_store::compiler::ProgramKey;
use matgraph_store::{DrawKey, Error};
use rustc_hash::{FxHashMap, FxHashSet};

const HEADING: &str = "matgraph pipelines 1";
const PLAN: &str = "plan ";

/// The list holds this many programs, which is far more than a game ships. A host that makes graphs
/// without end loses the oldest.
const MOST_PROGRAMS: usize = 16_384;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    pass_fingerprint: u64,
    state: Vec<i64>,
}

/// A line of the store's plan.
struct Plan {
    line: String,
    /// The program that it is for, unless it is from an earlier run.
    program: Option<ProgramKey>,
}

#[derive(Default)]
pub(crate) struct PipelineLog {
    /// The uses of each program, by its key, from the oldest.
    used: IndexMap<String, BTreeSet<Use>>,
    /// The lines of the store's plan, by their first words, from the oldest.
    plans: IndexMap<String, Plan>,
    replayed: FxHashMap<String, BTreeSet<Use>>,
    /// How many classes each program has.
    classes: FxHashMap<ProgramKey, usize>,
    /// The programs that a reload has taken from a template. No later run will ask for them.
    pub(crate) replaced: FxHashSet<ProgramKey>,
}

impl PipelineLog {
    pub(crate) fn text(&self) -> String {
        let mut text = format!("{HEADING}\n");
        for (program, uses) in BTreeMap::from_iter(&self.used) {
            for Use { pass_fingerprint, state } in uses {
                let numbers: Vec<String> = state.iter().map(i64::to_string).collect();
                writeln!(text, "{program} {pass_fingerprint} {}", numbers.join(" "))
                    .expect("a string takes any text");
            }
        }
        text.extend(
            BTreeSet::from_iter(self.plans()).into_iter().map(|line| format!("{PLAN}{line}\n")),
        );
        text
    }

    pub(crate) fn plans(&self) -> impl Iterator<Item = &str> {
        self.plans.values().map(|plan| plan.line.as_str())
    }

    fn note_plan(&mut self, line: String, program: Option<ProgramKey>) {
        let subject = line.split_whitespace().next().unwrap_or_default().to_owned();
        self.plans.insert(subject, Plan { line, program });
        self.plans.drain(..self.plans.len().saturating_sub(MOST_PROGRAMS));
    }

    /// Adds the lines of a list that [`text`](Self::text) gave. If any line is malformed, none is
    /// added.
    pub(crate) fn replay(&mut self, list: &str) -> Result<(), Error> {
        let refusal = |line: usize| {
            let error = Diagnostic::error(
                Code::Syntax,
                format!("line {line} is not from a list of pipelines"),
            );
            Error::InvalidValue(error.with_help("give what `used_pipelines` gave"))
        };
        let lines = (1..).zip(list.trim_start_matches('\u{feff}').lines());
        let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
        lines.next().filter(|(_, line)| line.trim() == HEADING).ok_or_else(|| refusal(1))?;
        let parse = |line: &str| {
            let mut words = line.split_whitespace();
            let (program, pass_fingerprint) =
                (words.next()?.to_owned(), words.next()?.parse().ok()?);
            let state = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
            Some((program, Use { pass_fingerprint, state }))
        };
        let (plans, lines): (Vec<_>, Vec<_>) =
            lines.partition(|(_, line)| line.trim().starts_with(PLAN));
        let entries =
            lines.into_iter().map(|(number, line)| parse(line).ok_or_else(|| refusal(number)));
        for (program, entry) in entries.collect::<Result<Vec<_>, _>>()? {
            self.used.entry(program.clone()).or_default().insert(entry.clone());
            self.replayed.entry(program).or_default().insert(entry);
        }
        for (_, line) in plans {
            self.note_plan(line.trim()[PLAN.len()..].to_owned(), None);
        }
        Ok(())
    }

    pub(super) fn has_replayed(&self) -> bool {
        !self.replayed.is_empty()
    }

    /// The states in which an earlier run drew a program in a pass.
    pub(super) fn replayed_states(
        &self,
        program: ProgramKey,
        pass_fingerprint: u64,
    ) -> Vec<RenderState> {
        let uses = self.replayed.get(&program.to_string()).into_iter().flatten();
        let in_pass = uses.filter(|own| own.pass_fingerprint == pass_fingerprint);
        in_pass.map(|own| RenderState::from_numbers(&own.state)).collect()
    }

    pub(super) fn record(&mut self, key: &DrawKey, pass_fingerprint: u64) {
        if let Some(line) = key.plan() {
            self.note_plan(line, Some(key.program));
        }
        let entry = Use { pass_fingerprint, state: key.state.to_numbers() };
        self.used.entry(key.program.to_string()).or_default().insert(entry);
        self.used.drain(..self.used.len().saturating_sub(MOST_PROGRAMS));
    }

    pub(super) fn add_class(&mut self, program: ProgramKey) {
        *self.classes.entry(program).or_default() += 1;
    }

    pub(super) fn remove_class(&mut self, program: ProgramKey) {
        let count = self.classes.get_mut(&program).expect("the class was added");
        *count -= 1;
        if *count == 0 {
            self.classes.remove(&program);
            if self.replaced.remove(&program) {
                self.used.shift_remove(&program.to_string());
                self.plans.retain(|_, plan| plan.program != Some(program));
            }
        }
    }

    /// The log for a new device, on which every class is new.
    pub(super) fn without_classes(mut self) -> PipelineLog {
        self.classes.clear();
        self
    }
}
