//! The searchable list of what can be added, or of what a loose wire fits.

use std::sync::Arc;

use egui::{
    Area, Button, Context, Frame, Id, Key, Modifiers, Order, Pos2, RichText, ScrollArea, TextEdit,
    Ui, vec2,
};
use matgraph::graph::{NodeDef, Parameter, PortDefault};
use matgraph::{Color, Texture, Type};

use crate::action::{Action, Addition, End, NewBlock};
use crate::session::Session;
use crate::sheet::shape::{HEADER, MARGIN, ROW, WIDTH};
use crate::sheet::{Feed, Sheet, Socket};
use crate::theme;
use crate::widgets::named;

const SIZE: egui::Vec2 = vec2(300.0, 290.0);

pub struct Palette {
    /// Where it opened: on the screen, and on the sheet.
    at: [Pos2; 2],
    loose: Option<End>,
    entries: Vec<Entry>,
    search: String,
    cursor: usize,
    /// The reading of the file that its sockets belong to.
    pub reading: u64,
}

struct Entry {
    name: String,
    group: String,
    description: String,
    pick: Pick,
}

enum Pick {
    /// With the socket that takes the loose wire.
    New(NewBlock, usize),
    Inlet(Socket),
    Promotion(Socket),
}

pub enum Outcome {
    Open,
    Closed(Option<Action>),
}

impl Palette {
    pub fn of_nodes(
        session: &Session,
        sheet: &Sheet,
        at: [Pos2; 2],
        loose: Option<End>,
    ) -> Palette {
        let mut entries = Vec::new();
        let entry = |name: &str, description: &str, pick| Entry {
            name: name.into(),
            group: "parameter".into(),
            description: description.into(),
            pick,
        };
        match loose {
            Some(End::Inlet(socket)) => entries.push(entry(
                "parameter",
                "Promotes this input, with its value.",
                Pick::Promotion(socket),
            )),
            Some(End::Outlet(_)) => {}
            None => entries.extend(new_parameters().map(|(name, parameter)| {
                entry(
                    name,
                    "A value that instances can override.",
                    Pick::New(NewBlock::Parameter(parameter.into()), 0),
                )
            })),
        }
        let built_in = NodeDef::builtin_names()
            .filter_map(|name| Some((name.to_owned(), NodeDef::builtin(name)?)));
        for (op, def) in session.own_kinds().cloned().chain(built_in) {
            let Some((declared, socket)) = fit(&def, sheet, loose) else { continue };
            let group = def.group().to_owned();
            let description = def.description().to_owned();
            entries.push(Entry {
                name: op.clone(),
                group,
                description,
                pick: Pick::New(NewBlock::Node(op, def, declared), socket),
            });
        }
        Palette { at, loose, entries, search: String::new(), cursor: 0, reading: session.readings }
    }

    /// The inlets of one block that a wire fits, hidden ones included.
    pub fn of_inlets(
        session: &Session,
        sheet: &Sheet,
        at: [Pos2; 2],
        from: Socket,
        index: usize,
    ) -> Palette {
        let (block, ty) = (&sheet.blocks[index], sheet.type_of(from));
        let fitting = block
            .inlets
            .iter()
            .enumerate()
            .filter(|entry| ty.is_none_or(|ty| block.accepts(entry.0, ty)));
        let entries = fitting.map(|(at, inlet)| Entry {
            name: inlet.name.clone(),
            group: inlet.ty.map_or("", Type::name).into(),
            description: String::new(),
            pick: Pick::Inlet((index, at)),
        });
        Palette {
            at,
            loose: Some(End::Outlet(from)),
            entries: entries.collect(),
            search: String::new(),
            cursor: 0,
            reading: session.readings,
        }
    }

    /// The best matches come first.
    fn matches(&self) -> Vec<&Entry> {
        let search = self.search.trim().to_lowercase();
        let rank = |entry: &Entry| {
            let name = entry.name.to_lowercase();
            let all = format!("{name} {} {}", entry.group, entry.description.to_lowercase());
            let tests = [
                name == search,
                name.starts_with(&search),
                name.contains(&search),
                search.split(' ').all(|word| all.contains(word)),
            ];
            tests.iter().position(|&holds| holds)
        };
        let mut ranked: Vec<_> =
            self.entries.iter().filter_map(|entry| Some((rank(entry)?, entry))).collect();
        ranked.sort_by_key(|entry| entry.0);
        ranked.into_iter().map(|entry| entry.1).collect()
    }

    pub fn show(&mut self, context: &Context) -> Outcome {
        let escape = is_pressed(context, Key::Escape);
        let area = Area::new(Id::new("palette")).order(Order::Foreground).fixed_pos(self.at[0]);
        let shown = area
            .show(context, |ui| Frame::popup(ui.style()).show(ui, |ui| self.contents(ui)).inner);
        let is_left = context.input(|input| input.pointer.any_pressed())
            && !shown.response.contains_pointer();
        if shown.inner.is_some() || escape || is_left {
            Outcome::Closed(shown.inner)
        } else {
            Outcome::Open
        }
    }

