//! One struct in a file, read by the names of its fields.
//!
//! A field that this version of Blender lacks, or has with another type, gives `None`.

use std::sync::Arc;

use smol_str::SmolStr;

use super::catalogue::{Field, Layout, Type};
use super::{Cursor, File, damaged};
use crate::Diagnostic;

/// The longest text that is read. None of Blender's paths is longer.
const LONGEST_TEXT: usize = 1024;

/// One struct in a file. Its bytes are known to lie within its block.
#[derive(Clone)]
pub struct Record {
    file: Arc<File>,
    block: usize,
    layout: usize,
    start: usize,
}

/// Tells a record from those of other blocks, in every file that is open.
pub type Identity = (*const File, usize);

impl Record {
    /// The struct at the start of a block.
    pub(super) fn new(file: &Arc<File>, block: usize, layout: usize) -> Option<Record> {
        let bytes = &file.blocks[block].bytes;
        let fits = file.catalogue.layouts.get(layout)?.size <= bytes.len();
        fits.then(|| Record { file: file.clone(), block, layout, start: bytes.start })
    }

    pub fn file(&self) -> &Arc<File> {
        &self.file
    }

    pub fn identity(&self) -> Identity {
        (Arc::as_ptr(&self.file), self.block)
    }

    /// The name of its struct.
    pub fn kind(&self) -> &str {
        &self.layout().name
    }

    /// The name of a material, an image or another owner, without the two letters of its kind.
    pub fn id_name(&self) -> SmolStr {
        let name = self.member("id").as_ref().unwrap_or(self).text("name");
        name.get(2..).unwrap_or_default().into()
    }

    fn layout(&self) -> &Layout {
        &self.file.catalogue.layouts[self.layout]
    }

    fn field(&self, name: &str) -> Option<(Field, &[u8])> {
        let field = *self.layout().fields.get(name)?;
        Some((field, &self.file.bytes[self.start + field.offset..][..field.size * field.count]))
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        let (field, bytes) = self.field(name).filter(|(field, _)| !field.is_pointer)?;
        let bits = Cursor(bytes).unsigned(field.size)? as i64;
        let unused = 64 - 8 * field.size as u32;
        match field.ty {
            Type::Signed => Some(bits.checked_shl(unused)? >> unused),
            Type::Unsigned => Some(bits),
            Type::Float | Type::Struct(_) | Type::Other => None,
        }
    }

    /// Whether a field has any of these bits.
    pub fn has_flag(&self, name: &str, bits: i64) -> bool {
        self.integer(name).is_some_and(|flags| flags & bits != 0)
    }

    pub fn float(&self, name: &str) -> Option<f32> {
        self.floats(name).map(|[x]| x)
    }

    /// The first floats of an array, padded with zeros. Each is made finite, as a graph's must be.
    pub fn floats<const N: usize>(&self, name: &str) -> Option<[f32; N]> {
        let (field, bytes) = self.field(name)?;
        let mut floats = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        let finite = |x: f32| if x.is_nan() { 0.0 } else { x.clamp(f32::MIN, f32::MAX) };
        (field.ty == Type::Float && !field.is_pointer)
            .then(|| std::array::from_fn(|_| floats.next().map_or(0.0, finite)))
    }

    /// An array of characters, or those that a pointer leads to. It is empty if there are none.
    pub fn text(&self, name: &str) -> SmolStr {
        let bytes = match self.field(name) {
            Some((field, bytes)) if !field.is_pointer => bytes,
            _ => self.bytes(name).unwrap_or_default(),
        };
        let bytes = &bytes[..bytes.len().min(LONGEST_TEXT)];
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
    }

    /// A struct within this one.
    pub fn member(&self, name: &str) -> Option<Record> {
        self.members(name).next()
    }

    /// An array of structs within this one.
    pub fn members(&self, name: &str) -> impl Iterator<Item = Record> + use<'_> {
        let field = self.field(name).map(|(field, _)| field).filter(|field| !field.is_pointer);
        let elements =
            field.into_iter().flat_map(|field| (0..field.count).map(move |at| (field, at)));
        elements.map_while(|(field, at)| {
            let Type::Struct(layout) = field.ty else { return None };
            let start = self.start + field.offset + at * field.size;
            (field.size > 0).then(|| Record { layout, start, ..self.clone() })
        })
    }

    fn address(&self, name: &str) -> Option<u64> {
        let (field, bytes) = self.field(name).filter(|(field, _)| field.is_pointer)?;
        Cursor(bytes).unsigned(field.size).filter(|&address| address != 0)
    }

    fn resolve(&self, address: u64) -> Option<usize> {
        self.file.resolve(self.file.blocks[self.block].owner, address)
    }

    fn record_at(&self, address: u64) -> Option<Record> {
        let block = self.resolve(address)?;
        Record::new(&self.file, block, self.file.blocks[block].layout)
    }

    /// Whether a pointer is not null, though it may lead nowhere.
    pub fn points(&self, name: &str) -> bool {
        self.address(name).is_some()
    }

    /// The struct that a pointer leads to.
    pub fn pointee(&self, name: &str) -> Option<Record> {
        self.record_at(self.address(name)?)
    }

    /// As `pointee`, for a block that old files write without its type.
    pub fn pointee_as(&self, name: &str, kind: &str) -> Option<Record> {
        let layout = *self.file.catalogue.positions.get(kind)?;
        Record::new(&self.file, self.resolve(self.address(name)?)?, layout)
    }

    /// The bytes of the block that a pointer leads to, among those of this record's owner.
    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        let block = &self.file.blocks[self.resolve(self.address(name)?)?];
        let is_own = block.owner == self.file.blocks[self.block].owner;
        is_own.then(|| &self.file.bytes[block.bytes.clone()])
    }

    /// The array of structs that a pointer leads to.
    pub fn array(&self, name: &str) -> impl Iterator<Item = Record> + use<> {
        std::iter::successors(self.pointee(name), |last| {
            let (size, end) = (last.layout().size, last.file.blocks[last.block].bytes.end);
            let start = last.start + size;
            (size > 0 && start + size <= end).then(|| Record { start, ..last.clone() })
        })
    }

    /// The structs of the array of pointers that a pointer leads to. `None` stands for a null one.
    pub fn pointees(&self, name: &str) -> impl Iterator<Item = Option<Record>> + use<'_> {
        let size = self.file.pointer_size;
        let addresses = self.bytes(name).unwrap_or_default().chunks_exact(size);
        addresses.map(move |address| self.record_at(Cursor(address).unsigned(size)?))
    }

    /// The items of a linked list. Each must point back to the one before, so that none comes twice.
    pub fn list(&self, name: &str) -> Result<Vec<Record>, Diagnostic> {
        let mut items = Vec::new();
        let (mut previous, mut next) =
            (None, self.member(name).and_then(|list| list.address("first")));
        while let Some(address) = next {
            let item = self.record_at(address).filter(|item| item.address("prev") == previous);
            let item = item.ok_or_else(|| {
                let cause = format!("the list `{name}` at byte {} is broken", self.start);
                damaged(cause).in_file(&self.file.path)
            })?;
            (previous, next) = (next, item.address("next"));
            items.push(item);
        }
        Ok(items)
    }
}
