//! What the planner decides for one material.

use std::sync::{Arc, LazyLock};

use super::{Reason, Superset};
use crate::program::driver::Driver;
use crate::{Assumptions, Bytecode, Preshader, Program, Refusal, Shader, ShaderOptions};

/// How one material is drawn.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub(crate) shader: Arc<Shader>,
    pub(crate) case: u32,
    /// The program that lays out the material's rows.
    pub(crate) program: Arc<Program>,
    pub(crate) superset: Option<Membership>,
    pub(crate) reason: Reason,
    /// The assumptions that hold for the values that the material was compiled with.
    pub(crate) assumptions: Assumptions,
}

#[derive(Clone, Debug)]
pub(crate) struct Membership {
    pub(crate) superset: Arc<Superset>,
    pub(crate) preshader: Arc<Preshader>,
    /// The superset's program, without the terms whose factors this material leaves at zero.
    pub(crate) code: Arc<Later<Arc<Program>>>,
}

/// A value that is computed only if it is asked for.
type Later<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

impl Membership {
    pub(crate) fn new(
        superset: Arc<Superset>,
        preshader: Arc<Preshader>,
        code: impl FnOnce() -> Arc<Program> + Send + 'static,
    ) -> Membership {
        Membership { superset, preshader, code: Arc::new(LazyLock::new(Box::new(code))) }
    }
}

impl Assignment {
    /// The shader, which is the interpreter if the budget has no room for another, or if a
    /// software driver would take too long to build one.
    pub fn shader(&self) -> &Arc<Shader> {
        &self.shader
    }

    /// Why the material has this shader, and what would let it share more.
    pub fn explanation(&self) -> String {
        match self.shader.cases.len() {
            0 if self.is_slow_to_build() => self.reason.to_string(),
            0 => format!("the budget is spent, so it stays on the interpreter: {}", self.reason),
            1 => self.reason.to_string(),
            count => {
                format!("the budget puts it under a switch of {count} programs: {}", self.reason)
            }
        }
    }

    pub(super) fn is_slow_to_build(&self) -> bool {
        matches!(self.reason, Reason::SlowToBuild)
    }

    /// The bytecode that the interpreter runs for the material. If it cannot run the real code,
    /// this is a stand-in, with the reason.
    #[doc(hidden)]
    pub fn bytecode(&self, options: &ShaderOptions) -> (Bytecode, Option<Refusal>) {
        let driver = if self.is_slow_to_build() { Driver::Software } else { Driver::Hardware };
        match Bytecode::on(driver, self.code(), options) {
            Ok(bytecode) => (bytecode, None),
            Err(refusal) => (Bytecode::stand_in(self.code(), options), Some(refusal)),
        }
    }

    /// The value of the constant `mg_facts` for a pipeline that draws just the values that the material
    /// was compiled with, if that could be specialised.
    pub fn specialization(&self) -> Option<u32> {
        Some(self.assumptions.facts()).filter(|&facts| facts != 0 && !self.shader.is_whole())
    }

    /// The steps that an interpreter can leave out, if the material is on one.
    #[doc(hidden)]
    pub fn unused_steps(&self) -> Assumptions {
        if self.shader.is_interpreter() {
            Assumptions::of_steps(self.code())
        } else {
            Assumptions::default()
        }
    }

    /// Whether only the shader budget keeps the material on the interpreter.
    #[doc(hidden)]
    pub fn awaits_room(&self) -> bool {
        self.shader.is_interpreter() && !self.is_slow_to_build()
    }

    /// The material's case in its shader's switch.
    #[doc(hidden)]
    pub fn case(&self) -> u32 {
        self.case
    }

    /// The superset's program and the material's preshader for it, if the material has joined a
    /// superset.
    #[doc(hidden)]
    pub fn superset(&self) -> Option<(&Arc<Program>, &Arc<Preshader>)> {
        self.superset.as_ref().map(|membership| (&self.program, &membership.preshader))
    }

    /// The smallest program that draws the material from its rows.
    #[doc(hidden)]
    pub fn code(&self) -> &Arc<Program> {
        self.superset.as_ref().map_or(&self.program, |membership| &membership.code)
    }
}
