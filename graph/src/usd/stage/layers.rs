//! Opens each file once, and stacks a layer on its sublayers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use openusd::sdf::LayerOffset;
use rustc_hash::FxHashMap;

use crate::limits::nesting_error;
use crate::load::request::{self, check_chain};
use crate::usd::budget::Budget;
use crate::usd::layer::Layer;
use crate::usd::package::{self, Packages};
use crate::usd::{binary, document, text};
use crate::{Code, Diagnostic, Diagnostics, Place, Request};

/// A layer and its sublayers, strongest first, each with the map from its time to the first's.
pub(super) struct Stack(pub(super) Vec<(Rc<Layer>, LayerOffset)>);

impl Stack {
    pub(super) fn root(&self) -> &Rc<Layer> {
        &self.0[0].0
    }
}

pub(in crate::usd) struct Layers<'a> {
    pub(in crate::usd) request: &'a Request<'a>,
    pub(in crate::usd) packages: &'a Packages,
    pub(in crate::usd) budget: &'a Budget,
    /// The errors that lose a part of the stage, and leave the rest.
    pub(in crate::usd) faults: Diagnostics,
    /// Each layer by its path, or `None` for a file whose error has been listed.
    layers: FxHashMap<PathBuf, Option<Rc<Layer>>>,
    stacks: FxHashMap<*const Layer, Rc<Stack>>,
}

impl<'a> Layers<'a> {
    pub(in crate::usd) fn new(
        request: &'a Request<'a>,
        packages: &'a Packages,
        budget: &'a Budget,
    ) -> Self {
        let (faults, layers, stacks) = Default::default();
        Layers { request, packages, budget, faults, layers, stacks }
    }

    /// The stack of the file that is being loaded.
    pub(super) fn open_root(&mut self) -> Result<Rc<Stack>, Diagnostic> {
        let path = self.request.path();
        let layer = self.parse(path, self.request.bytes(), 0)?;
        self.layers.insert(self.request.resolver().normalize(path), Some(layer.clone()));
        self.stack_of(layer)
    }

    /// The file that a layer means by an asset path. `a.usdz[b.png]` is a file in a package.
    pub(in crate::usd) fn locate(&mut self, from: &Layer, asset: &str, place: &Place) -> PathBuf {
        let inner = asset.strip_suffix(']').and_then(|asset| asset.split_once('['));
        let Some((package, inner)) = inner else {
            return self.request.locate_from(from.path(), asset);
        };
        let package = self.request.locate_from(from.path(), package);
        self.open_path(&package, place);
        self.request.locate_from(&package.join("_"), inner)
    }

    /// The layer that `from` means by an asset path, or `None` once its fault is listed.
    pub(in crate::usd) fn open(
        &mut self,
        from: &Layer,
        asset: &str,
        place: &Place,
    ) -> Option<Rc<Layer>> {
        // What follows are arguments for another format's reader.
        let asset = asset.split(":SDF_FORMAT_ARGS:").next().unwrap_or_default();
        if asset.starts_with('`') {
            self.faults.push(unevaluated(asset).at(place.clone()));
            return None;
        }
        let path = self.locate(from, asset, place);
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !["usd", "usda", "usdc", "usdz", "mtlx"].contains(&ending.as_str()) {
            let message = format!("`{asset}` is neither USD nor MaterialX, so it is left out");
            let warning = Diagnostic::warning(Code::Unsupported, message);
            self.faults
                .push(warning.with_help("convert it to USD if it has materials").at(place.clone()));
            return None;
        }
        self.open_path(&path, place)
    }

    fn open_path(&mut self, path: &Path, place: &Place) -> Option<Rc<Layer>> {
        if let Some(known) = self.layers.get(path) {
            return known.clone();
        }
        let bytes = self.request.read(path).map_err(|fault| fault.at(place.clone()));
        let layer = bytes.and_then(|bytes| self.parse(path, &bytes, 0));
        let layer = self.faults.keep(layer);
        self.layers.insert(path.to_owned(), layer.clone());
        layer
    }