    fn contents(&mut self, ui: &mut Ui) -> Option<Action> {
        let [down, up, enter] =
            [Key::ArrowDown, Key::ArrowUp, Key::Enter].map(|key| is_pressed(ui.ctx(), key));
        ui.set_width(SIZE.x);
        let hint = if self.loose.is_some() { "Search what fits" } else { "Search nodes" };
        let line = TextEdit::singleline(&mut self.search).hint_text(hint).desired_width(SIZE.x);
        let line = named(ui.add(line), "Search");
        line.request_focus();
        let moved = (self.cursor + usize::from(down)).saturating_sub(usize::from(up));
        let last = self.matches().len().saturating_sub(1);
        self.cursor = if line.changed() { 0 } else { moved.min(last) };

        let matches = self.matches();
        let height = ui.spacing().interact_size.y;
        let mut described = matches.get(self.cursor);
        let mut picked = described.filter(|_| enter);
        let mut list = ScrollArea::vertical()
            .max_height(SIZE.y)
            .min_scrolled_height(SIZE.y)
            .auto_shrink(false);
        if up || down || line.changed() {
            let top = self.cursor as f32 * (height + ui.spacing().item_spacing.y);
            list = list.vertical_scroll_offset((top - SIZE.y / 2.0).max(0.0));
        }
        list.show_rows(ui, height, matches.len(), |ui, rows| {
            for (row, entry) in rows.clone().zip(&matches[rows]) {
                let button = Button::selectable(row == self.cursor, &entry.name)
                    .right_text(RichText::new(&entry.group).color(theme::FAINT))
                    .min_size(vec2(ui.available_width(), height));
                let response = named(ui.add(button), &format!("Add {}", entry.name));
                described = response.hovered().then_some(entry).or(described);
                picked = response.clicked().then_some(entry).or(picked);
            }
        });
        ui.separator();
        ui.weak(described.map_or("Nothing fits.", |entry| &entry.description));
        picked.map(|entry| self.action(entry))
    }

    fn action(&self, entry: &Entry) -> Action {
        match (&entry.pick, self.loose) {
            (Pick::Promotion(socket), _) => Action::Promote(*socket),
            (Pick::Inlet(to), Some(End::Outlet(from))) => Action::Feed(*to, Feed::Wire(from)),
            (Pick::Inlet(to), _) => Action::Feed(*to, Feed::Default),
            (Pick::New(block, socket), loose) => {
                let outlet = vec2(WIDTH, HEADER + MARGIN + ROW / 2.0);
                let at = self.at[1]
                    - if matches!(loose, Some(End::Inlet(_))) { outlet } else { egui::Vec2::ZERO };
                Action::Add(Addition {
                    block: block.clone(),
                    at,
                    wire: loose.map(|end| (end, *socket)),
                })
            }
        }
    }
}

/// Takes the key, so that no widget sees it.
fn is_pressed(context: &Context, key: Key) -> bool {
    context.input_mut(|input| input.consume_key(Modifiers::NONE, key))
}

fn new_parameters() -> [(&'static str, Parameter); 5] {
    let mut amount = Parameter::new("amount", 0.5);
    amount.range = Some([0.0, 1.0]);
    [
        ("float parameter", amount),
        ("colour parameter", Parameter::new("color", Color::srgb(0.8, 0.8, 0.8))),
        ("vector parameter", Parameter::new("vector", [0.0f32; 3])),
        ("texture parameter", Parameter::new("map", Texture::none())),
        ("switch", Parameter::switch("enabled", true)),
    ]
}

/// The type that a new node should state, and its socket that takes the loose wire, if any does.
fn fit(def: &Arc<NodeDef>, sheet: &Sheet, loose: Option<End>) -> Option<(Option<Type>, usize)> {
    let signatures = def.signatures();
    // The narrowest image is grey, which is seldom meant.
    let is_image = def.group() == "texture" && signatures.len() > 1;
    let color =
        signatures.iter().map(|s| s.outputs()[0]).find(|&ty| is_image && ty == Type::Color3);
    match loose {
        None => Some((color, 0)),
        Some(End::Outlet(from)) => {
            let ty = sheet.type_of(from).unwrap_or(Type::Float);
            let ports = (0..def.ports().len())
                .filter(|&port| !def.ports()[port].is_structural() || ty == Type::String);
            let rank = |port: usize| {
                let takes = |test: &dyn Fn(Type) -> bool| {
                    signatures.iter().any(|s| s.input(port).is_some_and(test))
                };
                let is_place = matches!(signatures[0].default(port), Some(PortDefault::Geometry(input)) if input.ty() == ty);
                let is_first =
                    port == 0 && def.ports()[0].name().starts_with("in") && takes(&|own| own == ty);
                [is_first, is_place, takes(&|own| own == ty), takes(&|own| ty.converts_to(own))]
                    .iter()
                    .position(|&holds| holds)
            };
            ports.filter_map(|port| Some((rank(port)?, port))).min().map(|best| (color, best.1))
        }
        Some(End::Inlet((block, inlet))) => {
            let block = &sheet.blocks[block];
            let outputs = || {
                signatures.iter().flat_map(|s| {
                    s.outputs()
                        .iter()
                        .enumerate()
                        .map(move |(outlet, &ty)| (s.outputs()[0], outlet, ty))
                })
            };
            let exact = outputs().find(|output| Some(output.2) == block.inlets[inlet].ty);
            let (first, outlet, _) =
                exact.or_else(|| outputs().find(|output| block.accepts(inlet, output.2)))?;
            Some(((is_image || first != signatures[0].outputs()[0]).then_some(first), outlet))
        }
    }
}
