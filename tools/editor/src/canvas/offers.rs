//! What the palette offers: the nodes that can be added, the inlets that a wire fits, or the blocks to find.

use std::path::PathBuf;
use std::sync::Arc;

use matgraph::graph::{NodeDef, Parameter, PortDefault};
use matgraph::{Color, Texture, Type};

use crate::action::{End, NewBlock};
use crate::session::Session;
use crate::sheet::{Kind, Sheet, Socket, functions};
use crate::vocabulary::{self, Listing};

/// A subgraph that a file of functions has.
pub struct Function {
    pub path: PathBuf,
    pub name: String,
    pub def: Arc<NodeDef>,
}

pub struct Offer {
    /// What files call it.
    pub name: String,
    pub listing: Listing,
    pub description: String,
    pub pick: Pick,
}

pub enum Pick {
    /// With the socket that takes the loose wire.
    New(NewBlock, usize),
    Inlet(Socket),
    Promotion(Socket),
    Find(usize),
}

impl Offer {
    fn new(
        name: &str,
        title: String,
        category: &'static str,
        description: &str,
        pick: Pick,
    ) -> Offer {
        let listing = Listing { title, category, synonyms: &[], rank: 0 };
        Offer { name: name.into(), listing, description: description.into(), pick }
    }
}

pub fn nodes(
    session: &Session,
    sheet: &Sheet,
    library: &[Function],
    loose: Option<End>,
) -> Vec<Offer> {
    let mut offers = Vec::new();
    match loose {
        Some(End::Inlet(socket)) => {
            let description = "Promotes this input, with its value.";
            offers.push(Offer::new(
                "parameter",
                "Parameter".into(),
                "Input",
                description,
                Pick::Promotion(socket),
            ));
        }
        Some(End::Outlet(_)) => {}
        None => offers.extend(new_parameters().map(|(name, parameter)| {
            let (title, pick) =
                (vocabulary::label("", name), Pick::New(NewBlock::Parameter(parameter.into()), 0));
            Offer::new(name, title, "Input", "A value that instances can override.", pick)
        })),
    }
    let file = &session.buffer.path;
    let taken = session.root().map(|root| {
        Vec::from_iter(
            session.draft.kinds.iter().filter_map(|kind| functions::source(root, file, &kind.0)),
        )
    });
    let is_new = |own: &&Function| {
        own.path != *file
            && !taken.iter().flatten().any(|known| (&known.0, &known.1) == (&own.path, &own.name))
    };
    let others = library
        .iter()
        .filter(is_new)
        .map(|own| (own.name.clone(), own.def.clone(), Some(own.path.clone())));
    let built_in = NodeDef::builtin_names()
        .filter_map(|name| Some((name.to_owned(), NodeDef::builtin(name)?)));
    let known = session.own_kinds().cloned().chain(built_in).map(|(op, def)| (op, def, None));
    for (op, def, source) in others.chain(known) {
        let Some((declared, socket)) = fit(&def, sheet, loose) else { continue };
        let description = match &source {
            Some(path) => format!("From {}.", crate::file::file_name(path)),
            None => vocabulary::plain(def.description()),
        };
        let listing = vocabulary::listing(&op, &def);
        let block = match source {
            Some(path) => NewBlock::Function(op.clone(), def, path),
            None => NewBlock::Node(op.clone(), def, declared),
        };
        offers.push(Offer { name: op, listing, description, pick: Pick::New(block, socket) });
    }
    offers
}

/// The inlets of one block that a wire fits, hidden ones included.
pub fn inlets(sheet: &Sheet, from: Socket, index: usize) -> Vec<Offer> {
    let (block, ty) = (&sheet.blocks[index], sheet.type_of(from));
    let fitting =
        (0..block.inlets.len()).filter(|&inlet| ty.is_none_or(|ty| block.can_take(inlet, ty)));
    let offer = |inlet: usize| {
        let own = &block.inlets[inlet];
        let (category, hint) =
            (own.ty.map_or("", Type::name), vocabulary::hint(block.op(), &own.name));
        Offer::new(&own.name, block.label(&own.name), category, hint, Pick::Inlet((index, inlet)))
    };
    fitting.map(offer).collect()
}

/// A block is found by its name, its kind, or the file of its image.
pub fn blocks(sheet: &Sheet) -> Vec<Offer> {
    let offer = |(index, block): (usize, &crate::sheet::Block)| {
        let category = match &block.kind {
            Kind::Node { op, def, .. } => vocabulary::listing(op, def).category,
            _ => "Input",
        };
        let images = block
            .inlets
            .iter()
            .filter_map(|inlet| Some(crate::file::file_name(inlet.value()?.texture()?.path())));
        let description = images.fold(block.op().to_owned(), |all, image| format!("{all} {image}"));
        Offer::new(block.title(), block.title().into(), category, &description, Pick::Find(index))
    };
    sheet.shown().map(offer).collect()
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
