//! A graph as a picture: DOT for Graphviz, or SVG in columns from left to right.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use matgraph::graph::{Input, NodeId, ParameterId, Terminal};
use matgraph::{Diagnostics, Graph};
use matgraph_layout::Wire;

const WIDTH: usize = 170;
const GAP: usize = matgraph_layout::COLUMN_GAP as usize;
const LINE: usize = 16;
/// How far below a card's top its wires start.
const OUTLET: usize = 12;
/// The letters that fit in a box.
const LETTERS: usize = 23;

/// The groups of the nodes that operators and functions in expressions stand for.
const ARITHMETIC: [&str; 6] =
    ["math", "channel", "conditional", "adjustment", "compositing", "geometric"];
/// An expression that reads more cards than this is split.
const MOST_SOURCES: usize = 8;

const TERMINALS: [(&str, Terminal); 6] = [
    ("surface", Terminal::Surface),
    ("vertex offset", Terminal::VertexOffset),
    ("alpha cutoff", Terminal::AlphaCutoff),
    ("vertex normal", Terminal::VertexNormal),
    ("depth offset", Terminal::DepthOffset),
    ("offset bound", Terminal::OffsetBound),
];

struct Card {
    title: String,
    fill: &'static str,
    /// Each connected port, and the cards that feed it. Those are earlier ones.
    ports: Vec<(String, BTreeSet<usize>)>,
}

/// Its nodes, its outputs, and the parameters that those read. The arithmetic in an expression has no cards.
#[derive(Default)]
pub struct Diagram {
    cards: Vec<Card>,
    /// A node's own card, or else those that it reads.
    nodes: HashMap<NodeId, BTreeSet<usize>>,
    parameters: HashMap<ParameterId, usize>,
}

impl Diagram {
    pub fn of(graph: &Graph) -> Result<Diagram, Diagnostics> {
        let mut diagram = Diagram::default();
        for (id, node) in
            graph.check()?.order().iter().filter_map(|&id| Some((id, graph.node(id)?)))
        {
            let op = node.def().name();
            let ports = diagram.ports(graph, node.inputs());
            let mut sources: BTreeSet<usize> =
                ports.iter().flat_map(|port| &port.1).copied().collect();
            if node.name().is_some()
                || !ARITHMETIC.contains(&node.def().group())
                || sources.len() > MOST_SOURCES
            {
                let title = node.name().map_or(op.to_owned(), |name| format!("{op}: {name}"));
                sources = [diagram.add(title, "#e3ecf7", ports)].into();
            }
            diagram.nodes.insert(id, sources);
        }
        for pass in graph.extra_passes() {
            let ports = diagram.ports(
                graph,
                TERMINALS
                    .into_iter()
                    .filter_map(|(name, terminal)| Some((name, pass.terminal(terminal)?))),
            );
            diagram.add(format!("pass: {}", pass.name()), "#dcf2df", ports);
        }
        let terminals = TERMINALS
            .into_iter()
            .filter_map(|(name, terminal)| Some((name, graph.terminal(terminal)?)));
        let ports =
            diagram.ports(graph, terminals.chain(graph.path_surfaces()).chain(graph.outputs()));
        diagram.add(graph.name().to_owned(), "#dcf2df", ports);
        Ok(diagram)
    }

    fn add(
        &mut self,
        title: String,
        fill: &'static str,
        ports: Vec<(String, BTreeSet<usize>)>,
    ) -> usize {
        self.cards.push(Card { title, fill, ports });
        self.cards.len() - 1
    }

