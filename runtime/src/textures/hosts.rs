//! The views that the host gives by name.

use matgraph_graph::{Code, Diagnostic};
use matgraph_store::{Dimension, Error, ImageId};
use rustc_hash::FxHashMap;

use crate::bindings::layouts::{Layouts, view_dimension};

/// Whether a host's view may be in the bind groups of materials that do not read it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    /// The view is shared only if its texture's usages show that no pass can write it.
    ByUsage,
    Always,
}

#[derive(Default)]
pub(super) struct HostViews(FxHashMap<String, Host>);

#[derive(Default)]
struct Host {
    given: Option<Given>,
    /// The images of this name, one for each dimension in which it is read.
    images: Vec<ImageId>,
}

#[derive(Clone)]
pub(super) struct Given {
    pub(super) view: wgpu::TextureView,
    /// For each dimension, whether the view can be bound as that.
    fits: [bool; Dimension::ALL.len()],
    /// Whether a pass may write the view, so that only its readers may bind it.
    pub(super) is_exclusive: bool,
}

impl Given {
    pub(super) fn new(
        name: &str,
        view: &wgpu::TextureView,
        sharing: Sharing,
        layouts: &Layouts,
    ) -> Result<Given, Error> {
        let outcomes = Dimension::ALL.map(|dimension| layouts.check_view(view, dimension));
        if let Err(cause) = &outcomes[0]
            && outcomes.iter().all(Result::is_err)
        {
            let error = Diagnostic::error(
                Code::InvalidValue,
                format!("this view cannot be the texture `{name}`: {cause}"),
            );
            let help =
                "give a view of floats or of depth alone, with one sample and `TEXTURE_BINDING`";
            return Err(Error::InvalidValue(error.with_help(help)));
        }
        Ok(Given {
            view: view.clone(),
            fits: outcomes.map(|outcome| outcome.is_ok()),
            is_exclusive: is_exclusive(name, view, sharing),
        })
    }

    pub(super) fn check_fits(&self, name: &str, dimension: Dimension) -> Result<(), Diagnostic> {
        if self.fits[dimension as usize] {
            return Ok(());
        }
        let kind = view_dimension(dimension);
        let message = format!(
            "the host's `{name}` is no filterable {kind:?} view, so its node gives its default"
        );
        Err(Diagnostic::warning(Code::MissingImage, message)
            .with_help("give such a view, or read it with another node"))
    }
}

/// Whether only a view's readers may bind it. The scene's colour always counts, since it changes
/// between the passes of a frame, and must not make every group stale.
fn is_exclusive(name: &str, view: &wgpu::TextureView, sharing: Sharing) -> bool {
    let written = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::STORAGE_BINDING;
    sharing == Sharing::ByUsage
        && (view.texture().usage().intersects(written) || name == "scene_color")
}

impl HostViews {
    pub(super) fn get(&self, name: &str) -> Option<&Given> {
        self.0.get(name)?.given.as_ref()
    }

    /// Whether giving a view would change nothing.
    pub(super) fn has(&self, name: &str, view: &wgpu::TextureView, sharing: Sharing) -> bool {
        self.get(name).is_some_and(|given| {
            given.view == *view && given.is_exclusive == is_exclusive(name, view, sharing)
        })
    }

    /// Sets the view for a name, and returns the images of that name.
    pub(super) fn set(&mut self, name: &str, given: Option<Given>) -> Vec<ImageId> {
        let host = self.0.entry(name.to_owned()).or_default();
        host.given = given;
        let images = host.images.clone();
        self.forget_if_unused(name);
        images
    }

    pub(super) fn add_image(&mut self, name: &str, image: ImageId) {
        self.0.entry(name.to_owned()).or_default().images.push(image);
    }

    pub(super) fn remove_image(&mut self, name: &str, image: ImageId) {
        if let Some(host) = self.0.get_mut(name) {
            host.images.retain(|&other| other != image);
        }
        self.forget_if_unused(name);
    }

    fn forget_if_unused(&mut self, name: &str) {
        if self.0.get(name).is_some_and(|host| host.given.is_none() && host.images.is_empty()) {
            self.0.remove(name);
        }
    }
}
