//! Reads the values of a binary layer's fields.

use openusd::sdf::{self, LayerOffset, ListOp, Value};
use openusd::usdc::CrateFile;

use super::cursor::Cursor;
use super::damaged;
use crate::limits::too_long_array;
use crate::usd::budget::Budget;
use crate::{Diagnostic, Limits};

type Outcome<T> = Result<T, Diagnostic>;

// The format's numbers for its types.
const BOOL: u8 = 1;
const FLOAT: u8 = 8;
const DOUBLE: u8 = 9;
const STRING: u8 = 10;
const TOKEN: u8 = 11;
const ASSET: u8 = 12;
const MATRIX2D: u8 = 13;
const VEC2F: u8 = 20;
const VEC3F: u8 = 24;
const VEC4F: u8 = 28;
const VEC4I: u8 = 30;
const STRING_LIST: u8 = 33;
const PATH_LIST: u8 = 34;
const REFERENCE_LIST: u8 = 35;
const TOKENS: u8 = 41;
const SPECIFIER: u8 = 42;
const SELECTIONS: u8 = 45;
const TIME_SAMPLES: u8 = 46;
const PAYLOAD: u8 = 47;
const DOUBLES: u8 = 48;
const LAYER_OFFSETS: u8 = 49;
const STRINGS: u8 = 50;
const BLOCK: u8 = 51;
const PAYLOAD_LIST: u8 = 55;

/// The eight bytes that stand for a value: flags, a type, and the value itself or its place.
#[derive(Clone, Copy)]
struct Handle(u64);

impl Handle {
    fn is_array(self) -> bool {
        self.0 >> 63 == 1
    }

    fn is_inline(self) -> bool {
        self.0 >> 62 & 1 == 1
    }

    fn is_compressed(self) -> bool {
        self.0 >> 61 & 1 == 1
    }

    fn ty(self) -> u8 {
        (self.0 >> 48) as u8
    }

    fn payload(self) -> u64 {
        self.0 & ((1 << 48) - 1)
    }
}

pub(super) struct Fields<'b> {
    /// The opened file. Its fields, field sets and specs have been checked to refer to entries that
    /// exist.
    pub(super) file: CrateFile<std::io::Cursor<&'b [u8]>>,
    pub(super) bytes: &'b [u8],
    pub(super) limits: &'b Limits,
    pub(super) budget: &'b Budget,
}

impl<'b> Fields<'b> {
    /// The wanted fields of the set that starts at `start`.
    pub(super) fn of_spec(
        &mut self,
        start: usize,
        wanted: &[&str],
    ) -> Outcome<Vec<(String, Value)>> {
        let mut found = Vec::new();
        for at in start.. {
            let Some(&Some(index)) = self.file.fieldsets.get(at) else { break };
            self.budget.spend(1)?;
            let field = self.file.fields[index];
            let name = &self.file.tokens[field.token_index];
            if wanted.contains(&name.as_str()) {
                let (name, handle) = (name.clone(), Handle(field.value_rep.0));
                let value = match handle.ty() {
                    TIME_SAMPLES => self.samples(handle)?,
                    _ => self.value(handle)?,
                };
                found.push((name, value));
            }
        }
        Ok(found)
    }

    fn value(&mut self, handle: Handle) -> Outcome<Value> {
        if handle.is_array() {
            return self.array(handle);
        }
        let index = handle.payload() as u32 as usize;
        let data = &mut Cursor::new(self.bytes, handle.payload());
        Ok(match handle.ty() {
            BOOL..=DOUBLE | MATRIX2D..=VEC4I | SPECIFIER | BLOCK => self.decoded(handle)?,
            STRING => Value::String(self.string_at(index)?),
            TOKEN | ASSET => Value::String(self.token_at(index)?),
            TOKENS => Value::token_vec(self.items(data, |own, data| own.token_at(data.index()?))?),
            STRINGS => Value::StringVec(self.items(data, Self::string)?),
            LAYER_OFFSETS => Value::LayerOffsetVec(self.items(data, |_, data| offset(data))?),
            STRING_LIST => Value::StringListOp(self.list(data, Self::string)?),
            PATH_LIST => Value::PathListOp(self.list(data, Self::path)?),
            REFERENCE_LIST => Value::ReferenceListOp(self.list(data, Self::reference)?),
            PAYLOAD_LIST => Value::PayloadListOp(self.list(data, Self::payload)?),
            PAYLOAD => {
                let only = Some(self.payload(data)?).filter(|own| !own.asset_path.is_empty());
                Value::PayloadListOp(ListOp::explicit(only))
            }
            SELECTIONS => {
                let pairs =
                    self.items(data, |own, data| Ok((own.string(data)?, own.string(data)?)))?;
                Value::VariantSelectionMap(pairs.into_iter().collect())
            }
            _ => Value::None,
        })
    }

    /// Lets `openusd` decode a value.
    fn decoded(&mut self, handle: Handle) -> Outcome<Value> {
        // `openusd` keeps the type of its handles private, so an existing one is copied and
        // changed.
        let mut own = self.file.fields[0].value_rep;
        own.0 = handle.0;
        self.file.value(own).map_err(|error| damaged(&error.root_cause().to_string()))
    }

