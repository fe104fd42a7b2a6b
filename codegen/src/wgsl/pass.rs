//! One variant of a host's pass.

use matgraph_graph::script::tokens;
use matgraph_graph::{Code, Diagnostic, Diagnostics, Script, Value};

use super::condition::Definition;
use super::preprocess::{Members, Preprocessed, preprocess};
use crate::{Inputs, ShaderOptions};

/// The WGSL of a host's pass, with a value for each of the host's features.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassSource {
    script: Script,
    /// By the host's feature.
    pub(crate) features: Vec<u8>,
    /// The host's shading path, counted from 1.
    pub(crate) path: u8,
    pub(crate) calls: Calls,
    pub(super) has_fragment: bool,
}

/// Which of the generated functions a pass calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Calls {
    pub(crate) vertex: bool,
    pub(crate) coverage: bool,
    pub(crate) surface: bool,
    /// Whether it has `#varyings`, so that values can move to the vertex stage.
    pub(crate) varyings: bool,
    /// Whether it shades the surface with our library, so that pipelines can be specialised.
    pub(crate) shading: bool,
}

impl Calls {
    pub(super) const WITHOUT_PASS: Calls =
        Calls { vertex: true, coverage: true, surface: true, varyings: false, shading: false };
}

impl PassSource {
    /// Checks a pass's directives. A feature that is not among `features` has its first value.
    pub fn new(
        script: &Script,
        options: &ShaderOptions,
        features: &[(String, Value)],
        path: Option<&str>,
    ) -> Result<PassSource, Diagnostics> {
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
        let mut pass = PassSource {
            script: script.clone(),
            features: numbers,
            path,
            calls: Calls::WITHOUT_PASS,
            has_fragment: true,
        };

        let whole = pass.preprocess(options, Inputs::ALL, &mut |words| {
            super::varyings::request(words).map(|_| String::new())
        })?;
        let calls = |name: &str| {
            whole
                .listing
                .lines()
                .any(|line| line.0.contains(name) && tokens(line.0).any(|token| token.1 == name))
        };
        let [vertex, coverage, surface] = ["mg_vertex", "mg_coverage", "mg_surface"].map(calls);
        pass.has_fragment = whole.listing.has_fragment_stage();
        pass.calls = Calls {
            vertex,
            coverage,
            surface,
            varyings: whole.varyings.is_some(),
            shading: surface && whole.snippets.has(super::snippets::Snippet::Shading),
        };
        Ok(pass)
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
                crate::variants::setting(&feature.name, &feature.values()[usize::from(number)])
            )
        });
        format!(
            "the pass is `{}`{}",
            self.script.source().path().display(),
            features.collect::<String>()
        )
    }

    /// Tells it from any other, on every machine.
    pub(crate) fn hash_into(&self, hasher: &mut blake3::Hasher) {
        self.script
            .sources()
            .iter()
            .for_each(|file| _ = hasher.update(file.text().as_bytes()).update(&[0]));
        hasher.update(&self.features).update(&[self.path]);
    }

    #[doc(hidden)]
    pub fn can_be_specialized(&self) -> bool {
        self.calls.shading
    }

    pub(super) fn preprocess(
        &self,
        options: &ShaderOptions,
        reads: Inputs,
        members: Members<'_>,
    ) -> Result<Preprocessed, Diagnostics> {
        let features =
            options.features.iter().zip(&self.features).map(|(feature, &number)| Definition {
                name: feature.name.clone(),
                number: number.into(),
                choices: feature.choices().to_vec(),
            });
        let flags = Inputs::ALL.names().map(|name| Definition {
            name: smol_str::format_smolstr!("MG_READS_{}", name.to_uppercase()),
            number: reads.contains(name).into(),
            choices: Vec::new(),
        });
        preprocess(&self.script, &features.chain(flags).collect::<Vec<_>>(), &mut |words| {
            members(words)
        })
    }
}
