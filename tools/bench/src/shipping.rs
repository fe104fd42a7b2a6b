//! Checking and building many variants, and loading a large pack.

use anyhow::ensure;
use matgraph::compiler::VariantChecker;
use matgraph::packing::Packer;
use matgraph::{Library, Material, Options, Pack};

use crate::figures::{Figures, best_of, timed};
use crate::{Settings, fill, inputs};

const FUNCTIONS: [&str; 4] = ["sin", "cos", "abs", "fract"];

/// Each switch puts one more operation around the colour. The last also picks among `choices` powers.
fn switched(switches: usize, choices: usize) -> anyhow::Result<Material> {
    let each =
        |count: usize, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let step = |at: usize| {
        format!(
            "n{} = 'select(n{at}, {}(n{at} * uv.{}), s{at})'\n",
            at + 1,
            FUNCTIONS[at % 4],
            ["x", "y", "yx.x + uv.y"][at / 4 % 3]
        )
    };
    let power = each(choices, &|at| {
        format!(" * select(1, {}uv.y{}, power == 'p{at}')", "sqrt(".repeat(at), ")".repeat(at))
    });
    let flags = each(switches, &|at| format!("s{at} = false\n"));
    let names = each(choices, &|at| format!("'p{at}',"));
    let nodes = format!("[nodes]\nn0 = 'uv.x'\n{}", each(switches, &step));
    inputs::toml(
        "switched",
        &format!(
            "[switches]\n{flags}power = {{ default = 'p0', choices = [{names}] }}\n{nodes}[surface]\nbase_color = \"n{switches}{power}\""
        ),
    )
}

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let (runs, mut packer) = (settings.scaled(3, 1), Packer::default());
    packer.shader = matgraph_render::shader_options(packer.shader);
    let material = switched(20, 1)?;
    let check = || {
        let mut passes = matgraph_render::mesh_sources();
        passes.truncate(settings.scaled(usize::MAX, 2));
        let faults = VariantChecker::new(&packer.shader, passes).check(&material);
        ensure!(faults.is_empty(), "{faults}");
        Ok(())
    };
    figures.state("Checking 20 switches in 180 variants of passes", "ms", best_of(runs, check)?);

    let (switches, choices) = settings.scaled((10, 3), (1, 2));
    let mut variants = packer.clone();
    let material = [(String::new(), switched(switches, choices)?)];
    variants.variants = vec![(
        "switched".into(),
        (0..switches).map(|at| format!("s{at}")).chain(["power".into()]).collect(),
    )];
    variants.passes = vec![matgraph_render::forward_source()];
    let (packed, time) = timed(|| variants.pack(&material, None));
    let distinct = packed?.1.pass_variants;
    figures.state(
        format!("Generating and validating {} variants in {distinct} shaders", choices << switches),
        "ms",
        time,
    );

    let count = settings.scaled(10_000, 10);
    let graph = |index: usize| {
        inputs::toml(
            &format!("m{index}"),
            &format!(
                "[parameters]\ncolor = [{index}e-4, 0.5, 0.5]\nroughness = 0.4\n[surface]\nbase_color = 'color * noise2d()'\nspecular_roughness = 'roughness'"
            ),
        )
    };
    let materials = (0..count)
        .map(|index| Ok((String::new(), graph(index)?)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let (scratch, gpu) = (tempfile::tempdir()?, fill::open_gpu()?);
    let path = scratch.path().join("large.mglib");
    std::fs::write(&path, packer.pack(&materials, None)?.0)?;
    let mut options = Options::default();
    options.shader = packer.shader;
    let mut libraries: Vec<Library> =
        (0..2 * runs).map(|_| Library::new(&gpu.device, &gpu.queue, options.clone())).collect();
    let mut fresh = libraries.iter_mut();
    for (name, added) in [("Loading", 1), ("Loading and adding all of", count)] {
        let load = || {
            let pack = Pack::load(&path, &matgraph::files::DirectoryResolver::default())?;
            let library = fresh.next().expect("each run has one");
            ensure!(library.use_pack(&pack), "the cache does not fit");
            pack.names()
                .take(added)
                .try_for_each(|name| library.add(&pack.material(name)?).map(drop))?;
            library.upload()?;
            Ok(pack)
        };
        figures.state(format!("{name} a pack of {count} graphs"), "ms", best_of(runs, load)?);
    }
    Ok(())
}
