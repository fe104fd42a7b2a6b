//! Writes the differences between two states of a sheet into the file's document.
//!
//! A new value or wire replaces the old one where that stands, even inside an expression. A part of
//! an expression that needs more than that gets a name, and moves to `nodes` with its text.

use std::ops::Range;
use std::path::Path;

use matgraph::Type;
use toml_edit::{Item, value};

use super::{Block, Feed, Kind, OUTPUT, Sheet, Site, Socket, declarations, spelling, toml};

struct Writer<'w> {
    old: &'w Sheet,
    new: &'w mut Sheet,
    file: &'w Path,
    /// By block: whether it is written anew, as a table.
    is_rewritten: Vec<bool>,
    /// By block: whether it, or a part of it without a name, has changed.
    is_touched: Vec<bool>,
}

impl Sheet {
    /// Also names the blocks that now need a name, and gives all their new keys.
    pub fn write(&mut self, old: &Sheet, root: &mut Item, file: &Path) {
        let flags = vec![false; self.blocks.len()];
        let mut writer =
            Writer { old, new: self, file, is_rewritten: flags.clone(), is_touched: flags };
        writer.name_the_moved();
        writer.name_the_rewritten();
        writer.mark_the_touched();
        writer.write(root);
        self.assign_keys();
        self.write_layout(root);
    }

    fn write_layout(&self, root: &mut Item) {
        if !self.has_layout {
            return;
        }
        self.write_notes(root);
        let path = self.layout_path();
        let keys: std::collections::HashSet<&str> =
            self.alive().map(|entry| &*entry.1.key).collect();
        let stored = toml::entries(toml::get(root, &path));
        let gone = stored.filter(|entry| entry.1.is_array() && !keys.contains(entry.0));
        for key in gone.map(|entry| entry.0.to_owned()).collect::<Vec<_>>() {
            toml::put(root, &[&path[..], &[key]].concat(), None);
        }
        for (_, block) in self.alive() {
            let Some(position) = block.look.position else { continue };
            let pair = [position.x, position.y].map(|x| x.round() as i64);
            let stored =
                toml::get(root, &path).and_then(|layout| layout.get(&block.key)?.as_array());
            if !stored
                .is_some_and(|stored| stored.iter().map(|x| x.as_integer()).eq(pair.map(Some)))
            {
                let pair = value(toml_edit::Array::from_iter(pair));
                toml::put(
                    root,
                    &[&path[..], std::slice::from_ref(&block.key)].concat(),
                    Some(pair),
                );
            }
        }
    }

    pub(super) fn give_name(&mut self, index: usize) {
        if self.blocks[index].name.is_none() && index != OUTPUT {
            let base = format!("{}_1", crate::vocabulary::short_name(self.blocks[index].title()));
            self.blocks[index].name = Some(self.unused_name(&base));
        }
    }

    /// How an expression reads an outlet.
    fn reference(&self, (block, outlet): Socket, port: Option<Type>) -> String {
        let block = &self.blocks[block];
        // On a port for text, a bare word would be the text itself.
        let name = match (port, &block.kind) {
            (Some(Type::String), Kind::Node { .. }) => spelling::backticked(block.title()),
            _ => spelling::name(block.title()),
        };
        match &block.outlets[..] {
            [_] => name,
            _ if outlet == 0 && block.has_channels() => name,
            outlets => format!("{name}.{}", spelling::name(&outlets[outlet].0)),
        }
    }

    /// An inlet's feed as a value of its own. A wire's source must have a name.
    fn spell(&self, (block, inlet): Socket, file: &Path) -> Option<Item> {
        let wanted = known_type(&self.blocks[block], inlet);
        match &self.blocks[block].inlets[inlet].feed {
            Feed::Default => None,
            Feed::Text(text) => Some(text.into()),
            Feed::Wire(from) => Some(self.reference(*from, wanted).into()),
            Feed::Value(value) => {
                Some(spelling::on_port(value, wanted, file, |name| self.is_taken(name)))
            }
        }
    }