    fn array(&mut self, handle: Handle) -> Outcome<Value> {
        let is_sound = match handle.ty() {
            FLOAT => !handle.is_inline(),
            VEC2F | VEC3F | VEC4F => !handle.is_inline() && !handle.is_compressed(),
            _ => false,
        };
        if !is_sound || handle.payload() == 0 {
            return Ok(Value::None);
        }
        let (mut data, version) =
            (Cursor::new(self.bytes, handle.payload()), self.file.version().minor);
        if version < 5 {
            data.index()?;
        }
        let count = if version < 7 { data.index()? } else { data.count()? };
        if count > self.limits.array_length {
            return Err(too_long_array("this value", self.limits.array_length));
        }
        self.budget.spend(count)?;
        if handle.is_compressed() {
            // Floats are packed as whole numbers, or as indices into a table.
            let table_length = if data.array()? == *b"t" { Some(data.index()?) } else { None };
            self.budget.spend(table_length.unwrap_or(0))?;
            data.take(table_length.unwrap_or(0).saturating_mul(4))?;
            let numbers = data.integers(count, self.budget)?;
            if table_length.is_some_and(|length| numbers.iter().any(|&at| at as usize >= length)) {
                return Err(no_entry());
            }
        }
        self.decoded(handle)
    }

    fn samples(&mut self, handle: Handle) -> Outcome<Value> {
        let data = &mut Cursor::new(self.bytes, handle.payload());
        data.jump()?;
        let times = Handle(data.word()?);
        data.jump()?;
        let values = self.items(data, |_, data| data.word().map(Handle))?;
        let is_list = times.ty() == DOUBLES;
        let times =
            self.items(&mut Cursor::new(self.bytes, times.payload()), |_, data| data.double());
        let times = times?;
        if !is_list || times.len() != values.len() {
            return Err(damaged("its time samples do not match their times"));
        }
        let samples = times.into_iter().zip(values).map(|(time, own)| Ok((time, self.value(own)?)));
        samples.collect::<Outcome<_>>().map(Value::TimeSamples)
    }

    fn items<T>(
        &self,
        data: &mut Cursor<'b>,
        item: impl Fn(&Self, &mut Cursor<'b>) -> Outcome<T>,
    ) -> Outcome<Vec<T>> {
        (0..data.count()?).map(|_| self.budget.spend(1).and_then(|()| item(self, data))).collect()
    }

    fn list<T: Default + Clone + PartialEq>(
        &self,
        data: &mut Cursor<'b>,
        item: fn(&Self, &mut Cursor<'b>) -> Outcome<T>,
    ) -> Outcome<ListOp<T>> {
        let [flags] = data.array()?;
        let mut part =
            |bit: u8| if flags >> bit & 1 == 1 { self.items(data, item) } else { Ok(Vec::new()) };
        // The fields are in the order of the file.
        Ok(ListOp {
            explicit: flags & 1 == 1,
            explicit_items: part(1)?,
            added_items: part(2)?,
            prepended_items: part(5)?,
            appended_items: part(6)?,
            deleted_items: part(3)?,
            ordered_items: part(4)?,
        })
    }

    fn reference(&self, data: &mut Cursor<'b>) -> Outcome<sdf::Reference> {
        let (asset_path, prim_path, layer_offset) =
            (self.string(data)?, self.path(data)?, offset(data)?);
        // Each entry of its custom data has a key, and a jump over its value to its handle.
        self.items(data, |_, data| {
            data.index().and_then(|_| data.jump()).and_then(|()| data.word())
        })?;
        Ok(sdf::Reference { asset_path, prim_path, layer_offset, ..sdf::Reference::default() })
    }

    fn payload(&self, data: &mut Cursor<'b>) -> Outcome<sdf::Payload> {
        let (asset_path, prim_path) = (self.string(data)?, self.path(data)?);
        let layer_offset = if self.file.version().minor >= 8 { Some(offset(data)?) } else { None };
        Ok(sdf::Payload { asset_path, prim_path, layer_offset })
    }

    fn path(&self, data: &mut Cursor<'b>) -> Outcome<sdf::Path> {
        let path = self.file.paths.get(data.index()?).ok_or_else(no_entry)?;
        self.budget.spend_bytes(path.as_str().len()).map(|()| path.clone())
    }

    fn string(&self, data: &mut Cursor<'b>) -> Outcome<String> {
        self.string_at(data.index()?)
    }

    fn string_at(&self, index: usize) -> Outcome<String> {
        self.token_at(*self.file.strings.get(index).ok_or_else(no_entry)?)
    }

    fn token_at(&self, index: usize) -> Outcome<String> {
        let token = self.file.tokens.get(index).ok_or_else(no_entry)?;
        self.budget.spend_bytes(token.len()).map(|()| token.clone())
    }
}

fn offset(data: &mut Cursor<'_>) -> Outcome<LayerOffset> {
    Ok(LayerOffset::new(data.double()?, data.double()?))
}

fn no_entry() -> Diagnostic {
    damaged("a value refers to an entry that its table lacks")
}
