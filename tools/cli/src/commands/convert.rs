//! `matgraph convert`

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::ensure;
use matgraph::files::to_materialx;
use matgraph::{Material, Texture};

use crate::output::{Report, counted, note, write_claimed};
use crate::{files, inputs, models, paths};

#[derive(clap::Args)]
pub struct Arguments {
    /// A material file of any format
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Convert only this material or output
    #[arg(long, value_name = "E")]
    element: Option<String>,
    /// A .mat.toml, .mat.json or .mtlx file. Of several materials, each gets a native file of its
    /// own, as OUT.NAME.mat.toml
    #[arg(short, long, value_name = "OUT", value_parser = Destination::parse)]
    output: Destination,
}

const ENDINGS: [&str; 3] = [".mat.toml", ".mat.json", ".mtlx"];

#[derive(Clone)]
struct Destination {
    path: PathBuf,
    /// The path without its ending.
    stem: String,
    ending: &'static str,
}

impl Destination {
    fn parse(text: &str) -> anyhow::Result<Destination> {
        let ending = paths::required_ending(text.as_ref(), &ENDINGS)?;
        Ok(Destination {
            path: text.into(),
            stem: text[..text.len() - ending.len()].into(),
            ending,
        })
    }

    /// A file beside the destination. `part` comes from a material, so it cannot leave the folder.
    fn sibling(&self, part: &str, ending: &str, taken: &mut HashSet<String>) -> PathBuf {
        const LONGEST: usize = 60;
        let safe =
            |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
        let part: String = part.chars().take(LONGEST).map(safe).collect();
        let mut names = (1..).map(|n| if n == 1 { part.clone() } else { format!("{part}_{n}") });
        // Some file systems ignore letter case.
        let free = names.find(|name| taken.insert(format!("{name}{ending}").to_lowercase()));
        format!("{}.{}{ending}", self.stem, free.unwrap_or_default()).into()
    }
}

pub fn run(
    Arguments { input, element, output }: &Arguments,
    report: &Report,
) -> anyhow::Result<()> {
    let document = inputs::load_document(input, element.as_deref());
    files::guard().check(&output.path)?;
    report.diagnostics(&document.diagnostics);
    ensure!(!document.materials.is_empty(), "`{}` has no material to convert", input.display());
    let has_composite = |material: &Material| material.textures().any(Texture::is_composite);
    ensure!(
        !document.materials.iter().any(has_composite),
        "`{}` has only composites of some images; convert its sources, or pack it with --no-composites",
        input.display()
    );

    // An image in a pack is read only now, and may be damaged.
    for texture in document.materials.iter().flat_map(Material::textures) {
        texture.try_contents()?;
    }
    let (mut taken, mut images) = (HashSet::new(), BTreeMap::new());
    let unpack = |material: &Material| with_image_files(material, output, &mut taken, &mut images);
    let materials: Vec<Material> = document.materials.iter().map(unpack).collect();
    let native = |material: &Material, path: PathBuf| match output.ending {
        ".mat.toml" => (material.to_toml(&path), path),
        _ => (material.to_json(&path), path),
    };
    let texts = match (output.ending, &materials[..]) {
        (".mtlx", all) => {
            report.diagnostics(&models::lost_clips(all));
            vec![(to_materialx(all, &output.path)?, output.path.clone())]
        }
        (_, [only]) => vec![native(only, output.path.clone())],
        (ending, all) => all
            .iter()
            .map(|one| native(one, output.sibling(one.name(), ending, &mut taken)))
            .collect(),
    };

    let paths = || texts.iter().map(|(_, path)| path).chain(images.values());
    paths().try_for_each(|path| files::guard().claim(path))?;
    images.iter().try_for_each(|(contents, path)| write_claimed(path, contents))?;
    texts.iter().try_for_each(|(text, path)| write_claimed(path, text.as_bytes()))?;
    let paths: Vec<String> = paths().map(|path| path.display().to_string()).collect();
    note(format_args!("{}: {}", counted(materials.len(), "material"), paths.join(", ")));
    Ok(())
}

/// Gives each embedded image a file beside the destination. `images` has the files by their contents.
fn with_image_files(
    material: &Material,
    destination: &Destination,
    taken: &mut HashSet<String>,
    images: &mut BTreeMap<Vec<u8>, PathBuf>,
) -> Material {
    // An instance file stays one where it can.
    if material.textures().all(|texture| !texture.is_embedded()) {
        return material.clone();
    }
    material.with_textures(|texture| {
        let Some(contents) = texture.contents() else { return texture.clone() };
        let path = images.entry(contents.to_vec()).or_insert_with(|| {
            let part = texture.path().file_stem().unwrap_or_default().to_string_lossy();
            destination.sibling(&part, &paths::image_ending(texture), taken)
        });
        Texture::new(path.clone()).encoded_as(texture)
    })
}
