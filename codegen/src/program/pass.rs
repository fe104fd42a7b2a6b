//! One variant of a host's pass.

use std::sync::Arc;

use matgraph_graph::script::code_tokens;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Script, Value};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::expansions::{Conditions, Expansion, Expansions};
use crate::ir::Varying;
use crate::script::condition::Definition;
use crate::script::preprocess::{Preprocessed, preprocess};
use crate::script::request::Request;
use crate::script::snippets::{Snippet, Snippets};
use crate::{Assumptions, Inputs, Lobe, Requirements, ShaderOptions};

/// The WGSL of a host's pass, with a value for each of the host's features.
///
/// ```
/// use matgraph::compiler::{PassSource, Shader};
/// use matgraph::{Feature, Script, ShaderOptions};
///
/// let mut options = ShaderOptions::default();
/// options.features = vec![Feature::flag("fog"), Feature::integer("bones", 2)];
/// let script = Script::new("pass.wgsl", "#if fog\nconst DENSITY = 0.1;\n#endif");
/// assert_eq!(PassSource::all(&script, &options, None)?.len(), 6);
///
/// let foggy = PassSource::new(&script, &options, &[("fog".into(), true.into())], None)?;
/// assert!(Shader::interpreter().wgsl(Some(&foggy), &options)?.contains("DENSITY"));
/// # Ok::<(), matgraph::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassSource {
    script: Script,
    /// The value of each of the host's features.
    pub(crate) features: Vec<u8>,
    /// The host's shading path, counted from 1.
    pub(crate) path: u8,
    /// Which of a material's extra passes this pass draws, counted from 1.
    extra: u8,
    pub(crate) calls: Calls,
    /// The assumptions that can make this pass faster.
    pub(crate) useful_assumptions: Assumptions,
    /// The assumptions that turn off a lobe which an `#if` of the pass tests.
    pub(crate) tested_lobes: Assumptions,
    is_compute: bool,
    pub(crate) has_fragment: bool,
    /// Whether the pass draws a list of points, whose size takes the room of one varying.
    pub(crate) draws_points: bool,
    /// The fields of `MgPoint` whose `MG_READS_` flags it names.
    tested_inputs: Vec<&'static str>,
    expansions: Expansions,
}

/// Which of the generated functions a pass calls, and which optional fields of `MgPoint` it may set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Calls {
    pub(crate) vertex: bool,
    pub(crate) coverage: bool,
    pub(crate) surface: bool,
    pub(crate) depth: bool,
    /// Whether it calls `mg_closure`, which takes the surface too.
    pub(crate) closure: bool,
    /// Whether it takes derivatives of the surface's normals.
    pub(crate) antialiasing: bool,
    /// Whether it calls `mg_previous_vertex`.
    pub(crate) history: bool,
    /// Whether it gives the neighbours of each point itself.
    pub(crate) gradients: bool,
    /// Which of the host's targets it asks for in place of the surface.
    pub(crate) target: Option<usize>,
    /// Whether it has `#varyings`, so that values can move to the vertex stage.
    pub(crate) varyings: bool,
    /// Whether it shades the surface with our library.
    pub(crate) shading: bool,
    /// Whether the pass names this field and the next ones. Shaders have no code for a field that
    /// it does not name.
    pub(crate) rest_position: bool,
    pub(crate) rest_normal: bool,
    pub(crate) bounds_position: bool,
    pub(crate) is_z_up: bool,
    pub(crate) mip_bias: bool,
}

impl Calls {
    pub(crate) const WITHOUT_PASS: Calls = Calls {
        vertex: true,
        coverage: true,
        surface: true,
        depth: true,
        closure: false,
        antialiasing: false,
        history: false,
        gradients: false,
        target: None,
        varyings: false,
        shading: false,
        rest_position: true,
        rest_normal: true,
        bounds_position: true,
        is_z_up: true,
        mip_bias: true,
    };

