//! Checks that the tables of a binary layer are what they claim to be.

use std::ops::RangeInclusive;

use super::cursor::Cursor;
use super::{MAGIC, damaged};
use crate::usd::budget::Budget;
use crate::{Code, Diagnostic};

/// The minor versions of the format that `openusd` reads. USD has written 0.4 or later since 2017.
const VERSIONS: RangeInclusive<u8> = 4..=12;
const MOST_SECTIONS: usize = 63;

pub(super) fn check(bytes: &[u8], budget: &Budget) -> Result<(), Diagnostic> {
    let mut header = Cursor::new(bytes, MAGIC.len() as u64);
    let [major, minor, ..] = header.array::<8>()?;
    if major != 0 || !VERSIONS.contains(&minor) {
        let (first, last) = VERSIONS.into_inner();
        let message = format!("its binary format is {major}.{minor}, not 0.{first} to 0.{last}");
        return Err(Diagnostic::error(Code::Unsupported, message)
            .with_help("save it as text, with `usdcat -o NAME.usda`"));
    }
    let mut contents = Cursor::new(bytes, header.word()?);
    let mut sections = Vec::new();
    for _ in 0..contents.count()?.min(MOST_SECTIONS) {
        let (name, start, _length) = (contents.take(16)?, contents.word()?, contents.word()?);
        sections.push((name, start));
    }
    let section = |wanted: &str| {
        let is_named =
            |name: &[u8]| name.strip_prefix(wanted.as_bytes()).is_some_and(|rest| rest[0] == 0);
        let found = sections.iter().find(|(name, _)| is_named(name));
        let start = found.ok_or_else(|| damaged(&format!("it lacks the table {wanted}")))?.1;
        let mut table = Cursor::new(bytes, start);
        table.count().map(|count| (table, count))
    };

    let (mut table, count) = section("TOKENS")?;
    let length = table.count()?;
    let text = table.block(length, budget)?;
    // The text is split before its count is compared.
    budget.spend(count.max(text.iter().filter(|&&byte| byte == 0).count()))?;
    let token_lengths: Vec<usize> =
        text.split(|&byte| byte == 0).take(count).map(<[u8]>::len).collect();

    let (mut table, count) = section("STRINGS")?;
    budget.spend(count / 4)?;
    table.take(count.saturating_mul(4))?;

    let (mut table, count) = section("FIELDS")?;
    table.integers(count, budget)?;
    if table.block(8 * count, budget)?.len() != 8 * count {
        return Err(damaged("some fields have no value"));
    }

    let (mut table, count) = section("FIELDSETS")?;
    table.integers(count, budget)?;

    let (mut table, count) = section("SPECS")?;
    (0..3).try_for_each(|_| table.integers(count, budget).map(drop))?;

    let (table, count) = section("PATHS")?;
    check_paths(table, count, &token_lengths, budget)
}

/// The paths are a tree in prefix order. Each entry has its slot, its last name, and a jump that says
/// whether a child follows and where its next sibling is.
fn check_paths(
    mut table: Cursor<'_>,
    slot_count: usize,
    token_lengths: &[usize],
    budget: &Budget,
) -> Result<(), Diagnostic> {
    let no_tree = || damaged("its paths do not form a tree");
    budget.spend(slot_count)?;
    let count = table.count()?;
    let slots = table.integers(count, budget)?;
    let names = table.integers(count, budget)?;
    let jumps = table.integers(count, budget)?;
    // The root comes first, and has no sibling.
    if slots.first() != Some(&0) || jumps[0] >= 0 {
        return Err(no_tree());
    }
    let mut is_filled = vec![false; slot_count];
    let mut pending = vec![(0, 0)];
    while let Some((entry, parent_length)) = pending.pop() {
        let slot = slots.get(entry).and_then(|&slot| is_filled.get_mut(slot as usize));
        if slot.is_none_or(|is_filled| std::mem::replace(is_filled, true)) {
            return Err(no_tree());
        }
        let name_length = match entry {
            0 => 0,
            _ => *token_lengths.get(names[entry].unsigned_abs() as usize).ok_or_else(no_tree)?,
        };
        let length = parent_length + 1 + name_length;
        budget.spend(length / 64)?;
        match jumps[entry] {
            ..-1 => {}
            -1 => pending.push((entry + 1, length)),
            0 => pending.push((entry + 1, parent_length)),
            jump => pending.extend([(entry + jump as usize, parent_length), (entry + 1, length)]),
        }
    }
    Ok(())
}
