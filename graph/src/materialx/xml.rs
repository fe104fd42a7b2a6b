//! The elements of a document and of those that it includes, in one arena.

use std::ops::{Index, IndexMut, Range};

use quick_xml::events::{BytesStart, Event};
use smol_str::SmolStr;

use crate::limits::nesting_error;
use crate::{Code, Diagnostic, Place, Source, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ElementId(u32);

#[derive(Clone)]
pub(crate) struct Element {
    pub(crate) tag: SmolStr,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) children: Vec<ElementId>,
    /// The element's parent, or `None` for the root of a file.
    pub(crate) parent: Option<ElementId>,
    /// The name in the opening tag.
    pub(crate) place: Place,
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: SmolStr,
    pub(crate) value: SmolStr,
    range: Option<Range<u32>>,
}

#[derive(Default)]
pub(crate) struct Elements(Vec<Element>);

impl Element {
    pub(crate) fn new(tag: &str, parent: Option<ElementId>, place: Place) -> Element {
        Element { tag: tag.into(), attributes: Vec::new(), children: Vec::new(), parent, place }
    }

    /// An attribute's value, even if it is empty.
    pub(crate) fn raw(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|a| a.name == name).map(|attribute| attribute.value.as_str())
    }

    /// An attribute's value. MaterialX takes an empty one as absent.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    pub(crate) fn name(&self) -> &str {
        self.raw("name").unwrap_or_default()
    }

    /// The place of an attribute's value, or else of the element.
    pub(crate) fn place_of(&self, name: &str) -> Place {
        match self.attributes.iter().find(|a| a.name == name).and_then(|a| a.range.as_ref()) {
            Some(range) => self.place.source().place(range.start as usize..range.end as usize),
            None => self.place.clone(),
        }
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        match self.attributes.iter_mut().find(|attribute| attribute.name == name) {
            Some(attribute) => attribute.value = value.into(),
            None => self.attributes.push(Attribute {
                name: name.into(),
                value: value.into(),
                range: None,
            }),
        }
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.attributes.retain(|attribute| attribute.name != name);
    }

    /// Gives an attribute another name, unless that is taken.
    pub(crate) fn rename(&mut self, old: &str, new: &str) {
        if self.raw(new).is_none() {
            for a in self.attributes.iter_mut().filter(|a| a.name == old) {
                a.name = new.into();
            }
        }
    }
}

impl Elements {
    pub(crate) fn push(&mut self, element: Element) -> ElementId {
        let id = ElementId(self.0.len() as u32);
        if let Some(parent) = element.parent {
            self[parent].children.push(id);
        }
        self.0.push(element);
        id
    }

    /// Adds an element. Messages about it point at the place of `like`.
    pub(crate) fn add(
        &mut self,
        parent: ElementId,
        like: ElementId,
        tag: &str,
        attributes: &[(&str, &str)],
    ) -> ElementId {
        let mut element = Element::new(tag, Some(parent), self[like].place.clone());
        for (name, value) in attributes.iter() {
            element.set(name, value);
        }
        self.push(element)
    }

    /// Adds a copy of an element, without its children, under another name.
    pub(crate) fn copy(&mut self, original: ElementId, parent: ElementId, name: &str) -> ElementId {
        let mut copy = Element { parent: Some(parent), ..self[original].clone() };
        copy.children.clear();
        copy.set("name", name);
        self.push(copy)
    }

    /// Adds a copy of an element of another arena, without its children.
    pub(crate) fn import_alone(
        &mut self,
        element: &Element,
        parent: Option<ElementId>,
    ) -> ElementId {
        self.push(Element {
            tag: element.tag.clone(),
            attributes: element.attributes.clone(),
            children: Vec::new(),
            parent,
            place: element.place.clone(),
        })
    }

    /// Adds a copy of an element of another arena, with all that it holds.
    pub(crate) fn import(
        &mut self,
        from: &Elements,
        id: ElementId,
        parent: ElementId,
    ) -> ElementId {
        let top = self.import_alone(&from[id], Some(parent));
        let mut pending = vec![(id, top)];
        while let Some((original, copy)) = pending.pop() {
            for &child in &from[original].children {
                pending.push((child, self.import_alone(&from[child], Some(copy))));
            }
        }
        top
    }

    /// The elements from the one at `index` on.
    pub(crate) fn since(&self, index: usize) -> impl DoubleEndedIterator<Item = ElementId> + use<> {
        (index as u32..self.0.len() as u32).map(ElementId)
    }