    /// Finds what a pass calls. `whole` is the pass as expanded for a material that reads
    /// everything.
    fn of(whole: &Preprocessed, options: &ShaderOptions) -> Result<Calls, Diagnostic> {
        let tokens: Vec<&str> = code_tokens(&whole.listing.text).map(|token| token.text).collect();
        let words: FxHashSet<&str> = tokens.iter().copied().collect();
        let names_field = |name: &str| tokens.windows(2).any(|pair| pair == [".", name]);
        let calls = |name: &str| words.contains(name);
        let [vertex, history, coverage, plain, gradients, depth] = [
            "mg_vertex",
            "mg_previous_vertex",
            "mg_coverage",
            "mg_surface",
            "mg_surface_gradient",
            "mg_depth_offset",
        ]
        .map(calls);
        let closure = calls("mg_closure");
        let plain = plain || closure;
        let is_called = |at: &usize| calls(&format!("mg_target_{}", options.targets[*at].name));
        let targets: Vec<usize> = (0..options.targets.len()).filter(is_called).collect();
        let refused = |message: &str, help: &str| {
            Err(Diagnostic::error(Code::Unsupported, message).with_help(help))
        };
        if usize::from(plain) + usize::from(gradients) + targets.len() > 1 {
            return refused(
                "a pass calls only one of `mg_surface` or `mg_closure`, `mg_surface_gradient` and the targets' functions",
                "make a pass for each",
            );
        }
        if history && !options.has_history {
            return refused(
                "`mg_previous_vertex` needs the last frame's values",
                "set `ShaderOptions::has_history`",
            );
        }
        if let Some(&target) = targets.first() {
            options.targets[target].schema()?;
        }
        Ok(Calls {
            vertex: vertex || history,
            coverage,
            surface: plain || gradients || !targets.is_empty(),
            depth,
            closure,
            antialiasing: calls("mg_antialiased") || calls("mg_antialiased_closure"),
            history,
            gradients,
            target: targets.first().copied(),
            varyings: !whole.varyings.is_empty(),
            shading: (plain || gradients) && whole.snippets.has(Snippet::Shading),
            rest_position: names_field("rest_position"),
            rest_normal: names_field("rest_normal"),
            bounds_position: names_field("bounds_position"),
            is_z_up: names_field("is_z_up"),
            mip_bias: names_field("mip_bias"),
        })
    }
}

fn reads_flag(input: &str) -> SmolStr {
    smol_str::format_smolstr!("MG_READS_{}", input.to_uppercase())
}

impl PassSource {
    /// Checks a pass's directives. A feature that is not among `features` has its first value.
    pub fn new(
        script: &Script,
        options: &ShaderOptions,
        features: &[(String, Value)],
        path: Option<&str>,
    ) -> Result<PassSource, Diagnostics> {
        options.check()?;
        let unknown = |what: &str, name: &str| {
            Diagnostic::error(Code::UnknownName, format!("the host has no {what} `{name}`"))
                .with_help(format!("declare it in `ShaderOptions::{what}s`"))
                .in_file(script.source().path())
        };
        let mut numbers = vec![0; options.features.len()];
        for (name, value) in features {
            let at = options
                .features
                .iter()
                .position(|feature| feature.name == name)
                .ok_or_else(|| unknown("feature", name))?;
            numbers[at] = options.features[at].number(value)?;
        }
        let number = |name: &str| {
            options
                .paths
                .iter()
                .position(|known| known == name)
                .ok_or_else(|| unknown("path", name))
        };
        let path = path.map(number).transpose()?.map_or(0, |index| index as u8 + 1);
        let is_tested = |input: &&str| {
            script.sources().iter().any(|file| file.text().contains(&*reads_flag(input)))
        };
        let mut pass = PassSource {
            script: script.clone(),
            features: numbers,
            path,
            extra: 0,
            useful_assumptions: Assumptions::default(),
            tested_lobes: Assumptions::default(),
            is_compute: false,
            calls: Calls::WITHOUT_PASS,
            has_fragment: true,
            draws_points: false,
            tested_inputs: Inputs::ALL.names().filter(is_tested).collect(),
            expansions: Expansions::default(),
        };

        let whole = pass.preprocess(
            options,
            Inputs::ALL,
            Requirements::MOVES_DEPTH,
            Assumptions::default(),
        )?;
        pass.calls =
            Calls::of(&whole, options).map_err(|fault| fault.in_file(script.source().path()))?;
        pass.has_fragment = whole.listing.has_stage("fragment");
        pass.is_compute = whole.listing.has_stage("compute");
        pass.find_useful_assumptions(whole.snippets);
        Ok(pass)
    }