    /// Parses a layer by its contents, since a `.usd` file may be text, binary or a package. It
    /// recurses once for each package inside a package.
    fn parse(&mut self, path: &Path, bytes: &[u8], depth: usize) -> Result<Rc<Layer>, Diagnostic> {
        let (request, budget, limits) = (self.request, self.budget, self.request.limits());
        budget.spend(bytes.len() / 1024)?;
        if bytes.starts_with(package::MAGIC) {
            if depth == limits.nesting {
                return Err(nesting_error("packages", depth).in_file(path));
            }
            let first = self.packages.open(path, bytes).map_err(|fault| fault.in_file(path))?;
            let layer = self.parse(&first, &request.read(&first)?, depth + 1)?;
            self.layers.insert(first, Some(layer.clone()));
            return Ok(layer);
        }
        let layer = if path.extension().is_some_and(|own| own.eq_ignore_ascii_case("mtlx")) {
            let own = Request::new(request.loader(), path, bytes, None, Some(request));
            document::read(&own, budget, &mut self.faults)
        } else if bytes.starts_with(binary::MAGIC) {
            contained(|| binary::read(path, bytes, &limits, budget))
        } else {
            contained(|| text::read(request::text(path, bytes)?, &limits, budget))
        };
        let layer = layer.map_err(|fault| fault.or_in_file(path))?;
        if layer.has_relocates {
            let warning = Diagnostic::warning(Code::Unsupported, "`relocates` are not applied");
            self.faults.push(warning.with_help(FLATTEN).at(layer.head()));
        }
        Ok(layer.into())
    }

    pub(super) fn stack_of(&mut self, layer: Rc<Layer>) -> Result<Rc<Stack>, Diagnostic> {
        let key = Rc::as_ptr(&layer);
        if let Some(known) = self.stacks.get(&key) {
            return Ok(known.clone());
        }
        let mut stack = Stack(Vec::new());
        self.push(layer, LayerOffset::IDENTITY, &mut stack, &mut Vec::new())?;
        Ok(self.stacks.entry(key).or_insert(stack.into()).clone())
    }

    /// Adds a layer and its sublayers to a stack. It recurses once for each level of sublayers,
    /// which is limited.
    fn push(
        &mut self,
        layer: Rc<Layer>,
        offset: LayerOffset,
        stack: &mut Stack,
        chain: &mut Vec<PathBuf>,
    ) -> Result<(), Diagnostic> {
        stack.0.push((layer.clone(), offset));
        chain.push(self.request.resolver().normalize(layer.path()));
        for (index, asset) in layer.sublayers.iter().enumerate() {
            self.budget.spend(FILE_STEPS + chain.len() + asset.len())?;
            let place = layer.place_of_sublayer(index);
            let Some(sublayer) = self.open(&layer, asset, &place) else { continue };
            let path = self.request.resolver().normalize(sublayer.path());
            let checked = check_chain(chain, &path, "sublayers", self.request.limits().nesting);
            if self.faults.keep(checked.map_err(|fault| fault.at(place))).is_some() {
                let stated = layer.sublayer_offsets.get(index).copied().unwrap_or_default();
                let own = retimed(stated, &layer, &sublayer);
                self.push(sublayer, offset.concatenate(&own), stack, chain)?;
            }
        }
        chain.pop();
        Ok(())
    }
}

/// The help for a feature of composition that we lack.
pub(in crate::usd) const FLATTEN: &str = "flatten the stage first, with `usdcat --flatten`";

/// The steps that looking for a file is charged.
pub(super) const FILE_STEPS: usize = 16;

pub(super) fn unevaluated(expression: &str) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("the expression {expression} is not evaluated"))
        .with_help(FLATTEN)
}

/// The map from the time codes of `inner` to those of `outer`, whose rates may differ.
pub(super) fn retimed(stated: LayerOffset, outer: &Layer, inner: &Layer) -> LayerOffset {
    stated.sanitized().concatenate(&LayerOffset::scale_only(outer.rate() / inner.rate()))
}

/// Turns a panic of `openusd` into an error. The readers check everything that it is known to
/// trust, so this is only for what is not known.
fn contained(read: impl FnOnce() -> Result<Layer, Diagnostic>) -> Result<Layer, Diagnostic> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
        Err(Diagnostic::error(Code::Syntax, "the USD parser gave up on this layer")
            .with_help("copy or export the file again"))
    })
}
