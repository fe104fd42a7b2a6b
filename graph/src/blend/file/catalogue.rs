//! The catalogue of types that each file carries, which Blender calls SDNA.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Cursor;

/// The largest catalogue that is accepted. Blender 5.0's has 135 KiB.
const MOST_BYTES: usize = 4 << 20;
const LONGEST_NAME: usize = 255;

pub(super) struct Catalogue {
    pub(super) layouts: Vec<Layout>,
    /// The position of each layout, by its name.
    pub(super) positions: FxHashMap<SmolStr, usize>,
}

/// A struct. Its fields lie within its size.
pub(super) struct Layout {
    pub(super) name: SmolStr,
    pub(super) size: usize,
    pub(super) fields: FxHashMap<SmolStr, Field>,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub(super) offset: usize,
    /// The field's size, or that of one element if it is an array.
    pub(super) size: usize,
    pub(super) count: usize,
    pub(super) is_pointer: bool,
    /// The field's type, or the type that it points to if it is a pointer.
    pub(super) ty: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Float,
    Signed,
    Unsigned,
    /// A struct, by its position in the catalogue.
    Struct(usize),
    Other,
}

/// A field as C declares it, such as `*next` or `mat[4][4]`.
struct Declarator {
    name: SmolStr,
    count: usize,
    is_pointer: bool,
}

impl Catalogue {
    pub(super) fn parse(bytes: &[u8], pointer_size: usize) -> Option<Catalogue> {
        let mut cursor = Cursor(bytes.strip_prefix(b"SDNA").filter(|_| bytes.len() <= MOST_BYTES)?);
        let section = |cursor: &mut Cursor<'_>, tag: &[u8]| {
            let read = bytes.len() - cursor.0.len();
            cursor.take(read.next_multiple_of(4) - read)?;
            (cursor.take(4)? == tag).then_some(())
        };
        section(&mut cursor, b"NAME")?;
        let declarators: Vec<Declarator> =
            names(&mut cursor)?.into_iter().map(Declarator::parse).collect::<Option<_>>()?;
        section(&mut cursor, b"TYPE")?;
        let type_names = names(&mut cursor)?;
        section(&mut cursor, b"TLEN")?;
        let sizes: Vec<usize> =
            type_names.iter().map(|_| cursor.count(2)).collect::<Option<_>>()?;
        section(&mut cursor, b"STRC")?;

        let mut types: Vec<Type> = type_names.iter().map(|name| scalar(name)).collect();
        let mut structs = Vec::new();
        for index in 0..cursor.count(4)? {
            let (ty, fields) = (cursor.count(2)?, cursor.count(2)?);
            *types.get_mut(ty)? = Type::Struct(index);
            structs.push((ty, cursor.take(fields * 4)?));
        }
        let layout = |(own, listed): (usize, &[u8])| {
            let (mut cursor, mut fields, mut offset) = (Cursor(listed), FxHashMap::default(), 0);
            while let Some((ty, declarator)) = cursor.count(2).zip(cursor.count(2)) {
                let &Declarator { ref name, count, is_pointer } = declarators.get(declarator)?;
                let size = if is_pointer { pointer_size } else { *sizes.get(ty)? };
                let field = Field { offset, size, count, is_pointer, ty: *types.get(ty)? };
                fields.insert(name.clone(), field);
                offset = size.checked_mul(count)?.checked_add(offset)?;
            }
            let size = sizes[own];
            (offset == size).then(|| Layout { name: type_names[own].into(), size, fields })
        };
        let layouts: Vec<Layout> = structs.into_iter().map(layout).collect::<Option<_>>()?;
        let positions = layouts.iter().map(|layout| layout.name.clone()).zip(0..).collect();
        Some(Catalogue { layouts, positions })
    }
}

fn names<'b>(cursor: &mut Cursor<'b>) -> Option<Vec<&'b str>> {
    let count = cursor.count(4)?;
    let name = |_| {
        let length = cursor.0.iter().take(LONGEST_NAME).position(|&byte| byte == 0)?;
        str::from_utf8(&cursor.take(length + 1)?[..length]).ok()
    };
    (0..count).map(name).collect()
}

fn scalar(name: &str) -> Type {
    match name {
        "float" => Type::Float,
        "short" | "int" | "int8_t" | "int16_t" | "int32_t" | "int64_t" => Type::Signed,
        "char" | "uchar" | "ushort" | "uint" | "uint8_t" | "uint16_t" | "uint32_t" => {
            Type::Unsigned
        }
        _ => Type::Other,
    }
}

impl Declarator {
    fn parse(text: &str) -> Option<Declarator> {
        let mut parts = text.split('[');
        let name = parts.next()?.trim_matches(['*', '(', ')']);
        let count = parts.try_fold(1_usize, |count, length| {
            count.checked_mul(length.strip_suffix(']')?.parse().ok()?)
        })?;
        Some(Declarator { name: name.into(), count, is_pointer: text.contains('*') })
    }
}