    /// Whether it takes a material's closure, or else its flat surface. `None` if it takes neither.
    #[doc(hidden)]
    pub fn calls_closure(&self) -> Option<bool> {
        (self.calls.surface && self.calls.target.is_none()).then_some(self.calls.closure)
    }

    /// Finds the assumptions that can speed up the pass. One with its own BRDF gains only from
    /// those about the fields that it names.
    fn find_useful_assumptions(&mut self, snippets: Snippets) {
        let texts = || self.script.sources().iter().map(|file| file.text());
        let tested =
            Lobe::ALL.iter().filter(|lobe| texts().any(|text| text.contains(&lobe.flag())));
        self.tested_lobes =
            tested.fold(Assumptions::default(), |all, &lobe| all | Assumptions::without(lobe));
        self.useful_assumptions = if self.calls.shading {
            Assumptions::ALL
        } else if self.calls.surface && self.calls.target.is_none() {
            let mut sources: Vec<&str> = texts().collect();
            for source in snippets.sources() {
                sources.push(source);
            }
            let code = sources.into_iter().flat_map(code_tokens);
            let words: FxHashSet<&str> = code.map(|token| token.text).collect();
            self.tested_lobes | Assumptions::for_readers_of(|field| words.contains(field))
        } else {
            self.tested_lobes
        };
    }

