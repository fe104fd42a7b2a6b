//! An XML document that can be changed, and that prints all else byte for byte.

use std::fmt;
use std::ops::{Index, Range};

use quick_xml::escape::{escape, unescape};
use quick_xml::events::Event;

/// The first element stands for the document, and the second is its root.
pub struct Tree {
    elements: Vec<Element>,
    line_end: &'static str,
}

pub const ROOT: usize = 1;

#[derive(Default)]
pub struct Element {
    pub parent: usize,
    pub children: Vec<usize>,
    /// Where its opening tag was in the text. A new element has none.
    pub source: Range<usize>,
    /// The spaces and comments before it.
    before: String,
    /// Its opening tag, without the `>` or `/>`.
    opening: String,
    /// All from its last child to its end, unless its tag closes itself.
    closing: Option<String>,
}

impl Element {
    pub fn tag(&self) -> &str {
        self.opening.trim_start_matches('<').split_whitespace().next().unwrap_or_default()
    }

    pub fn name(&self) -> String {
        self.get("name").unwrap_or_default()
    }

    /// MaterialX takes an empty attribute as absent.
    pub fn get(&self, name: &str) -> Option<String> {
        let value = unescape(&self.opening[self.find(name)?.1]).ok()?;
        (!value.is_empty()).then(|| value.into_owned())
    }

    /// The bytes of an attribute with the space before it, and those of its value.
    fn find(&self, name: &str) -> Option<(Range<usize>, Range<usize>)> {
        let mut start = 1 + self.tag().len();
        loop {
            let rest = self.opening.get(start..)?;
            let quote = rest.find(['"', '\''])?;
            let end = quote + 1 + rest[quote + 1..].find(&rest[quote..=quote])?;
            if rest[..quote].trim().trim_end_matches('=').trim_end() == name {
                return Some((start..start + end + 1, start + quote + 1..start + end));
            }
            start += end + 1;
        }
    }
}

impl Index<usize> for Tree {
    type Output = Element;

    fn index(&self, element: usize) -> &Element {
        &self.elements[element]
    }
}

impl Tree {
    pub fn parse(xml: &str) -> Option<Tree> {
        let mut reader = quick_xml::Reader::from_str(xml);
        let mut elements = vec![Element::default()];
        let (mut open, mut done) = (0, 0);
        loop {
            let event = reader.read_event().ok()?;
            let end = reader.buffer_position() as usize;
            match event {
                Event::Start(_) | Event::Empty(_) => {
                    let is_empty = matches!(event, Event::Empty(_));
                    let start = done + xml.get(done..end)?.rfind('<')?;
                    let (before, opening) =
                        (&xml[done..start], &xml[start..end - 1 - usize::from(is_empty)]);
                    let index = elements.len();
                    elements[open].children.push(index);
                    elements.push(Element {
                        parent: open,
                        source: start..end,
                        before: before.into(),
                        opening: opening.into(),
                        ..Element::default()
                    });
                    open = if is_empty { open } else { index };
                }
                Event::End(_) => {
                    elements[open].closing = Some(xml.get(done..end)?.into());
                    open = elements[open].parent;
                }
                Event::Eof => break,
                _ => continue,
            }
            done = end;
        }
        elements[0].closing = Some(xml[done..].into());
        let line_end = if xml.contains("\r\n") { "\r\n" } else { "\n" };
        (elements.len() > ROOT).then_some(Tree { elements, line_end })
    }

    /// The element whose opening tag had this byte.
    pub fn at(&self, byte: usize) -> Option<usize> {
        let read =
            self.elements.partition_point(|own| own.opening.is_empty() || !own.source.is_empty());
        let index = self.elements[..read].partition_point(|own| own.source.end <= byte);
        self.elements.get(index)?.source.contains(&byte).then_some(index)
    }

    pub fn child(&self, parent: usize, name: &str) -> Option<usize> {
        self[parent].children.iter().copied().find(|&child| self[child].name() == name)
    }

    /// Every element that is still in the document.
    pub fn all(&self) -> Vec<usize> {
        let mut found = vec![ROOT];
        for next in 0.. {
            let Some(&element) = found.get(next) else { break };
            found.extend(&self[element].children);
        }
        found
    }

    /// Sets or removes an attribute.
    pub fn set(&mut self, element: usize, name: &str, value: Option<&str>) {
        let element = &mut self.elements[element];
        match (element.find(name), value.map(escape)) {
            (Some((_, old)), Some(new)) => element.opening.replace_range(old, &new),
            (Some((whole, _)), None) => element.opening.replace_range(whole, ""),
            (None, Some(new)) => {
                let end = element.opening.trim_end().len();
                element.opening.insert_str(end, &format!(" {name}=\"{new}\""));
            }
            (None, None) => {}
        }
    }

    /// Adds an element on a line of its own, after the other children.
    pub fn add(&mut self, parent: usize, tag: &str, name: &str, ty: &str) -> usize {
        let indent = |own: &Element| {
            let last_line = own.before.rsplit('\n').next().unwrap_or_default();
            last_line.chars().take_while(|letter| letter.is_whitespace()).collect::<String>()
        };
        let outer = indent(&self[parent]);
        let inner =
            self[parent].children.last().map_or(format!("{outer}  "), |&last| indent(&self[last]));
        let (index, line_end) = (self.elements.len(), self.line_end);
        let owner = &mut self.elements[parent];
        if owner.closing.is_none() {
            owner.opening.truncate(owner.opening.trim_end().len());
            owner.closing = Some(format!("{line_end}{outer}</{}>", owner.tag()));
        }
        owner.children.push(index);
        let (before, opening) = (format!("{line_end}{inner}"), format!("<{tag} "));
        self.elements.push(Element { parent, before, opening, ..Element::default() });
        self.set(index, "name", Some(name));
        self.set(index, "type", Some(ty));
        index
    }

    /// The comments before it stay.
    pub fn remove(&mut self, element: usize) {
        let comments = self[element].before.trim_end().to_owned();
        let parent = self[element].parent;
        let Some(at) = self[parent].children.iter().position(|&own| own == element) else { return };
        self.elements[parent].children.remove(at);
        match self[parent].children.get(at).copied() {
            Some(next) => self.elements[next].before.insert_str(0, &comments),
            None => self.elements[parent].closing.get_or_insert_default().insert_str(0, &comments),
        }
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pending = vec![(0, false)];
        while let Some((index, is_done)) = pending.pop() {
            let Element { before, opening, closing, children, .. } = &self[index];
            if is_done {
                f.write_str(closing.as_deref().unwrap_or_default())?;
                continue;
            }
            if index != 0 {
                write!(f, "{before}{opening}{}>", if closing.is_none() { "/" } else { "" })?;
            }
            pending.push((index, true));
            pending.extend(children.iter().rev().map(|&child| (child, false)));
        }
        Ok(())
    }
}
