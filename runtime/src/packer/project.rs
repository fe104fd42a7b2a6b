//! Reads a project file: a host, and the libraries that are built for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use matgraph_codegen::{Feature, PassSource, ShaderOptions, Target, Tier, UvOrigin};
use matgraph_graph::{Code, Diagnostic, Diagnostics, DirectoryResolver, Resolver, Script, Source};
use serde::Deserialize;

use super::Packer;

/// What a project file says. Its paths are relative to it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Project {
    /// The host's features and names.
    pub shader: ShaderOptions,
    /// Every variant of the host's passes.
    pub passes: Vec<PassSource>,
    /// What to build.
    pub libraries: Vec<ProjectLibrary>,
}

/// The arguments of one [`Packer::build`].
#[derive(Clone)]
#[non_exhaustive]
pub struct ProjectLibrary {
    /// The settings, with the project's host.
    pub packer: Packer,
    /// The files and directories of its materials.
    pub inputs: Vec<PathBuf>,
    /// The `.mglib` file.
    pub output: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    host: Host,
    #[serde(default)]
    library: Vec<Library>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Host {
    group: Option<u32>,
    textures: Option<u32>,
    tier: Option<TierName>,
    uv_origin: Option<OriginName>,
    features: IndexMap<String, Values>,
    paths: Vec<String>,
    attributes: Vec<String>,
    object_values: Vec<String>,
    targets: IndexMap<String, IndexMap<String, Field>>,
    history: bool,
    pass: Vec<Pass>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum TierName {
    Bindless,
    Portable,
    Downlevel,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OriginName {
    TopLeft,
    BottomLeft,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a feature is false, its greatest number, or a list of choices")]
enum Values {
    Flag(#[expect(dead_code, reason = "only its type counts")] bool),
    UpTo(u8),
    Choices(Vec<String>),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a target's field is its default: one number, or a list of two to four"
)]
enum Field {
    Float(f32),
    Two([f32; 2]),
    Three([f32; 3]),
    Four([f32; 4]),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pass {
    script: String,
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Library {
    inputs: Vec<String>,
    output: String,
    budget: Option<usize>,
    compress: Option<bool>,
    composites: Option<bool>,
    #[serde(default)]
    variants: BTreeMap<String, Vec<String>>,
}

impl Project {
    /// Reads a project file, and the scripts of its passes.
    pub fn load(path: impl AsRef<Path>) -> Result<Project, Diagnostics> {
        let (path, resolver) = (path.as_ref(), DirectoryResolver::default());
        let text = resolver
            .read(path)
            .and_then(|bytes| String::from_utf8(bytes).map_err(std::io::Error::other))
            .map_err(|error| {
                Diagnostic::error(
                    Code::Unreadable,
                    format!("cannot read `{}`: {error}", path.display()),
                )
                .with_help("check the path, and that the file is UTF-8 text")
            })?;
        let source = Source::new(path, text.trim_start_matches('\u{feff}'));
        let File { host, library } = toml_edit::de::from_str(source.text()).map_err(|error| {
            let help = "a project has a `[host]`, and a `[[library]]` with `inputs` and an `output` for each";
            let place = source.place(error.span().unwrap_or_default());
            Diagnostic::error(Code::Syntax, error.message()).with_help(help).at(place)
        })?;

        let beside = |reference: &String| path.with_file_name(reference.replace('\\', "/"));
        let (shader, mut passes) = (host.options(), Vec::new());
        for pass in &host.pass {
            passes.extend(PassSource::all(
                &Script::load(beside(&pass.script), &resolver)?,
                &shader,
                pass.path.as_deref(),
            )?);
        }
        let libraries = library
            .into_iter()
            .map(|own| ProjectLibrary {
                inputs: own.inputs.iter().map(beside).collect(),
                output: beside(&own.output),
                packer: Packer {
                    shader: shader.clone(),
                    shader_budget: own.budget,
                    passes: passes.clone(),
                    variants: own.variants.into_iter().collect(),
                    makes_composites: own.composites.unwrap_or(true),
                    compresses: own.compress.unwrap_or(true),
                    ..Packer::default()
                },
            })
            .collect();
        Ok(Project { shader, passes, libraries })
    }
}

impl Host {
    fn options(&self) -> ShaderOptions {
        let mut options = ShaderOptions::default();
        let feature = |(name, values): (&String, &Values)| match values {
            Values::Flag(_) => Feature::flag(name),
            Values::UpTo(most) => Feature::integer(name, *most),
            Values::Choices(choices) => {
                Feature::choice(name, &choices.iter().map(String::as_str).collect::<Vec<_>>())
            }
        };
        options.features = self.features.iter().map(feature).collect();
        (options.group, options.textures) =
            (self.group.unwrap_or(options.group), self.textures.unwrap_or(options.textures));
        options.paths = self.paths.clone();
        options.attributes = self.attributes.clone();
        options.object_values = self.object_values.clone();
        let field = |target: Target, (name, default): (&String, &Field)| match *default {
            Field::Float(x) => target.field(name, x),
            Field::Two(vector) => target.field(name, vector),
            Field::Three(vector) => target.field(name, vector),
            Field::Four(vector) => target.field(name, vector),
        };
        options.targets = self
            .targets
            .iter()
            .map(|(name, fields)| fields.iter().fold(Target::new(name), field))
            .collect();
        options.has_history = self.history;
        options.tier = match self.tier {
            Some(TierName::Bindless) => Tier::Bindless,
            Some(TierName::Portable) | None => Tier::Portable,
            Some(TierName::Downlevel) => Tier::Downlevel,
        };
        options.uv_origin = match self.uv_origin {
            Some(OriginName::TopLeft) | None => UvOrigin::TopLeft,
            Some(OriginName::BottomLeft) => UvOrigin::BottomLeft,
        };
        options
    }
}
