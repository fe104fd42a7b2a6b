//! A graph as a picture: DOT for Graphviz, or SVG in columns from left to right.

use std::collections::HashMap;
use std::fmt::Write;

use matgraph::{Diagnostics, Graph, Input, Terminal};

const WIDTH: usize = 190;
const GAP: usize = 70;
const LINE: usize = 16;
/// The letters that fit in a box.
const LETTERS: usize = 25;

struct Card {
    title: String,
    fill: &'static str,
    /// Each connected port, and the card that feeds it. That is an earlier one.
    ports: Vec<(String, usize)>,
}

/// Its nodes, its outputs, and the parameters that those read.
pub struct Diagram(Vec<Card>);

impl Diagram {
    pub fn of(graph: &Graph) -> Result<Diagram, Diagnostics> {
        let (mut cards, mut nodes, mut parameters) = (Vec::new(), HashMap::new(), HashMap::new());
        let mut add = |nodes: &HashMap<_, usize>,
                       title: String,
                       fill,
                       inputs: &mut dyn Iterator<Item = (&str, &Input)>| {
            let mut source = |input: &Input| match input {
                Input::Parameter(id) => Some(*parameters.entry(*id).or_insert_with(|| {
                    cards.push(Card {
                        title: graph.parameters()[id.index()].name.to_string(),
                        fill: "#fdf0cf",
                        ports: Vec::new(),
                    });
                    cards.len() - 1
                })),
                other => other.node().map(|node| nodes[&node]),
            };
            let ports = inputs
                .filter_map(|(port, input)| Some((port.to_owned(), source(input)?)))
                .collect();
            cards.push(Card { title, fill, ports });
            cards.len() - 1
        };
        for (id, node) in
            graph.check()?.order().iter().filter_map(|&id| Some((id, graph.node(id)?)))
        {
            let title = node.name().map_or(node.def().name().to_owned(), |name| {
                format!("{}: {name}", node.def().name())
            });
            nodes.insert(id, add(&nodes, title, "#e3ecf7", &mut node.inputs()));
        }
        let terminals = [
            ("surface", Terminal::Surface),
            ("vertex offset", Terminal::VertexOffset),
            ("alpha cutoff", Terminal::AlphaCutoff),
            ("vertex normal", Terminal::VertexNormal),
            ("depth offset", Terminal::DepthOffset),
            ("offset bound", Terminal::OffsetBound),
            ("target", Terminal::Target),
        ];
        for pass in graph.extra_passes() {
            let mut own = terminals
                .into_iter()
                .filter_map(|(name, terminal)| Some((name, pass.terminal(terminal)?)));
            add(&nodes, format!("pass: {}", pass.name()), "#dcf2df", &mut own);
        }
        let terminals = terminals
            .into_iter()
            .filter_map(|(name, terminal)| Some((name, graph.terminal(terminal)?)));
        add(
            &nodes,
            graph.name().to_owned(),
            "#dcf2df",
            &mut terminals.chain(graph.path_surfaces()).chain(graph.outputs()),
        );
        Ok(Diagram(cards))
    }

    pub fn dot(&self) -> String {
        let quoted = |text: &str| {
            format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\""))
        };
        let mut text = String::from(
            "digraph {\n    rankdir = LR;\n    node [shape = box, style = \"rounded,filled\"];\n",
        );
        for (index, card) in self.0.iter().enumerate() {
            text += &format!(
                "    n{index} [label = {}, fillcolor = \"{}\"];\n",
                quoted(&card.title),
                card.fill
            );
            text.extend(card.ports.iter().map(|(port, source)| {
                format!("    n{source} -> n{index} [label = {}];\n", quoted(port))
            }));
        }
        text + "}\n"
    }

    /// The top left corner of each card. It stands just left of the first that it feeds.
    fn corners(&self) -> Vec<[usize; 2]> {
        let mut distances = vec![0; self.0.len()];
        for (index, card) in self.0.iter().enumerate().rev() {
            card.ports
                .iter()
                .for_each(|port| distances[port.1] = distances[port.1].max(distances[index] + 1));
        }
        let columns = distances.iter().max().map_or(0, |last| last + 1);
        let mut heights = vec![LINE; columns];
        let place = |(card, distance): (&Card, usize)| {
            let top = heights[distance];
            heights[distance] += card.height() + LINE / 2;
            [LINE + (columns - 1 - distance) * (WIDTH + GAP), top]
        };
        self.0.iter().zip(distances).map(place).collect()
    }

    pub fn svg(&self) -> String {
        let (corners, mut wires, mut cards) = (self.corners(), String::new(), String::new());
        for (card, &[x, y]) in self.0.iter().zip(&corners) {
            let (height, fill, title) = (card.height(), card.fill, escaped(&card.title));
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
            for (row, (port, source)) in card.ports.iter().enumerate() {
                let ([from_x, from_y], to_y) = (corners[*source], y + (row + 2) * LINE);
                _ = writeln!(cards, r#"<text x="{}" y="{to_y}">{}</text>"#, x + 6, escaped(port));
                let (from_x, from_y, to_y) = (from_x + WIDTH, from_y + 12, to_y - 4);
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
            .0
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
    fn height(&self) -> usize {
        (self.ports.len() + 1) * LINE + LINE / 2
    }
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
