//! Turns a file name into a texture: applies its prefix, its tokens and its frame number, and
//! looks for the image.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::Importer;
use super::xml::{ElementId, Elements};
use crate::load::presence::{self, Presence};
use crate::{Code, Decode, Diagnostic, Texture};

/// How many folders above a document are searched for an image.
const FOLDERS_SEARCHED: usize = 12;
const LONGEST_PATH: usize = 4096;

/// The frame at which a sequence of images stays. MaterialX's `frame` node starts there too.
const FRAME: i64 = 1;

/// How deeply tokens may hold other tokens.
const TOKEN_LEVELS: usize = 8;

/// The text that file names refer to as `[name]`, by that name.
pub(super) type Tokens = BTreeMap<SmolStr, SmolStr>;

pub(super) fn is_ktx2(texture: &Texture) -> bool {
    texture.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ktx2"))
}

impl Importer<'_> {
    pub(super) fn texture(&mut self, input: ElementId, name: &str) -> Texture {
        let elements = &self.mtlx.elements;
        if let Some(given) = self.given_images.get(&input).cloned() {
            let is_stated = elements[input].get("colorspace").is_some();
            return if is_stated { given.with_color_space(self.color_space(input)) } else { given };
        }
        let prefix = elements.inherited(input, "fileprefix").map_or("", |found| found.1);
        let mut reference = format!("{prefix}{name}");
        if reference.contains('[') {
            reference = substitute(reference, &self.tokens_around(input));
        }
        let Some(reference) = self.at_one_frame(input, reference) else { return Texture::none() };
        let place = elements[input].place_of("value");
        self.warn_of_unit(input);
        let texture = self.search(place.source().path(), &reference).unwrap_or_else(|| {
            let path = self.request.locate_from(place.source().path(), &reference);
            if self.request.lacks_image(&path) {
                self.notes.push(self.request.missing_image(&path).at(place.clone()));
            }
            Texture::new(path)
        });
        if is_ktx2(&texture) && self.mtlx.elements.inherited(input, "colorspace").is_none() {
            return texture;
        }
        texture.with_color_space(self.color_space(input)).with_decode(Decode::AfterFiltering)
    }

    /// Searches for an image: in the folder of `document` and those above it, then likewise from
    /// the file that is being loaded, and then in the libraries. If the resolver cannot tell
    /// whether a file exists, the texture keeps the remaining paths as fallbacks.
    fn search(&mut self, document: &Path, reference: &str) -> Option<Texture> {
        let key = (document.to_owned(), reference.to_owned());
        if let Some(known) = self.images.get(&key) {
            return known.clone();
        }
        let request = self.request;
        let from_above = |file: &Path, levels: usize| {
            request.locate_from(&file.with_file_name("../".repeat(levels) + "_"), reference)
        };
        let mut seen = FxHashSet::default();
        let mut paths = std::iter::once(document)
            .chain(Some(request.path()).filter(|&loaded| loaded != document))
            .flat_map(|file| (0..=FOLDERS_SEARCHED).map(move |levels| from_above(file, levels)))
            .chain(request.in_libraries(reference))
            .filter(|path| seen.insert(path.clone()));
        let found = loop {
            let Some(path) = paths.next() else { break None };
            match presence::of_image(request.resolver(), &path) {
                Presence::Absent => {}
                Presence::Present => break Some(Texture::new(path)),
                Presence::Unknown => {
                    let resolver = request.loader().resolver();
                    break Some(Texture::new(path).with_fallbacks(paths.collect(), resolver));
                }
            }
        };
        self.images.insert(key, found.clone());
        found
    }

    /// The tokens with which `node` uses `definition`: its own, over the definition's defaults.
    pub(super) fn tokens_of_use(&self, node: ElementId, definition: ElementId) -> Tokens {
        let mut tokens = self.own_tokens(definition, &Tokens::new());
        if !self.mtlx.active(node, "token").is_empty() {
            let around = self.mtlx.elements[node].parent.map(|graph| self.tokens_around(graph));
            tokens.extend(self.own_tokens(node, &around.unwrap_or_default()));
        }
        tokens
    }

    /// The tokens that an element sees. A nearer one hides another of its name.
    fn tokens_around(&self, id: ElementId) -> Tokens {
        let mtlx = self.mtlx;
        let mut tokens = Tokens::new();
        for owner in Vec::from_iter(mtlx.elements.ancestry(id)).into_iter().rev() {
            tokens.extend(self.own_tokens(owner, &tokens));
            if mtlx.elements[owner].tag == "nodedef" || mtlx.interfaces.contains_key(&owner) {
                tokens.extend(self.tokens.clone());
            } else if mtlx.is_placed_node(owner)
                && let Some(definition) = mtlx.definition_of(owner)
            {
                for (name, default) in self.own_tokens(definition, &Tokens::new()) {
                    tokens.entry(name).or_insert(default);
                }
            }
        }
        tokens
    }

    /// The tokens of one element. Each may take its value from those `around` it, or from a node.
    fn own_tokens(&self, owner: ElementId, around: &Tokens) -> Tokens {
        let (mtlx, elements) = (self.mtlx, &self.mtlx.elements);
        let read = |id: ElementId| {
            let element = &elements[id];
            let outer = element.get("interfacename").and_then(|name| around.get(name));
            let constant = || {
                let node = mtlx.find(mtlx.scope_of(owner), element.get("nodename")?)?;
                elements.value_of(node, "value")
            };
            let value = outer.map(SmolStr::as_str).or_else(constant).or(element.raw("value"));
            (element.name().into(), substitute(value.unwrap_or_default().into(), around).into())
        };
        mtlx.active(owner, "token").into_iter().map(read).collect()
    }

    /// Replaces `{frame}` and `{04frame}` by one frame's number, and warns that the sequence does
    /// not play. `None` if the node gives its default at that frame.
    fn at_one_frame(&mut self, input: ElementId, reference: String) -> Option<String> {
        if with_frame(&reference, FRAME) == reference {
            return Some(reference);
        }
        let elements = &self.mtlx.elements;
        let frame = reader_of(elements, input).map_or(Some(FRAME), |node| self.image_frame(node));
        let outcome = match frame {
            Some(frame) => format!("stays on frame {frame}"),
            None => format!("stays on frame {FRAME}, which is outside its `framerange`"),
        };
        let message = format!("the sequence `{reference}` does not play, and {outcome}");
        let help =
            "pick the frame with `frameoffset`, or play a sheet of frames with a `flipbook` node";
        let warning = Diagnostic::warning(Code::Unsupported, message).with_help(help);
        self.notes.push(warning.at(elements[input].place_of("value")));
        Some(with_frame(&reference, frame?))
    }

    /// The frame that an image node reads, by its offset, its range and its end action.
    fn image_frame(&self, node: ElementId) -> Option<i64> {
        let (mtlx, elements) = (self.mtlx, &self.mtlx.elements);
        let setting = |name: &str| {
            let mut input = elements.input(node, name)?;
            if let Some(interface) = elements[input].get("interfacename") {
                input = mtlx.find(mtlx.scope_of(node), interface)?;
            }
            elements[input].get("value").map(str::trim)
        };
        let number = |text: &str| text.trim().parse::<i32>().ok().map(i64::from);
        let frame = FRAME + setting("frameoffset").and_then(number).unwrap_or(0);
        let range = setting("framerange").and_then(|range| {
            // The first frame may be negative.
            let dash = range.match_indices('-').find(|found| found.0 > 0)?.0;
            Some(number(&range[..dash])?..=number(&range[dash + 1..])?)
        });
        let Some(range) = range.filter(|range| !range.is_empty() && !range.contains(&frame)) else {
            return Some(frame);
        };
        let (first, last) = range.into_inner();
        let length = last - first;
        match setting("frameendaction")? {
            "clamp" => Some(frame.clamp(first, last)),
            "periodic" => Some(first + (frame - first).rem_euclid(length + 1)),
            "mirror" => {
                Some(last - ((frame - first).rem_euclid((2 * length).max(1)) - length).abs())
            }
            _ => None,
        }
    }
}

