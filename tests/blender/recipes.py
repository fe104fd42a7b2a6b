"""The materials of `materials.blend`. Each function gives what its material emits, or its shader."""

from collections.abc import Callable
from typing import Any

import bpy  # type: ignore[import-not-found]

Socket = Any
Recipe = Callable[["Tree"], Socket]


class Tree:
    def __init__(self, tree: Any) -> None:
        self.tree = tree
        tree.nodes.clear()

    def node(self, kind: str, inputs: dict[str | int, Any] | None = None, **settings: Any) -> Any:
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        node.location = (200 * len(self.tree.nodes), 0)
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            self.feed(node.inputs[key], value)
        return node

    def feed(self, socket: Socket, value: Any) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def out(self, kind: str, *inputs: Any, **settings: Any) -> Socket:
        outputs = self.node(kind, dict(enumerate(inputs)), **settings).outputs
        return next(socket for socket in outputs if socket.enabled)

    def read(self, kind: str, output: str, **settings: Any) -> Socket:
        return self.node(kind, **settings).outputs[output]

    def generated(self) -> Socket:
        return self.read("TexCoord", "Generated")

    def shown(self, vector: Socket, gain: float = 0.4) -> Socket:
        """A vector that is round zero, as a colour."""
        return self.out("VectorMath", vector, [gain] * 3, [0.5] * 3, operation="MULTIPLY_ADD")


def group(name: str, inputs: dict[str, str], output: str, body: Callable[..., Socket]) -> Any:
    tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
    for socket, kind in inputs.items():
        tree.interface.new_socket(socket, socket_type=f"NodeSocket{kind}")
    tree.interface.new_socket("Result", in_out="OUTPUT", socket_type=f"NodeSocket{output}")
    t = Tree(tree)
    t.node("NodeGroupOutput", {0: body(t, *t.node("NodeGroupInput").outputs[:-1])})
    return tree


def library_group() -> Any:
    def body(t: Tree, color: Socket) -> Socket:
        return t.out("Invert", 0.8, color)

    return group("Negative", {"Color": "Color"}, "Color", body)


def ramp(t: Tree, stops: list[float], **settings: str) -> Socket:
    node = t.node("ValToRGB", {0: t.generated()})
    for name, value in settings.items():
        setattr(node.color_ramp, name, value)
    for place in stops:
        node.color_ramp.elements.new(place).color = (place, 0.9 - place, place * 7 % 1, 1)
    return node.outputs[0]


def curves(t: Tree) -> Socket:
    node = t.node("RGBCurve", {1: t.generated()})
    for curve, handle in zip(node.mapping.curves, ["AUTO", "AUTO_CLAMPED", "VECTOR", "AUTO"]):
        for x, y in [(0.3, 0.45), (0.6, 0.5)]:
            curve.points.new(x, y).handle_type = handle
    return node.outputs[0]


def exposed(t: Tree) -> Socket:
    """A group's unlinked input and a labelled colour are parameters, and a plain value is not."""

    def body(t: Tree, color: Socket, amount: Socket) -> Socket:
        return t.out("VectorMath", color, amount, operation="MULTIPLY")

    tree = group("Dimmer", {"Color": "Color", "Amount": "Float"}, "Color", body)
    amount = tree.interface.items_tree["Amount"]
    amount.min_value, amount.max_value = 0, 2
    tint, plain = t.out("RGB", label="Tint"), t.out("Value")
    tint.default_value, plain.default_value = (0.9, 0.5, 0.1, 1), 0.25
    mixed = t.out("MixRGB", plain, tint, t.generated(), label="Blend it")
    mixed.node.parent = tint.node.parent = t.node("NodeFrame", label="Colours")
    return t.out("Group", mixed, 0.75, node_tree=tree)


def implicit(t: Tree) -> Socket:
    """A hidden normal that has no link is the mesh's, even through a group."""
    tree = group("Rim", {"Normal": "Vector"}, "Float", lambda t, n: t.out("LayerWeight", 0.8, n))
    tree.interface.items_tree["Normal"].hide_value = True
    return t.out("Group", node_tree=tree)


def repeat(t: Tree) -> Socket:
    def body(t: Tree, count: Socket) -> Socket:
        start, end = t.node("GeometryNodeRepeatInput"), t.node("GeometryNodeRepeatOutput")
        start.pair_with_output(end)
        end.repeat_items.new("VECTOR", "Sum")
        t.feed(start.inputs["Iterations"], count)
        step = t.shown(t.out("VectorMath", t.generated(), start.outputs[0], operation="MULTIPLY"))
        half = t.out("VectorMath", start.outputs["Sum"], step, operation="ADD")
        t.feed(end.inputs["Sum"], t.out("VectorMath", half, [0.4] * 3, operation="MULTIPLY"))
        return end.outputs["Sum"]

    return t.out("Group", 3, node_tree=group("Rounds", {"Rounds": "Int"}, "Vector", body))


def menu(t: Tree) -> Socket:
    def body(t: Tree, choice: Socket) -> Socket:
        items = choice, (1, 0, 0, 1), t.generated()
        return t.out("GeometryNodeMenuSwitch", *items, data_type="RGBA")

    return t.out("Group", "B", node_tree=group("Chooser", {"Style": "Menu"}, "Color", body))