    fn ports<'g>(
        &mut self,
        graph: &Graph,
        inputs: impl Iterator<Item = (&'g str, &'g Input)>,
    ) -> Vec<(String, BTreeSet<usize>)> {
        let port = |(port, input): (&str, &Input)| {
            let sources = match input {
                Input::Parameter(id) => {
                    let known = self.parameters.get(id).copied();
                    let card = known.unwrap_or_else(|| {
                        self.add(
                            graph.parameters()[id.index()].name.to_string(),
                            "#fdf0cf",
                            Vec::new(),
                        )
                    });
                    self.parameters.insert(*id, card);
                    [card].into()
                }
                other => self.nodes[&other.node()?].clone(),
            };
            Some((port.to_owned(), sources))
        };
        inputs.filter_map(port).collect()
    }

    pub fn dot(&self) -> String {
        let quoted = |text: &str| {
            format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\""))
        };
        let mut text = String::from(
            "digraph {\n    rankdir = LR;\n    node [shape = box, style = \"rounded,filled\"];\n",
        );
        for (index, card) in self.cards.iter().enumerate() {
            text += &format!(
                "    n{index} [label = {}, fillcolor = \"{}\"];\n",
                quoted(&card.title),
                card.fill
            );
            text.extend(card.wires().map(|(_, port, source)| {
                format!("    n{source} -> n{index} [label = {}];\n", quoted(port))
            }));
        }
        text + "}\n"
    }

    /// The top left corner of each card, with a margin at the top and the left.
    fn corners(&self) -> Vec<[usize; 2]> {
        let outline = |card: &Card| {
            let wires = card.wires().map(|(row, _, source)| Wire {
                source,
                start: OUTLET as f32,
                end: inlet(row) as f32,
            });
            let size = [WIDTH, card.height()].map(|side| side as f32);
            matgraph_layout::Card { size, inputs: wires.collect(), is_hidden: false }
        };
        let outlines: Vec<_> = self.cards.iter().map(outline).collect();
        let readers_first: Vec<usize> = (0..outlines.len()).rev().collect();
        let corners = matgraph_layout::arrange(&outlines, &readers_first, outlines.len() - 1);
        let corners: Vec<[f32; 2]> = corners.into_iter().flatten().collect();
        let least = [0, 1].map(|axis| corners.iter().map(|at| at[axis]).fold(f32::MAX, f32::min));
        corners
            .iter()
            .map(|at| [0, 1].map(|axis| (at[axis] - least[axis]) as usize + LINE))
            .collect()
    }

    pub fn svg(&self) -> String {
        let corners = self.corners();
        let mut wires = String::new();
        let mut cards = String::new();
        for (card, &[x, y]) in self.cards.iter().zip(&corners) {
            let height = card.height();
            let fill = card.fill;
            let title = escaped(&card.title);
            _ = writeln!(
                cards,
                r##"<rect x="{x}" y="{y}" width="{WIDTH}" height="{height}" rx="5" fill="{fill}" stroke="#556"/>"##
            );
            _ = writeln!(
                cards,
                r#"<text x="{}" y="{}" font-weight="bold">{title}</text>"#,
                x + 6,
                y + LINE
            );
            for (row, (port, _)) in card.ports.iter().enumerate() {
                _ = writeln!(
                    cards,
                    r#"<text x="{}" y="{}">{}</text>"#,
                    x + 6,
                    y + (row + 2) * LINE,
                    escaped(port)
                );
            }
            for (row, _, source) in card.wires() {
                let from_x = corners[source][0] + WIDTH;
                let from_y = corners[source][1] + OUTLET;
                let to_y = y + inlet(row);
                _ = writeln!(
                    wires,
                    r##"<path d="M{from_x} {from_y}C{} {from_y} {} {to_y} {x} {to_y}" fill="none" stroke="#789"/>"##,
                    from_x + GAP / 2,
                    x - GAP / 2
                );
            }
        }
        let width = corners.iter().map(|corner| corner[0] + WIDTH + LINE).max().unwrap_or(0);
        let height = self
            .cards
            .iter()
            .zip(&corners)
            .map(|(card, corner)| corner[1] + card.height() + LINE)
            .max()
            .unwrap_or(0);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"monospace\" font-size=\"11\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{wires}{cards}</svg>\n"
        )
    }
}

impl Card {
    /// The row and the name of each port, with each card that feeds it.
    fn wires(&self) -> impl Iterator<Item = (usize, &str, usize)> {
        let ports = self.ports.iter().enumerate();
        ports.flat_map(|(row, (port, sources))| {
            sources.iter().map(move |&source| (row, port.as_str(), source))
        })
    }

    fn height(&self) -> usize {
        (self.ports.len() + 1) * LINE + LINE / 2
    }
}

/// How far below a card's top the wires into one of its ports end.
fn inlet(row: usize) -> usize {
    (row + 2) * LINE - 4
}

fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

fn escaped(text: &str) -> String {
    let shown: String = printable(text)
        .chars()
        .take(LETTERS)
        .chain(text.chars().nth(LETTERS).map(|_| '…'))
        .collect();
    shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
