//! A pipeline budget goes to what is drawn most, and packs and replay lists carry the result.

use matgraph::draw::{DrawList, Placement};
use matgraph::packing::Packer;
use matgraph::{Instance, Library, Lobe, Pack, Pass};
use matgraph_store::{Store, StoreOptions};

use super::promotion::layered;
use crate::support::screen::{lit_pass, on_general_pipeline, show};
use crate::support::{GPU, assert_close, files, seeds, toml};

/// A coat, fuzz, and subsurface scattering.
const KINDS: [usize; 3] = [1, 2, 16];

struct Host {
    library: Library,
    pass: Pass,
    materials: [Instance; 3],
}

impl Host {
    fn new(budget: Option<usize>) -> Host {
        let mut library =
            files().blocking_library(&GPU, |options| options.pipeline_budget = budget);
        let materials = KINDS.map(|bits| library.add(&layered(bits)).unwrap().into());
        Host { pass: library.add_pass(lit_pass()).unwrap(), library, materials }
    }

    /// Which materials have a pipeline to themselves. All must draw as the general pipeline does.
    fn alone(&mut self) -> [bool; 3] {
        for (material, bits) in self.materials.into_iter().zip(KINDS) {
            assert_close(
                &show(&mut self.library, material, self.pass),
                &on_general_pipeline(&layered(bits)),
                2e-3,
            );
        }
        let batches = self.materials.map(|own| self.library.batch(own, self.pass).unwrap());
        batches.map(|batch| batches.iter().filter(|&&other| other == batch).count() == 1)
    }

    fn wait_for_review(&mut self) {
        (0..Store::REVIEW_FRAMES).for_each(|_| self.library.upload().unwrap());
    }
}

#[test]
fn the_budget_follows_instances_and_hints_and_evicts_the_rest() {
    let mut host = Host::new(Some(2));
    for _ in 0..100 {
        host.library.instantiate(host.materials[0]).unwrap();
    }
    assert_eq!(host.alone(), [true, false, false]);
    let explanation = host.library.explain_pipeline(host.materials[1]).unwrap();
    assert!(
        explanation.contains("bring subsurface") && explanation.contains("budget"),
        "{explanation}"
    );

    host.library.set_importance(host.materials[2], 1e5).unwrap();
    host.wait_for_review();
    assert_eq!(host.alone(), [false, false, true]);
    host.library.upload().unwrap();
    assert_eq!(host.library.stats().pipelines, 2);

    let builds = host.library.progress().done;
    host.wait_for_review();
    host.alone();
    assert_eq!(host.library.progress().done, builds);
}

#[test]
fn the_budget_follows_what_lists_draw() {
    let (mut host, mut list) = (Host::new(Some(2)), DrawList::default());
    let objects = host.materials.map(|material| {
        Vec::from_iter(
            (0..200).map(|_| list.insert(material, host.pass, Placement::new(0, 1.0), ())),
        )
    });
    for seen in [2, 0, 1] {
        for (kind, ids) in objects.iter().enumerate() {
            ids[1..].iter().for_each(|&id| list.set_visible(id, kind == seen).unwrap());
        }
        list.update(&mut host.library).unwrap();
        host.wait_for_review();
        assert_eq!(host.alone(), [0, 1, 2].map(|kind| kind == seen));
    }
}

#[test]
fn a_replayed_list_starts_on_the_pipelines_that_the_last_run_ended_on() {
    let mut earlier = Host::new(Some(2));
    earlier.alone();
    earlier.library.set_importance(earlier.materials[2], 1e4).unwrap();
    earlier.wait_for_review();
    assert_eq!(earlier.alone(), [false, false, true]);
    assert_ne!(Host::new(Some(2)).alone(), [false, false, true]);

    let mut later = Host::new(Some(2));
    later.library.replay_pipelines(&earlier.library.used_pipelines()).unwrap();
    later.library.wait();
    assert_eq!(later.library.stats().pipelines, 2);
    assert_eq!(later.alone(), [false, false, true]);
    assert_eq!(later.library.progress().done, 2);
}

#[test]
fn a_pack_keeps_its_plan_in_any_order_of_loading() {
    let named: Vec<_> = (0..32).map(|bits| (format!("m{bits}"), layered(bits))).collect();
    let mut packer = Packer::default();
    packer.pipeline_budget = Some(5);
    let pack = Pack::from_bytes("a.mglib", packer.pack(&named, None).unwrap().0).unwrap();
    let plans = [false, true].map(|is_reversed| {
        let mut store = Store::new(StoreOptions::default());
        assert!(store.use_pack(&pack));
        let mut choices = vec![None; named.len()];
        for step in 0..named.len() {
            let at = if is_reversed { named.len() - 1 - step } else { step };
            let template = store.add(&pack.material(&format!("m{at}#test")).unwrap()).unwrap();
            store.commit().unwrap();
            let key = store.draw_key(store.class(template).unwrap()).unwrap();
            assert!(key.starter.is_none());
            choices[at] = Some(key.shaders[0].clone());
        }
        assert_eq!(store.pipeline_count(), 5);
        choices
    });
    assert_eq!(plans[0], plans[1]);
}

#[test]
fn random_levels_stay_within_their_budgets_and_keep_every_lobe() {
    let patterned = toml(
        "[parameters]\ncoat = 0.0\n[surface]\ncoat_weight = 'coat'\nbase_color = 'vec3(fractal3d(position = position))'",
    );
    for seed in 0..seeds(12) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut options, budget) = (StoreOptions::default(), rng.usize(1..12));
        (options.pipeline_budget, options.grace_frames) = (Some(budget), 3);
        let mut store = Store::new(options);
        let mut live: Vec<Instance> = vec![store.add(&patterned).unwrap().into()];
        for _ in 0..150 {
            let chosen = live[rng.usize(..live.len())];
            match rng.u8(..6) {
                0 if live.len() > 1 => {
                    store.remove(live.swap_remove(rng.usize(..live.len()))).unwrap()
                }
                1 => store.set_importance(chosen, rng.f32() * 100.0).unwrap(),
                2 => store.set_by_name(chosen, "coat", f32::from(rng.bool())).unwrap(),
                3 => live.push(store.instantiate(chosen).unwrap()),
                _ => live.push(store.add(&layered(rng.usize(..32))).unwrap().into()),
            }
            store.commit().unwrap();
            for &instance in &live {
                let key = store.draw_key(store.class(instance).unwrap()).unwrap();
                let is_coated = store.get(instance, "coat").unwrap() != &0.0.into();
                for choice in &key.shaders {
                    assert!(
                        Lobe::ALL.iter().all(|&lobe| choice.has_lobe(lobe) || !key.has_lobe(lobe)),
                        "seed {seed}"
                    );
                    assert!(choice.has_lobe(Lobe::Coat) || !is_coated, "seed {seed}");
                }
            }
            assert!(store.pipeline_count() <= budget.max(2), "seed {seed}");
        }
    }
}