def bundled_closure(t: Tree) -> Socket:
    start, end = t.node("NodeClosureInput"), t.node("NodeClosureOutput")
    start.pair_with_output(end)
    packed, unpacked = t.node("NodeCombineBundle"), t.node("NodeSeparateBundle")
    call = t.node("NodeEvaluateClosure")
    for node in [packed, unpacked]:
        node.bundle_items.new("CLOSURE", "Tint")
    for node in [end, call]:
        node.input_items.new("FLOAT", "Amount")
        node.output_items.new("RGBA", "Color")
    t.feed(end.inputs["Color"], t.out("Invert", start.outputs["Amount"], t.generated()))
    t.feed(packed.inputs["Tint"], end.outputs[0])
    t.feed(unpacked.inputs[0], packed.outputs[0])
    t.feed(call.inputs[0], unpacked.outputs["Tint"])
    t.feed(call.inputs["Amount"], 0.9)
    return call.outputs["Color"]


def image(t: Tree, **settings: Any) -> Socket:
    if "Swatch" not in bpy.data.images:
        swatch = bpy.data.images.new("Swatch", 2, 2)
        swatch.pixels = [0.9, 0.2, 0.1, 1, 0.1, 0.8, 0.2, 1, 0.2, 0.3, 0.9, 1, 0.8, 0.8, 0.1, 1]
        swatch.pack()
    return t.out("TexImage", t.generated(), image=bpy.data.images["Swatch"], **settings)


def bump(t: Tree) -> Socket:
    height = t.out("VectorMath", t.generated(), (1, -2, 0.5), operation="DOT_PRODUCT")
    return t.shown(t.node("Bump", {"Height": height, "Distance": 0.3}).outputs[0])


def transformed(t: Tree, kind: str, source: str, target: str) -> Socket:
    settings = {"vector_type": kind, "convert_from": source, "convert_to": target}
    return t.shown(t.out("VectorTransform", t.generated(), **settings), 0.1)


def cut_out(t: Tree) -> Socket:
    kept = t.out("Math", t.generated(), 0.5, operation="GREATER_THAN")
    return t.out("MixShader", kept, t.out("BsdfTransparent"), t.out("BsdfDiffuse"))


def displaced(t: Tree) -> Socket:
    surface = t.out("BsdfDiffuse")
    t.node("OutputMaterial", {0: surface, 2: t.out("Displacement", 1.5, 0.5, 0.25)})
    return surface


# Cycles draws these on the model, in this order.
EMITTED: dict[str, Recipe] = {
    "generated": Tree.generated,
    "object": lambda t: t.shown(t.read("TexCoord", "Object"), 0.25),
    "position": lambda t: t.shown(t.read("NewGeometry", "Position")),
    "normal": lambda t: t.shown(t.read("NewGeometry", "Normal")),
    "object normal": lambda t: t.shown(t.read("TexCoord", "Normal")),
    "camera": lambda t: t.shown(t.read("TexCoord", "Camera"), 0.1),
    "window": lambda t: t.read("TexCoord", "Window"),
    "reflection": lambda t: t.shown(t.read("TexCoord", "Reflection")),
    "tangent": lambda t: t.shown(t.read("NewGeometry", "Tangent")),
    "other object": lambda t: t.shown(t.read("TexCoord", "Object", object=bpy.data.objects["Pin"])),
    "location": lambda t: t.shown(t.read("ObjectInfo", "Location"), 2),
    "point to world": lambda t: transformed(t, "POINT", "OBJECT", "WORLD"),
    "normal to camera": lambda t: transformed(t, "NORMAL", "OBJECT", "CAMERA"),
    "vector to object": lambda t: transformed(t, "VECTOR", "CAMERA", "OBJECT"),
    "second uv": lambda t: t.read("UVMap", "UV", uv_map="Second"),
    "color attribute": lambda t: t.read("VertexColor", "Color"),
    "attribute": lambda t: t.read("Attribute", "Color", attribute_name="Paint"),
    "bump": bump,
    "object normal map": lambda t: t.shown(t.out("NormalMap", 1, t.generated(), space="OBJECT")),
    "image": image,
    "box": lambda t: image(t, projection="BOX", projection_blend=0.5),
    "ramp": lambda t: ramp(t, [0.4, 0.6], interpolation="CARDINAL"),
    "hue ramp": lambda t: ramp(t, [0.3, 0.5, 0.7], color_mode="HSL", hue_interpolation="FAR"),
    "curves": curves,
    "exposed": exposed,
    "implicit": implicit,
    "repeat": repeat,
    "menu": menu,
    "bundled closure": bundled_closure,
    "muted": lambda t: t.out("Gamma", t.generated(), 3, mute=True),
    "linked": lambda t: t.out("Group", t.generated(), node_tree=bpy.data.node_groups["Negative"]),
    "occluded": lambda t: t.out("AmbientOcclusion", t.generated(), 1e-4, name="Dirt"),
}

# Tests read the fields of these surfaces.
SHADED: dict[str, Recipe] = {
    "glass": lambda t: t.out("BsdfGlass", (1, 0.5, 1, 1), 0.2, 1.33),
    "skin": lambda t: t.out("SubsurfaceScattering", (0.8, 0.4, 0.3, 1), 0.5, (1, 0.5, 0.25)),
    "half metal": lambda t: t.out(
        "MixShader", 0.25, t.out("BsdfDiffuse", (0, 0.5, 0, 1)), t.out("BsdfMetallic", (1, 0, 0, 1))
    ),
    "cut out": cut_out,
    "veil": lambda t: t.node("BsdfPrincipled", {"Alpha": 0.25}).outputs[0],
    "displaced": displaced,
}
