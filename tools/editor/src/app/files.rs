//! Opens, saves and closes files.

use std::path::{Path, PathBuf};

use egui::{Context, ViewportCommand};

use super::dialogs::{Closing, Dialog, Purpose};
use super::{Editor, Page, Tab};
use crate::file::{Buffer, Format, Obstacle, Rewrite, file_name, normal};
use crate::platform::disk;
use crate::session::Session;
use crate::sheet::spelling;

impl Editor {
    /// Shows a material in a tab. `element` names one of a file that holds several.
    pub fn open(&mut self, path: impl AsRef<Path>, element: Option<&str>) {
        let path = normal(path.as_ref());
        let is_it = |tab: &Tab| {
            tab.session.buffer.path == path
                && element
                    .is_none_or(|element| tab.session.buffer.element.as_deref() == Some(element))
        };
        self.active = self.tabs.iter().position(is_it).unwrap_or_else(|| {
            self.opened += 1;
            self.tabs.push(Tab {
                id: self.opened,
                session: Session::open(&path, element, &self.overlay),
                settings: Default::default(),
                canvas: Default::default(),
                trial: Default::default(),
                page: Page::Graph,
                jump: None,
            });
            self.tabs.len() - 1
        });
        self.follow_files();
    }

    /// The scripts of a tab's material and pass, and any file that it shows as text.
    pub(super) fn scripts_of(&self, tab: usize) -> Vec<PathBuf> {
        let Tab { session, trial, page, .. } = &self.tabs[tab];
        let mut paths = [session.used_files(), trial.scripts()].concat();
        paths.retain(|path| {
            path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wgsl"))
        });
        let is_text = matches!(session.buffer.format, Format::Json | Format::MaterialX);
        paths.extend((is_text && session.buffer.has_failed()).then(|| session.buffer.path.clone()));
        if let Page::Script(path) = page {
            paths.push(path.clone());
        }
        paths.sort();
        paths.dedup();
        paths
    }

    pub(super) fn script(&mut self, path: &Path) -> &mut Buffer {
        let index =
            self.scripts.iter().position(|script| script.path == path).unwrap_or_else(|| {
                self.scripts.push(Buffer::open(path, Format::Text, None, self.overlay.loader()));
                self.scripts.len() - 1
            });
        &mut self.scripts[index]
    }

    /// The buffer that undo and redo act on.
    pub(super) fn current_buffer(&mut self) -> Option<&mut Buffer> {
        match self.tabs.get(self.active)?.page.clone() {
            Page::Script(path) => Some(self.script(&path)),
            _ => Some(&mut self.tabs[self.active].session.buffer),
        }
    }

    /// The buffers that go with a closing: a tab's and its scripts', or all.
    pub(super) fn closing_buffers(&mut self, closing: Closing) -> Vec<&mut Buffer> {
        let Closing::Tab(tab) = closing else { return self.buffers().collect() };
        let paths = self.scripts_of(tab);
        let scripts = self.scripts.iter_mut().filter(|script| paths.contains(&script.path));
        scripts.chain([&mut self.tabs[tab].session.buffer]).collect()
    }

    /// Saves the active material and its scripts. Gives whether all were saved.
    pub(super) fn save(&mut self, rewrite: Rewrite) -> bool {
        let Some(tab) = self.tabs.get(self.active) else { return true };
        let name = file_name(&tab.session.buffer.path);
        let mut buffers = self.closing_buffers(Closing::Tab(self.active));
        let own = buffers.pop().filter(|own| own.is_modified() || !own.has_failed());
        let scripts = buffers
            .into_iter()
            .filter(|script| script.is_modified())
            .try_for_each(|script| script.save(rewrite));
        let saved = own.map_or(Ok(()), |own| own.save(rewrite));
        self.conclude(saved.and(scripts.map_err(Obstacle::of_script)), &name)
    }

    pub(super) fn save_as(&mut self, path: &Path) {
        let is_open =
            |(index, tab): (usize, &Tab)| index != self.active && tab.session.buffer.path == path;
        if self.tabs.iter().enumerate().any(is_open) {
            return self.report(Err(format!(
                "`{}` is open in another tab; close that first",
                file_name(path)
            )));
        }
        let Some(Tab { session, .. }) = self.tabs.get_mut(self.active) else { return };
        let saved = match session.buffer.path == path {
            true => session.buffer.save(Rewrite::Allowed),
            false => check_unused(session, path)
                .and_then(|()| session.buffer.save_as(path, session.text_for(path))),
        };
        self.conclude(saved, &file_name(path));
    }

