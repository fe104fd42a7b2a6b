//! A table on the GPU of which batch draws each material, for renderers that cull in compute.

use super::skipped::{SkipReport, Skipped};
use crate::checked::unless_lost;
use crate::handles::Revision;
use crate::{Batch, Error, Library, Pass};

/// Maps material ids to the bins of one pass. A bin is a pipeline with a set of textures.
///
/// ```
/// use matgraph::draw::Bins;
/// use matgraph::{Error, Library, wgpu};
///
/// /// A compute pass has read `bins.buffer()`, and filled one of `draws` for each bin.
/// fn draw(
///     library: &Library,
///     bins: &Bins,
///     draws: &wgpu::Buffer,
///     pass: &mut wgpu::RenderPass,
/// ) -> Result<(), Error> {
///     for (bin, &batch) in (0..).zip(bins.batches()) {
///         library.bind(batch, pass)?;
///         pass.draw_indirect(draws, 16 * bin);
///     }
///     Ok(())
/// }
/// ```
pub struct Bins {
    pass: Pass,
    batches: Vec<Batch>,
    buffer: Option<wgpu::Buffer>,
    /// The library's revision and its count of instances, at the last update.
    revision: Option<(Revision, usize)>,
    report: SkipReport,
}

impl Bins {
    /// The bin of an id that the pass does not draw now, or that no instance has.
    pub const NONE: u32 = u32::MAX;

    /// Bins with nothing in them before their first update.
    pub fn new(pass: Pass) -> Bins {
        Bins {
            pass,
            batches: Vec::new(),
            buffer: None,
            revision: None,
            report: SkipReport::default(),
        }
    }

    /// Catches up with the library, after its upload, and asks for every instance's pipeline. It gives
    /// whether the buffer was replaced, so that the host must bind it again.
    ///
    /// An instance whose pipeline fails is [`skipped`](Bins::skipped).
    pub fn update(&mut self, library: &mut Library) -> Result<bool, Error> {
        library.plan();
        let revision = Some((library.batch_revision(), library.store.instance_count()));
        if self.revision == revision {
            return Ok(false);
        }
        library.pass_name(self.pass).ok_or(Error::StaleHandle)?;
        self.report.restart();
        let mut batches = vec![None];
        for instance in library.store.instances() {
            let id = instance.id() as usize;
            batches.resize(batches.len().max(id + 1), None);
            batches[id] = self.report.batch(library, None, instance, self.pass).unwrap_or(None);
        }
        self.batches = batches
            .iter()
            .flatten()
            .copied()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect();
        let bin = |batch: &Option<Batch>| {
            batch
                .and_then(|batch| self.batches.binary_search(&batch).ok())
                .map_or(Bins::NONE, |bin| bin as u32)
        };
        let mut bins: Vec<u32> = batches.iter().map(bin).collect();

        let (device, queue) = (&library.gpu.device, &library.gpu.queue);
        let size = 4 * bins.len().next_power_of_two() as u64;
        let kept = self.buffer.take().filter(|buffer| buffer.size() >= size);
        let is_new = kept.is_none();
        let buffer = self.buffer.insert(kept.unwrap_or_else(|| {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("matgraph bins"),
                size,
                usage,
                mapped_at_creation: false,
            })
        }));
        bins.resize(buffer.size() as usize / 4, Bins::NONE);
        unless_lost(device, || queue.write_buffer(buffer, 0, bytemuck::cast_slice(&bins)))?;
        self.revision = revision;
        Ok(is_new)
    }

    /// The batch of each bin. They are in the order in which to draw, with equal pipelines
    /// together.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// After an update, the instances that cannot be drawn, and so have no bin. Each new cause also
    /// gives a [warning](Library::take_warnings).
    pub fn skipped(&self) -> &[Skipped] {
        &self.report.skipped
    }

    /// After an update, an `array<u32>` in storage that has the bin of each material id.
    pub fn buffer(&self) -> Option<&wgpu::Buffer> {
        self.buffer.as_ref()
    }
}