    /// A node as a table. `feed` spells an inlet.
    fn table(&self, index: usize, feed: impl Fn(usize) -> Option<Item>) -> Item {
        let block = &self.blocks[index];
        let (op, declared) = match &block.kind {
            Kind::Node { op, declared, .. } => (op, declared),
            Kind::Broken(text) => {
                return text.parse::<toml_edit::Value>().map_or(text.into(), value);
            }
            _ => return Item::None,
        };
        let mut table = spelling::inline([("op", op.into())]);
        toml::put(&mut table, &["type"], declared.map(|ty| ty.name().into()));
        for (inlet, name) in block.inlets.iter().map(|inlet| &inlet.name).enumerate() {
            let is_reserved = name == "op" || name == "type" && declared.is_some();
            if let Some(item) = feed(inlet) {
                let key = if is_reserved { spelling::backticked(name) } else { name.clone() };
                toml::put(&mut table, &[key], Some(item));
            }
        }
        table
    }
}

/// The type of an inlet, if it does not depend on what is connected.
pub(super) fn known_type(block: &Block, inlet: usize) -> Option<Type> {
    let Kind::Node { def, declared, .. } = &block.kind else { return block.inlets[inlet].ty };
    let signatures =
        def.signatures().iter().filter(|s| declared.is_none_or(|ty| s.outputs()[0] == ty));
    let mut types = signatures.filter_map(|signature| signature.input(inlet));
    types.next().filter(|first| types.all(|ty| ty == *first))
}

fn declared(block: &Block) -> Option<Type> {
    if let Kind::Node { declared, .. } = block.kind { declared } else { None }
}

