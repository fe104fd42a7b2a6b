//! Tells the promoter what the classes need, and how much each is drawn.

use matgraph_codegen::{Need, Precedent, Promoter, WishId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::StoreOptions;
use crate::handles::{ClassKey, InstanceKey};
use crate::rows::Rows;

pub(crate) struct Promoting {
    pub(crate) promoter: Promoter,
    /// The host's hints. An instance without one counts 1.
    pub(crate) importance: FxHashMap<InstanceKey, f32>,
}

impl Promoting {
    pub(crate) fn new(options: &StoreOptions) -> Promoting {
        Promoting {
            promoter: Promoter::new(options.pipeline_budget),
            importance: FxHashMap::default(),
        }
    }

    /// Gives a wish to each class that awaits a draw key and has no wish yet.
    pub(crate) fn grant(&mut self, rows: &mut Rows) {
        self.forget_dropped(rows);
        if !rows.options.promotes() {
            return;
        }
        let mut seen = FxHashSet::default();
        let unmet = |&key: &ClassKey| {
            rows.classes.get(key).filter(|class| class.wish.is_none() && seen.insert(key))?;
            let identity = rows.classes.identity(key);
            let assignment = &rows.variants[identity.variant].assigned()?.assignment;
            Some((
                key,
                Need::new(
                    assignment,
                    identity.state,
                    identity.assumptions,
                    rows.options.shader_budget.is_none(),
                ),
            ))
        };
        let (classes, needs): (Vec<ClassKey>, Vec<Need>) =
            rows.classes.undescribed.iter().filter_map(unmet).unzip();
        let first_new = self.promoter.next_id();
        for (class, wish) in classes.into_iter().zip(self.promoter.join(&needs)) {
            rows.classes[class].wish = Some(wish);
        }
        if self.promoter.next_id() != first_new {
            let changed = self.promoter.fit_budget(|| weights(rows, &self.importance));
            self.promoter.pick_starters(first_new);
            describe_again(rows, changed);
        }
    }

    pub(crate) fn forget_dropped(&mut self, rows: &mut Rows) {
        for wish in rows.classes.left_wishes.drain(..) {
            self.promoter.leave(wish);
        }
    }

    /// Spends the budget on what is drawn most by now.
    pub(crate) fn rebalance(&mut self, rows: &mut Rows) {
        let changed = self.promoter.rebalance(|| weights(rows, &self.importance));
        describe_again(rows, changed);
    }

    /// Follows an earlier plan, as far as the budget allows.
    pub(crate) fn follow(
        &mut self,
        rows: &mut Rows,
        precedents: impl IntoIterator<Item = Precedent>,
    ) {
        self.promoter.follow(precedents);
        let mut changed = self.promoter.apply_precedents();
        changed.extend(self.promoter.fit_budget(|| weights(rows, &self.importance)));
        describe_again(rows, changed);
    }
}

fn describe_again(rows: &mut Rows, changed: Vec<WishId>) {
    if changed.is_empty() {
        return;
    }
    let changed: FxHashSet<WishId> = changed.into_iter().collect();
    let classes = rows
        .classes
        .iter()
        .filter(|(.., class)| class.wish.is_some_and(|wish| changed.contains(&wish)));
    let keys: Vec<ClassKey> = classes.map(|(key, ..)| key).collect();
    rows.classes.undescribed.extend(keys);
}

/// The weight of each wish. A class weighs the count of its objects that are drawn, times the mean
/// importance of its instances.
fn weights(rows: &Rows, importance: &FxHashMap<InstanceKey, f32>) -> FxHashMap<WishId, f32> {
    let mut above_usual: FxHashMap<ClassKey, f32> = FxHashMap::default();
    for (class, hint) in
        importance.iter().filter_map(|(&key, hint)| Some((rows.instances.class(key)?, hint)))
    {
        *above_usual.entry(class).or_default() += hint - 1.0;
    }
    let (sizes, mut weights) = (rows.classes.sizes(), FxHashMap::default());
    for (key, _, class) in rows.classes.iter().filter(|(key, ..)| sizes[key] > 0) {
        let size = sizes[&key] as f32;
        let mean_importance = 1.0 + above_usual.get(&key).map_or(0.0, |sum| sum / size);
        if let Some(wish) = class.wish {
            *weights.entry(wish).or_default() +=
                class.drawn_count.map_or(size, |count| count as f32) * mean_importance;
        }
    }
    weights
}