    pub(crate) fn input(&self, node: ElementId, name: &str) -> Option<ElementId> {
        self.tagged(node, "input").find(|&input| self[input].name() == name)
    }

    /// The value of a node's input, if it is not connected.
    pub(crate) fn value_of(&self, node: ElementId, name: &str) -> Option<&str> {
        let input = &self[self.input(node, name)?];
        input.get("value").filter(|_| !super::connections::is_connected(input))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The children of `parent` that have this tag.
    pub(crate) fn tagged(&self, parent: ElementId, tag: &str) -> impl Iterator<Item = ElementId> {
        self[parent].children.iter().copied().filter(move |&child| self[child].tag == tag)
    }

    /// An element, then the elements around it.
    pub(crate) fn ancestry(&self, id: ElementId) -> impl Iterator<Item = ElementId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The nearest element, from `id` outwards, that has the attribute.
    pub(crate) fn inherited(&self, id: ElementId, name: &str) -> Option<(&Element, &str)> {
        self.ancestry(id).find_map(|id| Some((&self[id], self[id].raw(name)?)))
    }

    /// Adds the elements of one file, and returns its root.
    pub(crate) fn parse(
        &mut self,
        source: &Source,
        nesting: usize,
    ) -> Result<ElementId, Diagnostic> {
        let mut reader = quick_xml::Reader::from_str(source.text());
        let (mut root, mut open) = (None, Vec::new());
        loop {
            let event = reader.read_event().map_err(|error| {
                let at = reader.error_position() as usize;
                syntax_error(&error).at(source.place(at..at + 1))
            })?;
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    let id = self.push(element(tag, open.last().copied(), source)?);
                    if open.len() == nesting {
                        return Err(nesting_error("elements", nesting).at(self[id].place.clone()));
                    }
                    if open.is_empty()
                        && (root.replace(id).is_some() || self[id].tag != "materialx")
                    {
                        let fault =
                            syntax_error(&"the file must hold just one `materialx` element");
                        return Err(fault.at(self[id].place.clone()));
                    }
                    if matches!(event, Event::Start(_)) {
                        open.push(id);
                    }
                }
                Event::End(_) => drop(open.pop()),
                Event::Eof => break,
                _ => {}
            }
        }
        if let Some(&id) = open.last() {
            return Err(syntax_error(&"this element is never closed").at(self[id].place.clone()));
        }
        root.ok_or_else(|| syntax_error(&"there is no `materialx` element").at(source.place(0..0)))
    }
}

fn syntax_error(cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("this is not a valid MaterialX document: {cause}"))
}

fn element(
    tag: &BytesStart<'_>,
    parent: Option<ElementId>,
    source: &Source,
) -> Result<Element, Diagnostic> {
    let text = source.text();
    // The reader hands out slices of the text itself.
    let range = |slice: &[u8]| {
        let start = slice.as_ptr() as usize - text.as_ptr() as usize;
        start..start + slice.len()
    };
    let name = range(tag.name().as_ref().as_ref());
    let place = source.place(name.clone());
    let mut attributes = Vec::with_capacity(4);
    for attribute in tag.attributes() {
        if attributes.len() == limits::ATTRIBUTES {
            let message = format!("this element has over {} attributes", limits::ATTRIBUTES);
            return Err(Diagnostic::error(Code::Limit, message).with_help("remove some").at(place));
        }
        let attribute = attribute.map_err(|error| syntax_error(&error).at(place.clone()))?;
        let at = range(attribute.value.as_ref().as_ref());
        // As in MaterialX, an `&` that starts no entity stands for itself.
        let value =
            quick_xml::escape::unescape(&text[at.clone()]).unwrap_or(text[at.clone()].into());
        attributes.push(Attribute {
            name: text[range(attribute.key.as_ref().as_ref())].into(),
            value: value.into(),
            range: Some(at.start as u32..at.end as u32),
        });
    }
    Ok(Element { tag: text[name].into(), attributes, children: Vec::new(), parent, place })
}

impl ElementId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<ElementId> for Elements {
    type Output = Element;

    fn index(&self, id: ElementId) -> &Element {
        &self.0[id.index()]
    }
}

impl IndexMut<ElementId> for Elements {
    fn index_mut(&mut self, id: ElementId) -> &mut Element {
        &mut self.0[id.index()]
    }
}
