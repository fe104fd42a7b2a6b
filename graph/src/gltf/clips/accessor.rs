//! Reads the numbers of an accessor, which hold an animation's times and values.

use crate::gltf::Importer;
use crate::gltf::fields::Object;
use crate::tree::Tree;
use crate::{Code, Diagnostic};

const WIDTHS: [(usize, &str); 4] = [(1, "SCALAR"), (2, "VEC2"), (3, "VEC3"), (4, "VEC4")];

/// The elements of an accessor, one after another.
pub(super) struct Numbers {
    pub(super) floats: Vec<f32>,
    /// How many floats an element has.
    pub(super) width: usize,
}

/// How one number is stored.
#[derive(Clone, Copy)]
struct Component {
    size: usize,
    decode: fn(&[u8]) -> f64,
    /// The integer that stands for 1 in a normalised accessor.
    one: f64,
}

impl Component {
    /// The component for one of glTF's `componentType` codes.
    fn of(code: usize) -> Option<Component> {
        let component = |size, decode, one| Some(Component { size, decode, one });
        match code {
            5120 => component(1, |b| (b[0] as i8).into(), 127.0),
            5121 => component(1, |b| b[0].into(), 255.0),
            5122 => component(2, |b| i16::from_le_bytes([b[0], b[1]]).into(), 32767.0),
            5123 => component(2, |b| u16::from_le_bytes([b[0], b[1]]).into(), 65535.0),
            5125 => component(4, |b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(), 1.0),
            5126 => component(4, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(), 1.0),
            _ => None,
        }
    }
}

impl Importer<'_> {
    /// Reads the accessor at `index`. Its elements are charged to `budget`, since many channels may
    /// share one accessor, and an accessor without data takes no room in the file.
    pub(super) fn accessor(&mut self, index: &Tree, budget: &mut usize) -> Option<Numbers> {
        let (_, tree) = self.reader.item(self.root, "accessors", Some(index))?;
        let accessor = self.reader.object(Some(tree));
        let count = self.reader.index(accessor.get("count")).unwrap_or(0);
        *budget = budget.checked_sub(count).or_else(|| self.too_many_keys(index))?;
        self.elements(accessor, count).or_else(|| {
            let error =
                Diagnostic::error(Code::InvalidValue, "this accessor's data cannot be read")
                    .with_help("export the file again, without compression");
            self.reader.keep_at(Err(error), self.reader.place(tree))
        })
    }

    pub(super) fn too_many_keys<T>(&mut self, at: &Tree) -> Option<T> {
        let most = self.reader.request.limits().punctuation;
        let message =
            format!("the animations of the file's materials have over {most} keys in all");
        let error = Diagnostic::error(Code::Limit, message)
            .with_help("export fewer keys, or raise the limit `punctuation`");
        self.reader.keep_at(Err(error), self.reader.place(at))
    }

    fn elements(&mut self, accessor: Object<'_>, count: usize) -> Option<Numbers> {
        let width = self.reader.word(accessor.get("type")?, "type of animated value", WIDTHS)?;
        let component = Component::of(self.reader.index(accessor.get("componentType"))?)?;
        let mut numbers = match accessor.get("bufferView") {
            Some(_) => self.in_view(accessor, component, width, count)?,
            None => vec![0.0; count * width],
        };
        if accessor.get("sparse").is_some() {
            let sparse = self.reader.object(accessor.get("sparse"));
            let [indices, values] =
                ["indices", "values"].map(|key| self.reader.object(sparse.get(key)));
            let changed =
                self.reader.index(sparse.get("count")).filter(|&changed| changed <= count)?;
            let counting = Component::of(self.reader.index(indices.get("componentType"))?)?;
            let indices = self.in_view(indices, counting, 1, changed)?;
            let values = self.in_view(values, component, width, changed)?;
            for (index, value) in indices.into_iter().zip(values.chunks(width)) {
                numbers.chunks_mut(width).nth(index as usize)?.copy_from_slice(value);
            }
        }
        let normalized = accessor.get("normalized").and_then(|flag| self.reader.boolean(flag));
        let to_float = |number: f64| match normalized {
            Some(true) => (number / component.one).max(-1.0) as f32,
            _ => number as f32,
        };
        Some(Numbers { floats: numbers.into_iter().map(to_float).collect(), width })
    }

    /// The numbers at the `bufferView` and the `byteOffset` of `owner`.
    fn in_view(
        &mut self,
        owner: Object<'_>,
        component: Component,
        width: usize,
        count: usize,
    ) -> Option<Vec<f64>> {
        let (_, view) = self.reader.item(self.root, "bufferViews", owner.get("bufferView"))?;
        let view = self.reader.object(Some(view));
        let size = component.size * width;
        let stride =
            self.reader.index(view.get("byteStride")).map_or(size, |stride| stride.max(size));
        let offset = self.reader.index(owner.get("byteOffset")).unwrap_or(0);
        let mut elements = self.view_bytes(view)?.get(offset..)?.chunks(stride);
        let mut numbers = Vec::with_capacity(count * width);
        for _ in 0..count {
            numbers
                .extend(elements.next()?.get(..size)?.chunks(component.size).map(component.decode));
        }
        Some(numbers)
    }
}
