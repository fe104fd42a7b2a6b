//! The stages of the compiler, and the calls of a frame.

#![allow(missing_docs)]

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use matgraph::compiler::{Planner, Shader, compile};
use matgraph::draw::{DrawList, Placement};
use matgraph::{Color, Library, Loader, Options, PassDescriptor};
use matgraph_bench::{fill, inputs};

fn compiler(criterion: &mut Criterion) {
    let loader = Loader::default();
    let text = include_str!("../../../examples/materials/sea_glass.mtlx");
    let load = || loader.load_bytes("glass.mtlx", text).into_material().unwrap();
    let material = load();
    let pass = matgraph_render::forward_source();
    let options = matgraph_render::shader_options(Default::default());
    let compiled = compile(&material).unwrap();
    let shader = Shader::from(compiled.program().clone());
    criterion.bench_function("load", |bencher| bencher.iter(load));
    criterion.bench_function("check", |bencher| bencher.iter(|| material.graph().check().unwrap()));
    criterion.bench_function("compile", |bencher| bencher.iter(|| compile(&material).unwrap()));
    criterion.bench_function("merge", |bencher| {
        bencher.iter(|| Planner::new(&options, None).assign(&[&compiled]))
    });
    criterion.bench_function("print", |bencher| {
        bencher.iter(|| shader.wgsl(Some(&pass), &options).unwrap())
    });
    criterion.bench_function("validate", |bencher| {
        bencher.iter(|| shader.validate(Some(&pass), &options).unwrap())
    });
}

fn runtime(criterion: &mut Criterion) {
    let gpu = fill::open_gpu().unwrap();
    let fresh = || {
        let mut library = Library::new(&gpu.device, &gpu.queue, Options::default());
        (library.add(&inputs::tinted(0).unwrap()).unwrap(), library)
    };
    let thousand = |(template, library): &mut (matgraph::Template, Library)| {
        (0..1000).map(|_| library.instantiate(*template).unwrap()).collect::<Vec<_>>()
    };
    criterion.bench_function("instantiate 1000", |bencher| {
        bencher.iter_batched_ref(fresh, thousand, BatchSize::LargeInput)
    });

    let mut both = fresh();
    let (instances, (template, mut library)) = (thousand(&mut both), both);
    let layout = gpu.layout(&[matgraph_render::Gpu::UNIFORM]);
    let pass = PassDescriptor::new("fill", fill::script("material.wgsl").unwrap())
        .bind_group(0, &layout)
        .color_target(fill::FORMAT);
    let pass = library.add_pass(pass).unwrap();
    let color = library.param(template, "color").unwrap();
    let mut list = DrawList::default();
    fill::ready_batch(&mut library, template, pass).unwrap();
    criterion.bench_function("set", |bencher| {
        bencher.iter(|| library.set(instances[0], color, Color::linear(0.1, 0.2, 0.3)).unwrap())
    });
    criterion.bench_function("batch", |bencher| {
        bencher.iter(|| library.batch(instances[0], pass).unwrap())
    });
    criterion.bench_function("list 1000", |bencher| {
        bencher.iter(|| {
            list.clear();
            for &instance in instances.iter() {
                _ = list.insert(instance, pass, Placement::default(), ());
            }
            list.update(&mut library).unwrap()
        })
    });
}

criterion_group!(benches, compiler, runtime);
criterion_main!(benches);
