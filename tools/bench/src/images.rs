//! A pack of 8 GiB: what opening it reads, and a walk through 4 GiB of its images under a budget of 512 MiB.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use matgraph::files::{DirectoryResolver, RangedFile, Resolver};
use matgraph::packing::Packer;
use matgraph::{Instance, Loader, Options, Pack};

use crate::Settings;
use crate::figures::{Figures, median, timed};
use crate::fill::{self, Fill};

const FRAME: Duration = Duration::from_millis(16);
/// The camera passes a material in so many frames.
const FRAMES_PER_MATERIAL: usize = 2;
/// So many materials on either side of the camera are on screen.
const REACH: usize = 40;
const MIB: f64 = (1 << 20) as f64;

/// The file system, where each `.dds` file is made up, and where what is read of a pack is counted.
#[derive(Default)]
struct Files {
    side: u32,
    counted: Arc<AtomicU64>,
}

struct Counted(Arc<dyn RangedFile>, Arc<AtomicU64>);

impl RangedFile for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.1.fetch_add(range.end - range.start, Ordering::Relaxed);
        self.0.read(range)
    }
}

impl Resolver for Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let number = path.to_str().filter(|text| text.ends_with(".dds")).and(path.file_stem());
        match number.and_then(|stem| stem.to_str()?.parse().ok()) {
            Some(number) => Ok(plain_dds(self.side, number)),
            None => DirectoryResolver::default().read(path),
        }
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn RangedFile>> {
        Ok(Arc::new(Counted(DirectoryResolver::default().open(path)?, self.counted.clone())))
    }
}

/// BC3 with all of its mip levels, in a colour that no other number gives.
fn plain_dds(side: u32, number: u16) -> Vec<u8> {
    let levels = side.ilog2() + 1;
    let mut words = [0; 32];
    words[..8].copy_from_slice(&[
        u32::from_le_bytes(*b"DDS "),
        124,
        0x2_1007,
        side,
        side,
        0,
        0,
        levels,
    ]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT5")]);
    let color = (0x8000 | number).to_le_bytes();
    let block = [[255, 255, 0, 0, 0, 0, 0, 0], [color[0], color[1], 0, 0, 0, 0, 0, 0]];
    let blocks: usize = (0..levels).map(|level| (side >> level).div_ceil(4).pow(2) as usize).sum();
    [bytemuck::cast_slice(&words), &block.as_flattened().repeat(blocks)[..]].concat()
}

fn build_pack(folder: &Path, count: usize, side: u32) -> anyhow::Result<PathBuf> {
    for number in 0..count {
        let text = format!(
            "format = 1\n[surface]\nbase_color = \"image(file = '{number}.dds', type = 'color3')\""
        );
        std::fs::write(folder.join(format!("{number}.mat.toml")), text)?;
    }
    let (mut packer, path) = (Packer::default(), folder.join("all.mglib"));
    packer.loader = Loader::new(Arc::new(Files { side, ..Files::default() }));
    packer.build(&[folder.to_owned()], &path)?;
    Ok(path)
}

pub fn run(settings: &Settings, figures: &mut Figures) -> anyhow::Result<()> {
    let (count, side, budget) = settings.scaled((768, 2048, 512 << 20), (8, 256, 256 << 10));
    let (fill, folder) = (Fill::new(settings)?, tempfile::tempdir()?);
    let path = build_pack(folder.path(), 2 * count, side)?;

    let files = Files::default();
    let (mut library, pass) = fill.library(Options::default())?;
    let (pack, time) = timed(|| Pack::load(&path, &files));
    let pack = pack?;
    let one = library.add(&pack.material("1")?)?;
    fill::ready_batch(&mut library, one, pass)?;
    figures.state("Opening a pack of 8 GiB", "ms", time);
    figures.state(
        "Read of it to draw one material",
        "MiB",
        files.counted.load(Ordering::Relaxed) as f64 / MIB,
    );
    drop(library);
    walk(&fill, &pack, count, (side, budget), figures)
}

fn walk(
    fill: &Fill,
    pack: &Pack,
    count: usize,
    (side, budget): (u32, u64),
    figures: &mut Figures,
) -> anyhow::Result<()> {
    let mut options = Options::default();
    options.image_budget = Some(budget);
    let (mut library, pass) = fill.library(options)?;
    let add = |number: usize| anyhow::Ok(library.add(&pack.material(&number.to_string())?)?.into());
    let materials: Vec<Instance> = (0..count).map(add).collect::<anyhow::Result<_>>()?;
    library.prepare(pass)?;
    let start = Instant::now();
    while library.stats().textures < count || library.batch(materials[0], pass)?.is_none() {
        ensure!(start.elapsed().as_secs() < 60, "the small levels do not arrive");
        library.upload()?;
        fill.submit(|_| {});
        std::thread::sleep(FRAME);
    }

    let (mut times, mut most_bytes, mut copied) = (Vec::new(), 0, 0);
    for frame in 0..count * FRAMES_PER_MATERIAL {
        let (start, nearest) = (Instant::now(), frame / FRAMES_PER_MATERIAL);
        let seen = nearest.saturating_sub(REACH)..count.min(nearest + REACH);
        let (batches, mut spent) = timed(|| {
            for at in seen.clone() {
                library.report_screen_size(
                    materials[at],
                    side as f32 / (1.0 + at.abs_diff(nearest) as f32 / 8.0),
                )?;
            }
            library.upload()?;
            seen.clone()
                .map(|at| library.batch(materials[at], pass)?.context("a material is not drawn"))
                .collect::<anyhow::Result<Vec<_>>>()
        });
        let batches = batches?;
        fill.submit(|pass| {
            pass.set_scissor_rect(0, 0, 4, 4);
            for (&batch, material) in batches.iter().zip(&materials[seen.clone()]) {
                spent += timed(|| fill::draw(&library, batch, material.id(), pass)).1;
            }
        });
        fill.finish()?;
        let stats = library.stats();
        ensure!(stats.textures == count, "an image shows its default");
        (most_bytes, copied) =
            (stats.texture_bytes.max(most_bytes), copied + stats.uploaded_texture_bytes);
        times.push(spent);
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }
    ensure!(most_bytes <= budget, "the images took {most_bytes} bytes");
    figures.state(
        "A walk through 4 GiB of images, the most on the GPU",
        "MiB",
        most_bytes as f64 / MIB,
    );
    figures.state("That walk, copied in all", "MiB", copied as f64 / MIB);
    figures.state("That walk, the worst frame", "ms", times.iter().copied().fold(0.0, f64::max));
    times.sort_by(f64::total_cmp);
    figures.state("That walk, the 99th percentile", "ms", times[times.len() * 99 / 100]);
    figures.state("That walk, the median frame", "ms", median(times));
    Ok(())
}
