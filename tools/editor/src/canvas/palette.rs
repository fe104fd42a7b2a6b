//! The searchable list of what can be added, or of what a loose wire fits.

use egui::{
    Area, Button, Context, Frame, Id, Key, Modifiers, Order, Pos2, RichText, ScrollArea, TextEdit,
    Ui, vec2,
};

use super::offers::{Offer, Pick};
use crate::action::{Action, Addition, End};
use crate::session::Session;
use crate::sheet::Feed;
use crate::sheet::shape::{HEADER, MARGIN, ROW, WIDTH};
use crate::theme;
use crate::vocabulary::CATEGORIES;
use crate::widgets::named;

const SIZE: egui::Vec2 = vec2(300.0, 290.0);

pub struct Palette {
    /// Where it opened: on the screen, and on the sheet.
    at: [Pos2; 2],
    loose: Option<End>,
    entries: Vec<Offer>,
    /// The only one that is listed.
    category: Option<&'static str>,
    search: String,
    cursor: usize,
    /// The reading of the file that its sockets belong to.
    pub reading: u64,
}

pub enum Outcome {
    Open,
    Closed(Option<Action>),
}

impl Palette {
    pub fn new(
        session: &Session,
        mut entries: Vec<Offer>,
        at: [Pos2; 2],
        loose: Option<End>,
    ) -> Palette {
        entries.sort_by_key(|entry| entry.listing.rank);
        Palette {
            at,
            loose,
            entries,
            category: None,
            search: String::new(),
            cursor: 0,
            reading: session.readings,
        }
    }

    /// The best matches come first.
    fn matches(&self) -> Vec<&Offer> {
        let search = self.search.trim().to_lowercase();
        let rank = |entry: &Offer| {
            let listing = &entry.listing;
            let own = [entry.name.to_lowercase(), listing.title.to_lowercase()];
            let words = || own.iter().map(String::as_str).chain(listing.synonyms.iter().copied());
            let all = format!("{} {} {}", own.join(" "), listing.category, entry.description)
                .to_lowercase();
            let tests = [
                words().any(|word| word == search),
                own.iter().any(|word| word.starts_with(&search)),
                words().any(|word| word.starts_with(&search)),
                words().any(|word| word.contains(&search)),
                search.split(' ').all(|word| all.contains(word)),
            ];
            tests.iter().position(|&holds| holds)
        };
        let listed = self
            .entries
            .iter()
            .filter(|entry| self.category.is_none_or(|own| own == entry.listing.category));
        let mut ranked: Vec<_> = listed.filter_map(|entry| Some((rank(entry)?, entry))).collect();
        ranked.sort_by_key(|entry| entry.0);
        ranked.into_iter().map(|entry| entry.1).collect()
    }

    fn show_categories(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(1.0, 1.0);
            for category in CATEGORIES {
                let is_picked = self.category == Some(category);
                if self.entries.iter().any(|entry| entry.listing.category == category)
                    && named(
                        ui.selectable_label(is_picked, category),
                        &format!("Category {category}"),
                    )
                    .clicked()
                {
                    (self.category, self.cursor) = ((!is_picked).then_some(category), 0);
                }
            }
        });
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
        self.show_categories(ui);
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
                let button = Button::selectable(row == self.cursor, &entry.listing.title)
                    .right_text(RichText::new(entry.listing.category).color(theme::FAINT))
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

    fn action(&self, entry: &Offer) -> Action {
        match (&entry.pick, self.loose) {
            (Pick::Find(index), _) => Action::Find(*index),
            (Pick::Promotion(socket), _) => Action::Promote(*socket),
            (Pick::Inlet(to), Some(End::Outlet(from))) => {
                Action::Connect { to: *to, from, pulled: None }
            }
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