    fn conclude(&mut self, saved: Result<(), Obstacle>, name: &str) -> bool {
        let is_saved = saved.is_ok();
        match saved {
            Ok(()) => self.tell(format!("Saved {name}.")),
            Err(Obstacle::NeedsName(why)) => self.choose(Purpose::SaveAs, &why),
            Err(Obstacle::Lossy) => self.dialog = Some(Dialog::Lossy),
            Err(Obstacle::Failed(why)) => self.report(Err(why)),
        }
        self.browser.is_stale = true;
        is_saved
    }

    /// Starts a file that is an instance of the active material.
    pub(super) fn new_instance(&mut self, path: &Path) {
        let Some(Tab { session, .. }) = self.tabs.get(self.active) else { return };
        let element = session.buffer.element.as_ref().map(|element| format!("#{element}"));
        let parent = toml_edit::Value::from(
            spelling::reference(&session.buffer.path, path) + &element.unwrap_or_default(),
        );
        self.open(path, None);
        self.tabs[self.active].session.buffer.edit(format!("format = 1\nparent = {parent}\n"));
    }

    /// Asks first, if that would lose work.
    pub(super) fn close(&mut self, closing: Closing, context: &Context) {
        match self.closing_buffers(closing).iter().any(|buffer| buffer.is_modified()) {
            true => self.dialog = Some(Dialog::Unsaved(closing)),
            false => self.close_now(closing, context),
        }
    }

    /// Gives whether all were saved. One that was not becomes the active tab.
    pub(super) fn save_tabs(&mut self, tabs: std::ops::Range<usize>) -> bool {
        let active = self.active;
        for tab in tabs {
            self.active = tab;
            if self.closing_buffers(Closing::Tab(tab)).iter().any(|buffer| buffer.is_modified())
                && !self.save(Rewrite::Forbidden)
            {
                return false;
            }
        }
        self.active = active;
        true
    }

    pub(super) fn save_and_close(&mut self, closing: Closing, context: &Context) {
        let tabs = if let Closing::Tab(tab) = closing { tab..tab + 1 } else { 0..self.tabs.len() };
        if !self.save_tabs(tabs) {
            return;
        }
        let rest = self
            .closing_buffers(closing)
            .into_iter()
            .filter(|buffer| buffer.is_modified())
            .try_for_each(|buffer| buffer.save(Rewrite::Forbidden));
        if self.conclude(rest.map_err(Obstacle::of_script), "all") {
            self.close_now(closing, context);
        }
    }

    pub(super) fn close_now(&mut self, closing: Closing, context: &Context) {
        for buffer in self.closing_buffers(closing) {
            if buffer.is_modified() {
                buffer.revert();
            }
            buffer.discard_recovery();
        }
        match closing {
            Closing::Tab(tab) => {
                self.tabs.remove(tab);
                self.active = self.active.saturating_sub(usize::from(self.active >= tab));
            }
            Closing::Window => {
                self.remember();
                self.may_close = true;
                context.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    pub(super) fn guard_closing(&mut self, context: &Context) {
        if context.input(|input| input.viewport().close_requested()) && !self.may_close {
            self.commit_sketch(context);
            self.close(Closing::Window, context);
            if !self.may_close {
                context.send_viewport_cmd(ViewportCommand::CancelClose);
            }
        }
    }
}

/// Refuses to save a material over a file that it reads, such as its parent.
fn check_unused(session: &Session, path: &Path) -> Result<(), Obstacle> {
    let buffer = &session.buffer;
    disk::check_outputs(buffer.loader(), &[&buffer.path], &session.used_files(), &[path])
        .map_err(Obstacle::Failed)
}

impl Obstacle {
    /// A script cannot take another name, since materials refer to it.
    fn of_script(self) -> Obstacle {
        if let Obstacle::NeedsName(why) = self { Obstacle::Failed(why) } else { self }
    }
}
