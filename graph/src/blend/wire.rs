//! What flows between Blender's nodes while a tree is expanded.

use smol_str::SmolStr;

use super::tree::{Kind, Socket, TreeNode};
use crate::{Input, Type, Value};

#[derive(Clone)]
pub(super) enum Wire {
    Data(Data),
    Menu(Menu),
    /// A bundle, by its position among the walker's bundles.
    Bundle(usize),
    /// The scope in which its zone lies, and the node that ends the zone.
    Closure {
        scope: usize,
        end: usize,
    },
    /// The output of a node that has no value for it. A socket that it feeds keeps its own value.
    Nothing,
}

/// A number, a colour, a vector or a shader. Scalars of every kind are floats. As in Cycles 5.0, it
/// keeps its kind through groups and reroutes, and is converted only where a node computes with it.
#[derive(Clone)]
pub(super) struct Data {
    pub(super) input: Input,
    pub(super) kind: Kind,
    pub(super) origin: Origin,
    pub(super) coverage: Coverage,
}

/// Where a value comes from. Depending on that, some sockets ignore the value and read the geometry
/// instead.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Link,
    /// A group's input that has no link and shows no value. A normal ignores it.
    Hidden,
    /// The socket itself. A normal and a texture's vector ignore it.
    Socket,
}

/// The range of values that a shader's opacity, or a number, can take. It picks the render state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Coverage {
    Solid,
    ZeroOrOne,
    Partial,
}

#[derive(Clone)]
pub(super) struct Menu {
    /// The identifier of the chosen item.
    pub(super) item: i32,
    /// The parameter by which the material offers this choice, if it does. Only a Menu Switch knows
    /// the items.
    pub(super) offer: Option<Offer>,
}

/// A parameter that the material is to have.
#[derive(Clone)]
pub(super) struct Offer {
    /// Tells this offer from others of the same name.
    pub(super) key: SmolStr,
    pub(super) name: SmolStr,
    pub(super) group: SmolStr,
    pub(super) range: Option<[f32; 2]>,
}

/// One use of a node, with what reaches each of its inputs.
pub(super) struct Call<'t> {
    pub(super) node: &'t TreeNode,
    pub(super) inputs: Vec<Wire>,
}

impl Data {
    pub(super) fn new(input: impl Into<Input>, kind: Kind) -> Data {
        let input = input.into();
        let coverage = match input {
            Input::Value(Value::Float(1.0) | Value::Nothing(_)) => Coverage::Solid,
            _ => Coverage::Partial,
        };
        Data { input, kind, origin: Origin::Link, coverage }
    }

    pub(super) fn literal(kind: Kind, value: [f32; 4]) -> Data {
        let [x, y, z, _] = value;
        let value = match kind.ty() {
            Type::Float => Value::Float(x),
            ty => Value::from_floats(ty, &[x, y, z]).unwrap_or(Value::Nothing(ty)),
        };
        Data::new(value, kind)
    }
}

impl Kind {
    pub(super) fn ty(self) -> Type {
        match self {
            Kind::Color => Type::Color3,
            Kind::Vector | Kind::Direction => Type::Vector3,
            Kind::Shader => Type::Surface,
            Kind::Float | Kind::Integer | Kind::Boolean => Type::Float,
            Kind::Menu | Kind::Bundle | Kind::Closure | Kind::Other => Type::Float,
        }
    }

    /// Whether [`Data`] can be of this kind.
    pub(super) fn is_data(self) -> bool {
        self.is_numeric() || self == Kind::Shader
    }
}

impl Wire {
    pub(super) fn of(input: impl Into<Input>, kind: Kind) -> Wire {
        Wire::Data(Data::new(input, kind))
    }

    pub(super) fn constant(kind: Kind, value: [f32; 4]) -> Wire {
        match kind {
            Kind::Menu => Wire::Menu(Menu { item: value[0] as i32, offer: None }),
            _ if kind.is_data() => Wire::Data(Data::literal(kind, value)),
            _ => Wire::Nothing,
        }
    }

    /// What a socket holds while nothing feeds it.
    pub(super) fn unlinked(socket: &Socket) -> Wire {
        Wire::constant(socket.kind, socket.value).with_origin(Origin::Socket)
    }

    pub(super) fn data(&self) -> Option<&Data> {
        if let Wire::Data(data) = self { Some(data) } else { None }
    }

    pub(super) fn origin(&self) -> Origin {
        self.data().map_or(Origin::Socket, |data| data.origin)
    }

    pub(super) fn is_linked(&self) -> bool {
        self.origin() == Origin::Link
    }

    pub(super) fn with_origin(self, origin: Origin) -> Wire {
        if let Wire::Data(data) = self { Wire::Data(Data { origin, ..data }) } else { self }
    }

    /// The wire after a node that only routes it. A socket's own value is not passed on.
    pub(super) fn routed(self) -> Wire {
        if self.data().is_some_and(|data| data.origin == Origin::Socket) {
            Wire::Nothing
        } else {
            self
        }
    }

    pub(super) fn coverage(&self) -> Coverage {
        self.data().map_or(Coverage::Solid, |data| data.coverage)
    }

    /// Its coverage as a shader. A colour stands for an emission.
    pub(super) fn opacity(&self) -> Coverage {
        self.data()
            .filter(|data| data.kind == Kind::Shader)
            .map_or(Coverage::Solid, |data| data.coverage)
    }

    pub(super) fn with_coverage(self, coverage: Coverage) -> Wire {
        if let Wire::Data(data) = self { Wire::Data(Data { coverage, ..data }) } else { self }
    }
}

impl Call<'_> {
    pub(super) fn input(&self, identifier: &str) -> &Wire {
        self.node.input_at(identifier).map_or(&Wire::Nothing, |at| &self.inputs[at])
    }

    /// A wire for each of the node's outputs. Those that nothing reads have none, and cost nothing.
    pub(super) fn outputs(&self, mut wire: impl FnMut(&Socket) -> Wire) -> Vec<Wire> {
        let sockets = self.node.outputs.iter();
        sockets.map(|socket| if socket.is_read { wire(socket) } else { Wire::Nothing }).collect()
    }
}
