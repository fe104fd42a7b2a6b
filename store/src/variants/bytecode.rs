//! The interpreter's code for each program in use, with a copy in each page that needs it.

use std::sync::Arc;

use matgraph_codegen::{Assignment, Bytecode, Program, Refusal, ShaderOptions};
use rustc_hash::FxHashMap;

use super::PackCaches;
use crate::pool::Pool;
use crate::table::Table;

slotmap::new_key_type! {
    pub(crate) struct BytecodeKey;
}

#[derive(Default)]
pub(crate) struct Bytecodes(Pool<BytecodeKey, Arc<Program>, Loaded>);

struct Loaded {
    bytecode: Bytecode,
    /// Why the interpreter cannot run the program, if this code is only a stand-in.
    refusal: Option<Refusal>,
    /// The copy in each page that has one.
    copies: FxHashMap<usize, Copy>,
}

struct Copy {
    start: u32,
    users: u32,
}

impl Bytecodes {
    /// Counts a user of an assignment's code, which is not yet in the table.
    pub(super) fn acquire(
        &mut self,
        assignment: &Assignment,
        caches: &PackCaches,
        options: &ShaderOptions,
    ) -> BytecodeKey {
        self.0.acquire(assignment.code().clone(), |_, program| {
            let (bytecode, refusal) = match caches.bytecode(program) {
                Some(bytecode) => (bytecode.clone(), None),
                None => assignment.bytecode(options),
            };
            Loaded { bytecode, refusal, copies: FxHashMap::default() }
        })
    }

    pub(super) fn retain(&mut self, key: BytecodeKey) -> BytecodeKey {
        self.0.retain(key)
    }

    /// Counts a user of the copy in a page, and gives where that starts.
    pub(super) fn link(&mut self, key: BytecodeKey, page: usize, table: &mut Table) -> u32 {
        let Loaded { bytecode, copies, .. } = &mut self.0[key];
        let new = || Copy { start: table.insert(page, bytecode.chunks()), users: 0 };
        let copy = copies.entry(page).or_insert_with(new);
        copy.users += 1;
        copy.start
    }

    /// Undoes an [`acquire`](Self::acquire) and a [`link`](Self::link).
    pub(super) fn release(&mut self, key: BytecodeKey, page: usize, table: &mut Table) {
        let chunks = self.chunks(key);
        let copies = &mut self.0[key].copies;
        let copy = copies.get_mut(&page).expect("an assigned variant is linked");
        copy.users -= 1;
        if copy.users == 0 {
            table.space.release(copy.start, chunks);
            copies.remove(&page);
        }
        self.0.release(key);
    }

    /// Forgets the copies in a table that is gone.
    pub(super) fn unlink_all(&mut self) {
        for (_, _, loaded) in self.0.iter_mut() {
            loaded.copies.clear();
        }
    }

    pub(super) fn chunks(&self, key: BytecodeKey) -> u32 {
        self.0[key].bytecode.chunks().len() as u32
    }

    pub(super) fn is_in_page(&self, key: BytecodeKey, page: usize) -> bool {
        self.0[key].copies.contains_key(&page)
    }

    pub(crate) fn refusal(&self, key: BytecodeKey) -> Option<Refusal> {
        self.0[key].refusal
    }
}