/// The node that reads a file name: its owner, or the first node that an interface input feeds.
fn reader_of(elements: &Elements, input: ElementId) -> Option<ElementId> {
    let owner = elements[input].parent?;
    let is_fed = |&node: &ElementId| {
        let mut inputs = elements.tagged(node, "input");
        inputs.any(|id| elements[id].get("interfacename") == Some(elements[input].name()))
    };
    elements[owner].children.iter().copied().find(is_fed).or(Some(owner))
}

/// Replaces each `[name]` by the token of that name, and then those that the tokens hold.
fn substitute(mut text: String, tokens: &Tokens) -> String {
    for _ in 0..TOKEN_LEVELS {
        let mut pieces = text.split('[');
        let mut replaced = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once(']').and_then(|(name, rest)| Some((tokens.get(name)?, rest))) {
                Some((value, rest)) => replaced.extend([value, rest]),
                None => replaced.extend(["[", piece]),
            }
            // Tokens that hold one another could otherwise double the text again and again.
            if replaced.len() > LONGEST_PATH {
                return text;
            }
        }
        if replaced == text {
            break;
        }
        text = replaced;
    }
    text
}

/// Replaces each `{frame}` by `frame`, and each `{0Nframe}` by the same, padded to `N` digits.
fn with_frame(reference: &str, frame: i64) -> String {
    let mut pieces = reference.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let token = piece.split_once("frame}").and_then(|(digits, rest)| {
            let width = if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? };
            Some(format!("{frame:0width$}{rest}", width = width.into()))
        });
        text += &token.unwrap_or_else(|| format!("{{{piece}"));
    }
    text
}