    /// Its code.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// Its shading path, among those of the options that it was made with.
    pub fn path<'o>(&self, options: &'o ShaderOptions) -> Option<&'o str> {
        options.paths.get(usize::from(self.path).checked_sub(1)?).map(String::as_str)
    }

    /// Every variant of a pass: one for each combination of the host's features.
    pub fn all(
        script: &Script,
        options: &ShaderOptions,
        path: Option<&str>,
    ) -> Result<Vec<PassSource>, Diagnostics> {
        const MOST: usize = 4096;
        options.check()?;
        let mut combinations = vec![Vec::new()];
        for feature in &options.features {
            let extend = |known: Vec<(String, Value)>| {
                feature.values().into_iter().map(move |value| {
                    [known.clone(), vec![(feature.name.to_string(), value)]].concat()
                })
            };
            combinations = combinations.into_iter().flat_map(extend).collect();
            if combinations.len() > MOST {
                let error = Diagnostic::error(
                    Code::Limit,
                    format!("the host's features have more than {MOST} combinations"),
                );
                return Err(error
                    .with_help("declare only those that these passes test")
                    .in_file(script.source().path())
                    .into());
            }
        }
        combinations
            .iter()
            .map(|features| PassSource::new(script, options, features, path))
            .collect()
    }

    /// Its file and its features, for a message.
    pub(crate) fn describe(&self, options: &ShaderOptions) -> String {
        let features = options.features.iter().zip(&self.features).map(|(feature, &number)| {
            format!(
                ", {}",
                super::options::setting(&feature.name, &feature.values()[usize::from(number)])
            )
        });
        format!(
            "the pass is `{}`{}",
            self.script.source().path().display(),
            features.collect::<String>()
        )
    }

    /// Hashes everything that tells this pass from another, in the same way on every machine.
    pub(crate) fn hash_into(&self, hasher: &mut blake3::Hasher) {
        for file in self.script.sources().iter() {
            _ = hasher.update(file.text().as_bytes()).update(&[0]);
        }
        hasher.update(&self.features).update(&[self.path, self.extra, self.draws_points.into()]);
    }

    /// The constant value of an input in a pass, if the pass alone decides it.
    pub(crate) fn settles(pass: Option<&PassSource>, input: Varying) -> Option<u8> {
        match input {
            Varying::Feature(at) => {
                Some(pass.and_then(|pass| pass.features.get(usize::from(at)).copied()).unwrap_or(0))
            }
            Varying::Path => Some(pass.map_or(0, |pass| pass.path)),
            Varying::ExtraPass => Some(pass.map_or(0, |pass| pass.extra)),
            Varying::RestPosition => pass.filter(|pass| !pass.calls.rest_position).map(|_| 0),
            Varying::RestNormal => pass.filter(|pass| !pass.calls.rest_normal).map(|_| 0),
            Varying::BoundsPosition => pass.filter(|pass| !pass.calls.bounds_position).map(|_| 0),
            Varying::IsZUp => pass.filter(|pass| !pass.calls.is_z_up).map(|_| 0),
            Varying::MipScale => pass.filter(|pass| !pass.calls.mip_bias).map(|_| 1),
            _ => None,
        }
    }

    /// The same pass, for drawing the [extra pass](matgraph_graph::Graph::extra_passes) of a material that has this index.
    #[doc(hidden)]
    pub fn for_extra_pass(self, index: u8) -> PassSource {
        PassSource { extra: index.saturating_add(1), ..self }
    }

    /// The same pass, for a pipeline that draws a list of points.
    #[doc(hidden)]
    pub fn for_points(self) -> PassSource {
        PassSource { draws_points: true, ..self }
    }

    /// Whether the pass can draw materials that fill this target, or for `None`, materials that
    /// give a surface.
    #[doc(hidden)]
    pub fn draws(&self, target: Option<&str>, options: &ShaderOptions) -> bool {
        let declared = options.targets.iter().position(|own| Some(own.name.as_str()) == target);
        !self.calls.surface || self.calls.target == declared
    }

    #[doc(hidden)]
    pub fn is_compute(&self) -> bool {
        self.is_compute
    }

    #[doc(hidden)]
    pub fn can_be_interpreted(&self) -> bool {
        !self.calls.gradients
    }

    /// The pass for a shader that reads these inputs, with the room that each `#varyings` has.
    pub(crate) fn expand(
        &self,
        options: &ShaderOptions,
        reads: Inputs,
        requirements: Requirements,
        assumed: Assumptions,
    ) -> Result<Arc<Expansion>, Diagnostics> {
        let inputs = self.tested_inputs.iter().map(|input| reads.contains(input));
        let lobes = Lobe::ALL.iter().map(|&lobe| (assumed & self.tested_lobes).allow(lobe));
        let conditions = Conditions {
            flags: inputs.chain(lobes).chain([requirements.moves_depth()]).collect(),
            features: options.features.clone(),
            varyings: options.varyings,
            draws_points: self.draws_points,
        };
        self.expansions.get_or_make(conditions, || {
            let code = self.preprocess(options, reads, requirements, assumed)?;
            let room = |request: &Request| {
                request.room(&code.listing, self.draws_points.into(), options.varyings)
            };
            Ok(Expansion { rooms: code.varyings.iter().map(room).collect(), code })
        })
    }

    fn preprocess(
        &self,
        options: &ShaderOptions,
        reads: Inputs,
        requirements: Requirements,
        assumed: Assumptions,
    ) -> Result<Preprocessed, Diagnostics> {
        let features =
            options.features.iter().zip(&self.features).map(|(feature, &number)| Definition {
                name: feature.name.clone(),
                number: number.into(),
                choices: feature.choices().to_vec(),
            });
        let flags = Inputs::ALL.names().map(|name| Definition {
            name: reads_flag(name),
            number: reads.contains(name).into(),
            choices: Vec::new(),
        });
        let lobes = Lobe::ALL.iter().map(|&lobe| Definition {
            name: lobe.flag().into(),
            number: assumed.allow(lobe).into(),
            choices: Vec::new(),
        });
        let depth = Definition {
            name: "MG_MOVES_DEPTH".into(),
            number: requirements.moves_depth().into(),
            choices: Vec::new(),
        };
        preprocess(
            &self.script,
            &features.chain(flags).chain(lobes).chain([depth]).collect::<Vec<_>>(),
        )
    }
}
