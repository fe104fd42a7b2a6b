//! Reads a project file: a host, and the libraries that are built for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use matgraph_codegen::{Feature, HostField, PassSource, ShaderOptions, Target, Tier, UvOrigin};
use matgraph_graph::limits::NAMED_VALUES;
use matgraph_graph::{
    Code, Diagnostic, Diagnostics, DirectoryResolver, Loader, Resolver, SceneFormat, Script, Source,
};
use serde::Deserialize;
use serde_spanned::Spanned;

use super::{OutputGuard, Packer, Profile};

/// What a project file says. Its paths are relative to it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Project {
    /// The host's features and names.
    pub shader: ShaderOptions,
    /// Every variant of the host's passes.
    pub passes: Vec<PassSource>,
    /// Folders of MaterialX definitions, for [`Loader::add_library`]. Each library's packer has them.
    pub node_libraries: Vec<PathBuf>,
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
struct ProjectFile {
    #[serde(default)]
    node_libraries: Vec<Spanned<String>>,
    #[serde(default)]
    host: HostTable,
    #[serde(default)]
    library: Vec<LibraryTable>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct HostTable {
    group: Option<u32>,
    textures: Option<u32>,
    tier: Option<TierName>,
    uv_origin: Option<OriginName>,
    features: IndexMap<String, FeatureValues>,
    paths: Vec<String>,
    attributes: Vec<Spanned<String>>,
    object_values: Vec<Spanned<String>>,
    targets: IndexMap<String, IndexMap<String, FieldDefault>>,
    surface_fields: IndexMap<String, FieldDefault>,
    history: bool,
    pass: Vec<PassTable>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum TierName {
    Bindless,
    Portable,
    Downlevel,
}

/// In the order of [`Profile::ALL`].
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ProfileName {
    Desktop,
    Mobile,
    Web,
    Astc,
    Etc2,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OriginName {
    TopLeft,
    BottomLeft,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a feature is false, its greatest number, or a list of choices")]
enum FeatureValues {
    Flag(#[expect(dead_code, reason = "only its type counts")] bool),
    UpTo(u8),
    Choices(Vec<String>),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a target's field is its default: one number, or a list of two to four"
)]
enum FieldDefault {
    Float(f32),
    Two([f32; 2]),
    Three([f32; 3]),
    Four([f32; 4]),
}

impl FieldDefault {
    fn value(&self) -> crate::Value {
        match *self {
            FieldDefault::Float(x) => x.into(),
            FieldDefault::Two(vector) => vector.into(),
            FieldDefault::Three(vector) => vector.into(),
            FieldDefault::Four(vector) => vector.into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PassTable {
    script: String,
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LibraryTable {
    inputs: Vec<String>,
    #[serde(default)]
    also: Vec<SceneFormat>,
    output: Spanned<String>,
    budget: Option<usize>,
    pipelines: Option<usize>,
    compress: Option<bool>,
    composites: Option<bool>,
    profile: Option<ProfileName>,
    #[serde(default)]
    keep_coverage: bool,
    #[serde(default)]
    roughen_bumps: bool,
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
        let ProjectFile { node_libraries, host, library } = toml_edit::de::from_str(source.text()).map_err(|error| {
            let help = "a project has a `[host]`, and a `[[library]]` with `inputs` and an `output` for each";
            let place = source.place(error.span().unwrap_or_default());
            Diagnostic::error(Code::Syntax, error.message()).with_help(help).at(place)
        })?;

        host.check_names(&source)?;

        let beside = |reference: &String| path.with_file_name(reference.replace('\\', "/"));
        let (shader, mut passes) = (host.options(), Vec::new());
        let guard = OutputGuard::new(&Loader::default());
        guard.add_input(path);
        for pass in &host.pass {
            let script = Script::load(beside(&pass.script), guard.loader().resolver().as_ref())?;
            passes.extend(PassSource::all(&script, &shader, pass.path.as_deref())?);
        }
        let mut diagnostics = Diagnostics::default();
        for folder in &node_libraries {
            let found = check_node_library(&beside(folder.get_ref()));
            diagnostics.keep(found.map_err(|error| error.at(source.place(folder.span()))));
        }
        for LibraryTable { output, .. } in &library {
            let claimed = guard.claim(&beside(output.get_ref()));
            diagnostics.keep(claimed.map_err(|error| error.at(source.place(output.span()))));
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        let node_libraries: Vec<_> =
            node_libraries.iter().map(|own| beside(own.get_ref())).collect();
        let libraries = library
            .into_iter()
            .map(|own| ProjectLibrary {
                inputs: own.inputs.iter().map(beside).collect(),
                output: beside(own.output.get_ref()),
                packer: Packer {
                    node_libraries: node_libraries.clone(),
                    also: own.also,
                    shader: shader.clone(),
                    shader_budget: own.budget,
                    pipeline_budget: own.pipelines,
                    passes: passes.clone(),
                    variants: own.variants.into_iter().collect(),
                    makes_composites: own.composites.unwrap_or(true),
                    compresses: own.compress.unwrap_or(true),
                    profile: own
                        .profile
                        .map_or(Profile::default(), |name| Profile::ALL[name as usize]),
                    keeps_coverage: own.keep_coverage,
                    roughens_bumps: own.roughen_bumps,
                    ..Packer::default()
                },
            })
            .collect();
        Ok(Project { shader, passes, node_libraries, libraries })
    }

    /// Fails if one library's output is a file that another library reads. Call it before building
    /// several, since [`Packer::build`] knows only its own inputs.
    pub fn check_outputs(&self) -> Result<(), Diagnostic> {
        for (at, reader) in self.libraries.iter().enumerate() {
            let guard = OutputGuard::new(&reader.packer.loader_with_libraries());
            for file in reader.packer.input_files(&reader.inputs) {
                guard.add_document(&file.path);
            }
            let mut others = self.libraries.iter().enumerate().filter(|(other, _)| *other != at);
            others.try_for_each(|(_, other)| guard.check(&other.output)).map_err(|error| {
                let reader = reader.output.display();
                error
                    .with_help(format!("`{reader}` is built from it; refer to its sources instead"))
            })?;
        }
        Ok(())
    }
}

fn check_node_library(folder: &Path) -> Result<(), Diagnostic> {
    folder.metadata().map(drop).map_err(|error| {
        Diagnostic::error(Code::Unreadable, format!("cannot read `{}`: {error}", folder.display()))
            .with_help("name a folder or a `.mtlx` file, by its path from this file")
            .with_other_case(&DirectoryResolver::default(), folder)
    })
}

impl HostTable {
    /// Refuses a host with too many names. The compiler would too, but once for each material, and
    /// without a place in this file.
    fn check_names(&self, source: &Source) -> Result<(), Diagnostic> {
        for (key, names) in
            [("attributes", &self.attributes), ("object_values", &self.object_values)]
        {
            if let Some(excess) = names.get(NAMED_VALUES) {
                let message = format!("`{key}` has {} entries", names.len());
                return Err(Diagnostic::error(Code::Limit, message)
                    .with_help(format!("declare at most {NAMED_VALUES}; each holds four numbers"))
                    .at(source.place(excess.span())));
            }
        }
        Ok(())
    }

    fn options(&self) -> ShaderOptions {
        let mut options = ShaderOptions::default();
        let feature = |(name, values): (&String, &FeatureValues)| match values {
            FeatureValues::Flag(_) => Feature::flag(name),
            FeatureValues::UpTo(most) => Feature::integer(name, *most),
            FeatureValues::Choices(choices) => {
                Feature::choice(name, &choices.iter().map(String::as_str).collect::<Vec<_>>())
            }
        };
        options.features = self.features.iter().map(feature).collect();
        (options.group, options.textures) =
            (self.group.unwrap_or(options.group), self.textures.unwrap_or(options.textures));
        options.paths = self.paths.clone();
        let names =
            |list: &[Spanned<String>]| list.iter().map(|own| own.get_ref().clone()).collect();
        options.attributes = names(&self.attributes);
        options.object_values = names(&self.object_values);
        let field = |target: Target, (name, default): (&String, &FieldDefault)| {
            target.field(name, default.value())
        };
        let own = self.surface_fields.iter();
        options.surface_fields =
            own.map(|(name, default)| HostField::new(name, default.value())).collect();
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