impl Writer<'_> {
    fn old_inlet(&self, (block, inlet): Socket) -> Option<&super::Inlet> {
        self.old.blocks.get(block)?.inlets.get(inlet)
    }

    fn is_renamed(&self, index: usize) -> bool {
        self.old.blocks.get(index).is_none_or(|old| old.name != self.new.blocks[index].name)
    }

    fn is_retyped(&self, index: usize) -> bool {
        self.old.blocks.get(index).map(declared) != Some(declared(&self.new.blocks[index]))
    }

    fn has_changed(&self, socket: Socket) -> bool {
        let feed = &self.new.blocks[socket.0].inlets[socket.1].feed;
        self.old_inlet(socket).is_none_or(|old| old.feed != *feed)
            || matches!(feed, Feed::Wire(from) if self.is_renamed(from.0))
    }

    /// The block without a name that feeds an inlet.
    fn part(&self, (block, inlet): Socket) -> Option<usize> {
        let Feed::Wire((from, _)) = self.new.blocks[block].inlets[inlet].feed else { return None };
        self.new.blocks[from].name.is_none().then_some(from)
    }

    fn sockets(&self, block: usize) -> impl Iterator<Item = Socket> + use<> {
        (0..self.new.blocks[block].inlets.len()).map(move |inlet| (block, inlet))
    }

    /// A block can do without a name only while its one reader is the one that it had.
    fn name_the_moved(&mut self) {
        let mut readers = vec![Vec::new(); self.new.blocks.len()];
        for (index, block) in self.new.alive() {
            for (inlet, from) in block.wires() {
                readers[from.0].push((index, inlet));
            }
        }
        for (index, readers) in readers.iter().enumerate() {
            if !self.new.blocks[index].is_removed
                && !matches!(readers[..], [only] if !self.has_changed(only))
            {
                self.new.give_name(index);
            }
        }
    }

    fn name_the_rewritten(&mut self) {
        loop {
            // Parts come after their readers, and a part that gets a name changes its reader.
            let mut is_settled = true;
            for index in (0..self.new.blocks.len()).rev() {
                if self.is_rewritten[index] || !self.needs_table(index) {
                    continue;
                }
                (self.is_rewritten[index], is_settled) = (true, false);
                self.new.give_name(index);
                for socket in self.sockets(index) {
                    let inlet = &self.new.blocks[index].inlets[socket.1];
                    let can_stay = matches!(inlet.site, Site::Span(_))
                        && !matches!(inlet.ty, Some(Type::String | Type::Texture));
                    if let Some(part) = self.part(socket).filter(|_| !can_stay) {
                        self.new.give_name(part);
                    }
                }
            }
            if is_settled {
                return;
            }
        }
    }

    fn needs_table(&self, index: usize) -> bool {
        let block = &self.new.blocks[index];
        if block.is_removed || block.def().is_none() || block.origin.table.is_some() {
            return false;
        }
        let fits = |socket: Socket| {
            let (inlet, old) = (&block.inlets[socket.1], self.old_inlet(socket));
            match (&inlet.site, &inlet.feed) {
                (Site::Nowhere, _) | (_, Feed::Default) => false,
                // A number in place of a wire can change how its neighbours read, as in `-x` or `x.r`.
                (Site::Span(_), Feed::Value(value)) => {
                    old.is_some_and(|old| matches!(old.feed, Feed::Value(_)))
                        && spelling::term(value).is_some()
                }
                _ => true,
            }
        };
        let had_name = self.old.blocks.get(index).is_some_and(|old| old.name.is_some());
        self.is_retyped(index)
            || block.name.is_some() && !had_name && block.origin.range.is_none()
            || self.sockets(index).any(|socket| self.has_changed(socket) && !fits(socket))
    }

    fn mark_the_touched(&mut self) {
        for index in (0..self.new.blocks.len()).rev() {
            let is_touched = |socket| {
                self.has_changed(socket)
                    || self.part(socket).is_some_and(|part| self.is_touched[part])
            };
            self.is_touched[index] = self.is_retyped(index) || self.sockets(index).any(is_touched);
        }
    }

    fn write(&self, root: &mut Item) {
        let mut changes = Vec::new();
        for (index, block) in self.new.alive() {
            let had_name = self.old.blocks.get(index).is_some_and(|old| old.name.is_some());
            let has_paths = block.inlets.iter().any(|inlet| matches!(inlet.site, Site::Path(_)));
            if has_paths && !self.is_rewritten[index] {
                for socket in self.sockets(index) {
                    let Site::Path(path) = &block.inlets[socket.1].site else { continue };
                    let path = block
                        .name
                        .as_ref()
                        .map_or(path.clone(), |name| self.new.path(&["nodes", name]));
                    changes.extend(self.change(socket, root).map(|item| (path, item)));
                }
            } else if let (Some(name), Kind::Node { op, .. }) = (&block.name, &block.kind)
                && (self.is_touched[index] || !had_name)
            {
                changes.push((self.new.path(&["nodes", name]), Some(self.entry(index, op, root))));
            }
        }
        for index in 0..self.new.blocks.len() {
            self.write_name(index, root);
        }
        for (path, item) in changes {
            toml::put(root, &path, item);
        }
    }

    /// Removes or renames a named block's entry, and declares a parameter.
    fn write_name(&self, index: usize, root: &mut Item) {
        let (old, new) = (self.old.blocks.get(index), &self.new.blocks[index]);
        let Some(name) = &new.name else { return };
        let mut tables = Vec::new();
        match &new.kind {
            Kind::Parameter(parameter) => {
                tables.push(
                    self.new.path(&[declarations::section(parameter, self.new.scope.as_deref())]),
                );
                if self.new.scope.is_none() {
                    tables.push(vec!["animations".to_owned()]);
                    let clips = toml::entries(toml::get(root, &["clips"]));
                    tables.extend(clips.map(|(clip, _)| vec!["clips".to_owned(), clip.to_owned()]));
                }
            }
            _ if new.is_removed || self.is_renamed(index) => tables.push(self.new.path(&["nodes"])),
            _ => {}
        }
        for (table, was) in tables.iter().filter_map(|table| Some((table, old?.name.as_ref()?))) {
            if new.is_removed {
                toml::put(root, &[&table[..], std::slice::from_ref(was)].concat(), None);
            } else if was != name {
                toml::rename(root, table, was, name);
            }
        }
        if let (Kind::Parameter(parameter), false) = (&new.kind, new.is_removed) {
            let before =
                old.and_then(
                    |old| if let Kind::Parameter(old) = &old.kind { Some(old) } else { None },
                );
            if before != Some(parameter) {
                let path = [&tables[0][..], std::slice::from_ref(name)].concat();
                declarations::declare(
                    root,
                    &path,
                    before.unwrap_or(parameter),
                    parameter,
                    self.file,
                );
            }
        }
    }

    /// A named node, as `nodes` will have it.
    fn entry(&self, index: usize, op: &str, root: &Item) -> Item {
        let block = &self.new.blocks[index];
        match (&block.origin.range, self.is_rewritten[index]) {
            (_, true) => self.new.table(index, |inlet| {
                self.kept_text((index, inlet)).or_else(|| self.new.spell((index, inlet), self.file))
            }),
            (Some(range), false) => self.spliced(index, range.clone()).into(),
            (None, false) => {
                let mut table = self.patched(index, root);
                // A surface names its kind as `model`, or not at all.
                if table.get("op").is_none() {
                    toml::rename(&mut table, &[] as &[&str], "model", "op");
                    toml::put(&mut table, &["op"], Some(op.into()));
                }
                table
            }
        }
    }

    /// The author's text of a feed that has not changed, unless it is a plain literal.
    fn kept_text(&self, socket: Socket) -> Option<Item> {
        let Site::Span(span) = &self.new.blocks[socket.0].inlets[socket.1].site else {
            return None;
        };
        self.part(socket).map(|part| self.spliced(part, span.clone()).into())
    }

    /// The new value of an inlet that has one to itself, or `None` if it stays.
    fn change(&self, socket: Socket, root: &Item) -> Option<Option<Item>> {
        if self.has_changed(socket) {
            return Some(self.new.spell(socket, self.file));
        }
        let part = self.part(socket).filter(|part| self.is_touched[*part])?;
        Some(Some(match &self.new.blocks[part].origin.expression {
            Some(text) => self.spliced(part, 0..text.len()).into(),
            None => self.patched(part, root),
        }))
    }

    /// Recurses once for each level of tables, which the parser limits.
    fn patched(&self, index: usize, root: &Item) -> Item {
        let block = &self.new.blocks[index];
        let written = block.origin.table.as_ref().and_then(|path| toml::get(root, path));
        let mut table = written.cloned().unwrap_or_default();
        if self.is_retyped(index) {
            toml::put(&mut table, &["type"], declared(block).map(|ty| ty.name().into()));
        }
        for socket in self.sockets(index) {
            if let (Site::Key(key), Some(item)) =
                (&block.inlets[socket.1].site, self.change(socket, root))
            {
                toml::put(&mut table, &[key], item);
            }
        }
        table
    }

    /// Some bytes of a block's expression, with the changes of the block and its parts.
    fn spliced(&self, index: usize, range: Range<usize>) -> String {
        let (mut pending, mut splices) = (vec![index], Vec::new());
        while let Some(block) = pending.pop() {
            for socket in self.sockets(block) {
                let inlet = &self.new.blocks[block].inlets[socket.1];
                match (&inlet.site, self.has_changed(socket)) {
                    (Site::Span(span), true) => splices.push((span, &inlet.feed)),
                    _ => pending.extend(self.part(socket)),
                }
            }
        }
        splices.sort_by_key(|splice| std::cmp::Reverse(splice.0.start));
        let whole = self.new.blocks[index].origin.expression.as_deref().unwrap_or_default();
        let mut text = whole[..range.end].to_owned();
        for (span, feed) in splices {
            let term = match feed {
                Feed::Wire(from) => self.new.reference(*from, None),
                Feed::Value(value) => spelling::term(value).unwrap_or_default(),
                Feed::Text(text) => text.clone(),
                Feed::Default => unreachable!("a node that loses a feed is written anew"),
            };
            text.replace_range(span.clone(), &term);
        }
        text.split_off(range.start)
    }
}
