//! Reads glTF's buffers. No number in a file can make this read out of bounds.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::json::accessor::{ComponentType, GenericComponentType};
use gltf::json::{self, Index, Root};
use matgraph::files::Resolver;

/// The cause of a fault.
pub(super) type Outcome<T> = Result<T, String>;

/// Bounds an accessor that has no data, and so costs its file nothing.
const MOST_ELEMENTS: u64 = 1 << 25;

pub(super) struct Buffers<'r> {
    pub(super) root: &'r Root,
    bytes: Vec<Vec<u8>>,
}

pub(super) fn item<T>(list: &[T], index: Index<T>) -> Outcome<&T> {
    list.get(index.value()).ok_or_else(|| format!("the index {index} is past the end of its list"))
}

pub(super) fn valid<T>(checked: json::validation::Checked<T>) -> Outcome<T> {
    match checked {
        json::validation::Checked::Valid(value) => Ok(value),
        json::validation::Checked::Invalid => {
            Err("it names a type or a mode that glTF does not have".into())
        }
    }
}

impl<'r> Buffers<'r> {
    /// `binary` is the buffer that a GLB file holds.
    pub(super) fn read(
        root: &'r Root,
        mut binary: Option<Vec<u8>>,
        file: &Path,
        resolver: &dyn Resolver,
    ) -> Outcome<Self> {
        let read = |buffer: &json::Buffer| match &buffer.uri {
            None => binary.take().ok_or_else(|| "a buffer has no data".to_owned()),
            Some(uri) if let Some((_, data)) = uri.split_once(";base64,") => {
                BASE64_STANDARD.decode(data).map_err(|error| error.to_string())
            }
            Some(uri) => {
                let name = percent_encoding::percent_decode_str(uri)
                    .decode_utf8_lossy()
                    .replace('\\', "/");
                resolver
                    .read(&file.with_file_name("").join(&name))
                    .map_err(|error| format!("`{name}`: {error}"))
            }
        };
        Ok(Buffers { root, bytes: root.buffers.iter().map(read).collect::<Outcome<_>>()? })
    }

    /// The elements of an accessor. Components that it lacks are those of `padding`.
    pub(super) fn elements<const N: usize>(
        &self,
        index: Index<json::Accessor>,
        padding: [f64; N],
    ) -> Outcome<Vec<[f64; N]>> {
        let accessor = item(&self.root.accessors, index)?;
        let GenericComponentType(component) = valid(accessor.component_type)?;
        let layout = Layout {
            component,
            width: valid(accessor.type_)?.multiplicity(),
            is_normalized: accessor.normalized,
        };
        if accessor.count.0 > MOST_ELEMENTS {
            return Err(format!("accessor {index} has over {MOST_ELEMENTS} elements"));
        }
        let count = accessor.count.0 as usize;
        let offset = accessor.byte_offset.unwrap_or_default().0;
        let mut elements = match accessor.buffer_view {
            Some(view) => self.view(view, offset, count, layout, padding)?,
            None => vec![
                std::array::from_fn(|lane| if lane < layout.width {
                    0.0
                } else {
                    padding[lane]
                });
                count
            ],
        };
        if let Some(json::accessor::sparse::Sparse { count, indices, values, .. }) =
            &accessor.sparse
        {
            let counting = Layout {
                component: valid(indices.component_type)?.0,
                width: 1,
                is_normalized: false,
            };
            let places = self.view(
                indices.buffer_view,
                indices.byte_offset.0,
                count.0 as usize,
                counting,
                [0.0],
            )?;
            let values =
                self.view(values.buffer_view, values.byte_offset.0, places.len(), layout, padding)?;
            for ([place], value) in places.into_iter().zip(values) {
                *elements
                    .get_mut(place as usize)
                    .ok_or("a sparse index is past its accessor's end")? = value;
            }
        }
        Ok(elements)
    }

    fn view<const N: usize>(
        &self,
        index: Index<json::buffer::View>,
        offset: u64,
        count: usize,
        layout: Layout,
        padding: [f64; N],
    ) -> Outcome<Vec<[f64; N]>> {
        let view = item(&self.root.buffer_views, index)?;
        let size = layout.component.size() * layout.width;
        let stride = view.byte_stride.map_or(size, |stride| stride.0.max(size));
        let read = || {
            let bytes = self
                .bytes
                .get(view.buffer.value())?
                .get(view.byte_offset.unwrap_or_default().0 as usize..)?;
            let mut chunks =
                bytes.get(..view.byte_length.0 as usize)?.get(offset as usize..)?.chunks(stride);
            (0..count)
                .map(|_| Some(layout.decode(chunks.next()?.get(..size)?, padding)))
                .collect::<Option<_>>()
        };
        read().ok_or_else(|| format!("buffer view {index} is too short for its data"))
    }
}

#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    width: usize,
    is_normalized: bool,
}

impl Layout {
    fn decode<const N: usize>(self, bytes: &[u8], mut element: [f64; N]) -> [f64; N] {
        use bytemuck::pod_read_unaligned as read;
        for (lane, bytes) in element.iter_mut().zip(bytes.chunks(self.component.size())) {
            let (number, one) = match self.component {
                ComponentType::I8 => (read::<i8>(bytes).into(), 127.0),
                ComponentType::U8 => (read::<u8>(bytes).into(), 255.0),
                ComponentType::I16 => (read::<i16>(bytes).into(), 32767.0),
                ComponentType::U16 => (read::<u16>(bytes).into(), 65535.0),
                ComponentType::U32 => (read::<u32>(bytes).into(), 1.0),
                ComponentType::F32 => (f64::from(read::<f32>(bytes)), 1.0),
            };
            *lane = if self.is_normalized { (number / one).max(-1.0) } else { number };
        }
        element
    }
}
