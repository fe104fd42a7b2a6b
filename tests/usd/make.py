"""Writes the USD files of the tests with USD itself: `pip install usd-core`, then run this.

Each stage is written as text and as binary. The tests need only the files.
"""

import os
import random
import shutil
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pxr import Sdf, Usd, UsdShade  # type: ignore[import-not-found]

HERE = Path(__file__).parent
TYPES = Sdf.ValueTypeNames
PAINT = "/Asset/Looks/Paint"
RED, GREEN, BLUE = (0.8, 0.1, 0.1), (0.1, 0.8, 0.1), (0.1, 0.1, 0.8)

DOCUMENT = """<materialx version="1.39" colorspace="lin_rec709">
  <nodedef name="ND_halved" node="halved">
    <input name="in" type="color3"/>
    <output name="out" type="color3"/>
  </nodedef>
  <nodegraph name="NG_halved" nodedef="ND_halved">
    <multiply name="half" type="color3">
      <input name="in1" type="color3" interfacename="in"/>
      <input name="in2" type="float" value="0.5"/>
    </multiply>
    <output name="out" type="color3" nodename="half"/>
  </nodegraph>
  <nodegraph name="Pattern" fileprefix="./">
    <image name="map" type="color3">
      <input name="file" type="filename" value="stripes.png" colorspace="srgb_texture"/>
    </image>
    <halved name="dim" type="color3"><input name="in" type="color3" nodename="map"/></halved>
    <output name="out" type="color3" nodename="dim"/>
  </nodegraph>
  <standard_surface name="Surface" type="surfaceshader">
    <input name="base_color" type="color3" nodegraph="Pattern" output="out"/>
    <input name="specular_roughness" type="float" value="0.3"/>
  </standard_surface>
  <surfacematerial name="Cloth" type="material">
    <input name="surfaceshader" type="surfaceshader" nodename="Surface"/>
  </surfacematerial>
</materialx>
"""


def write_png(name: str, texels: list[tuple[int, int, int, int]]) -> None:
    def chunk(kind: bytes, data: bytes) -> bytes:
        checksum = struct.pack(">I", zlib.crc32(kind + data))
        return struct.pack(">I", len(data)) + kind + data + checksum

    header = struct.pack(">IIBBBBB", len(texels), 1, 8, 6, 0, 0, 0)
    row = zlib.compress(bytes([0, *(channel for texel in texels for channel in texel)]))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", row) + chunk(b"IEND", b"")
    (HERE / name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def put(prim: Any, name: str, kind: Any, value: Any) -> Any:
    """Gives an input a value, or connects it if `value` is an input or an output."""
    port = UsdShade.ConnectableAPI(prim).CreateInput(name, kind)
    if isinstance(value, UsdShade.Input | UsdShade.Output):
        port.ConnectToSource(value)
    elif value is not None:
        port.Set(value)
    return port


def shader(parent: Any, name: str, kind: str, **inputs: tuple[Any, Any]) -> Any:
    made = UsdShade.Shader.Define(parent.GetPrim().GetStage(), parent.GetPath().AppendChild(name))
    made.CreateIdAttr(kind)
    for port, (port_type, value) in inputs.items():
        put(made, port, port_type, value)
    return made


def preview(material: Any, **inputs: tuple[Any, Any]) -> Any:
    surface = shader(material, "Surface", "UsdPreviewSurface", **inputs)
    material.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", TYPES.Token))
    return surface


def texture(material: Any, name: str, file: str, primvar: str = "st", space: str = "auto") -> Any:
    varname = put(material, "primvar", TYPES.Token, primvar)
    reader = shader(material, "Reader", "UsdPrimvarReader_float2", varname=(TYPES.Token, varname))
    st = TYPES.Float2, reader.CreateOutput("result", TYPES.Float2)
    source = TYPES.Token, space
    return shader(
        material, name, "UsdUVTexture", file=(TYPES.Asset, file), st=st, sourceColorSpace=source
    )


def recolor(prim: Any, color: tuple[float, float, float]) -> Any:
    return put(prim, "color", TYPES.Color3f, color)


def asset(stage: Any, _: str) -> None:
    """A red material that inherits from an empty class, beside a mesh."""
    stage.SetDefaultPrim(stage.DefinePrim("/Asset", "Xform"))
    mesh = stage.DefinePrim("/Asset/Mesh", "Mesh")
    mesh.CreateAttribute("points", TYPES.Point3fArray).Set([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    mesh.CreateAttribute("ids", TYPES.UIntArray).Set([1, 2, 3])
    stage.DefinePrim("/Asset/Looks", "Scope")
    material = UsdShade.Material.Define(stage, PAINT)
    material.GetPrim().GetInherits().AddInherit(stage.CreateClassPrim("/Painted").GetPath())
    color = recolor(material, RED)
    color.SetDisplayGroup("Paint")
    color.GetAttr().SetDisplayName("Colour")
    preview(material, diffuseColor=(TYPES.Color3f, color), roughness=(TYPES.Float, 0.4))


def sublayers(stage: Any, ending: str) -> None:
    stage.GetRootLayer().subLayerPaths = [f"./green.{ending}", f"./asset.{ending}"]
    put(stage.OverridePrim(f"{PAINT}/Surface"), "metallic", TYPES.Float, 1)


def green(stage: Any, _: str) -> None:
    recolor(stage.OverridePrim(PAINT), GREEN)


def references(stage: Any, ending: str) -> None:
    whole = Sdf.Reference(f"./asset.{ending}", customData={"note": {"kept": "out"}})
    stage.DefinePrim("/Car").GetReferences().AddReference(whole)
    stage.DefinePrim("/Bus").GetReferences().AddReference(f"./asset.{ending}")
    recolor(stage.OverridePrim("/Bus/Looks/Paint"), BLUE)
    stage.DefinePrim("/Part").GetReferences().AddReference(f"./asset.{ending}", PAINT)
    recolor(stage.GetPrimAtPath("/Part"), GREEN)
    stage.DefinePrim("/Copy").GetReferences().AddInternalReference("/Bus/Looks/Paint")
    stage.DefinePrim("/Off").GetReferences().AddInternalReference("/Car")
    stage.GetPrimAtPath("/Off").SetActive(False)


def payloads(stage: Any, ending: str) -> None:
    car = stage.DefinePrim("/Car")
    car.GetPayloads().AddPayload(f"./asset.{ending}")
    car.GetReferences().AddReference(f"./green.{ending}", "/Asset")


def choices(stage: Any, ending: str) -> None:
    car = stage.DefinePrim("/Car")
    stage.SetDefaultPrim(car)
    car.GetReferences().AddReference(f"./asset.{ending}")
    colors = car.GetVariantSets().AddVariantSet("color")
    for name, color in [("blue", BLUE), ("green", GREEN)]:
        colors.AddVariant(name)
        colors.SetVariantSelection(name)
        with colors.GetVariantEditContext():
            recolor(stage.OverridePrim("/Car/Looks/Paint"), color)


def variants(stage: Any, ending: str) -> None:
    for name in ["/Usual", "/Picked"]:
        stage.DefinePrim(name).GetReferences().AddReference(f"./choices.{ending}")
    stage.GetPrimAtPath("/Picked").GetVariantSet("color").SetVariantSelection("blue")


def inherits(stage: Any, ending: str) -> None:
    """The stage's class beats the asset's own value. A specialized prim does not."""
    recolor(stage.CreateClassPrim("/Painted"), GREEN)
    stage.DefinePrim("/Car").GetReferences().AddReference(f"./asset.{ending}")
    base = UsdShade.Material.Define(stage, stage.CreateClassPrim("/Base").GetPath())
    base.GetPrim().SetSpecifier(Sdf.SpecifierClass)
    color = TYPES.Color3f, recolor(base, BLUE)
    preview(base, diffuseColor=color, roughness=(TYPES.Float, 0.4))
    stage.DefinePrim("/Heir").GetInherits().AddInherit("/Base")
    special = stage.DefinePrim("/Special")
    special.GetSpecializes().AddSpecialize("/Base")
    special.GetReferences().AddReference(f"./green.{ending}", PAINT)


def instances(stage: Any, ending: str) -> None:
    for name in ["/First", "/Second"]:
        stage.DefinePrim(name).GetReferences().AddReference(f"./asset.{ending}")
        recolor(stage.OverridePrim(f"{name}/Looks/Paint"), BLUE)
        stage.GetPrimAtPath(name).SetInstanceable(True)


def documents(stage: Any, _: str) -> None:
    """`usd-core` cannot read MaterialX, and says so, but it writes the reference."""
    layer = stage.GetRootLayer()
    for name in ["/Plain", "/Changed"]:
        recipe = Sdf.Reference("../cloth.mtlx", "/MaterialX/Materials")
        Sdf.CreatePrimInLayer(layer, name).specifier = Sdf.SpecifierDef
        layer.GetPrimAtPath(name).referenceList.Prepend(recipe)
    put(stage.OverridePrim("/Changed/Cloth"), "metalness", TYPES.Float, 1)
    put(stage.OverridePrim("/Changed/Cloth"), "specular_roughness", TYPES.Float, 0.6)
    put(stage.OverridePrim("/Changed/Cloth/Pattern/map"), "file", TYPES.Asset, "../tile.1001.png")


def textures(stage: Any, _: str) -> None:
    def colored(name: str, file: str, **options: str) -> Any:
        material = UsdShade.Material.Define(stage, f"/{name}")
        image = texture(material, "Map", file, **options)
        preview(material, diffuseColor=(TYPES.Color3f, image.CreateOutput("rgb", TYPES.Float3)))
        return material, image

    colored("Auto", "../stripes.png")
    colored("Raw", "../stripes.png", space="raw")
    colored("Second", "../stripes.png", primvar="st1")
    material, image = colored("Tiles", "../tile.<UDIM>.png")
    moved = shader(material, "Moved", "UsdTransform2d", scale=(TYPES.Float2, (2, 1)))
    put(
        moved,
        "in",
        TYPES.Float2,
        UsdShade.Output(*image.GetInput("st").GetValueProducingAttributes()),
    )
    put(image, "st", TYPES.Float2, moved.CreateOutput("result", TYPES.Float2))

    material = UsdShade.Material.Define(stage, "/Cut")
    image = texture(material, "Map", "../stripes.png")
    preview(
        material,
        opacity=(TYPES.Float, image.CreateOutput("a", TYPES.Float)),
        roughness=(TYPES.Float, image.CreateOutput("g", TYPES.Float)),
        opacityThreshold=(TYPES.Float, 0.5),
    )
    material = UsdShade.Material.Define(stage, "/Ghost")
    preview(material, opacity=(TYPES.Float, 0.5), opacityMode=(TYPES.Token, "presence"))
    material = UsdShade.Material.Define(stage, "/Encoded")
    color = preview(material, diffuseColor=(TYPES.Color3f, (0.5, 1, 0))).GetInput("diffuseColor")
    color.GetAttr().SetColorSpace("srgb_rec709_scene")
    preview(UsdShade.Material.Define(stage, "/Flat"), displacement=(TYPES.Float, 0.25))
    material = UsdShade.Material.Define(stage, "/Raised")
    output = preview(material, displacement=(TYPES.Float, 0.25)).CreateOutput
    material.CreateDisplacementOutput().ConnectToSource(output("displacement", TYPES.Token))


def networks(stage: Any, _: str) -> None:
    material = UsdShade.Material.Define(stage, "/Both")
    preview(material, diffuseColor=(TYPES.Color3f, RED))
    graph = UsdShade.NodeGraph.Define(stage, "/Both/Graph")
    tint = put(graph, "tint", TYPES.Color3f, put(material, "tint", TYPES.Color3f, GREEN))
    image = shader(graph, "Map", "ND_image_color3", file=(TYPES.Asset, "../stripes.png"))
    image.GetInput("file").GetAttr().SetColorSpace("srgb_texture")
    sampled = TYPES.Color3f, image.CreateOutput("out", TYPES.Color3f)
    product = shader(graph, "Times", "ND_multiply_color3", in1=sampled, in2=(TYPES.Color3f, tint))
    result = graph.CreateOutput("result", TYPES.Color3f)
    result.ConnectToSource(product.CreateOutput("out", TYPES.Color3f))
    kind = "ND_standard_surface_surfaceshader"
    surface = shader(material, "Standard", kind, base_color=(TYPES.Color3f, result))
    material.CreateSurfaceOutput("mtlx").ConnectToSource(surface.CreateOutput("out", TYPES.Token))
    lift = shader(material, "Lift", "ND_displacement_float", displacement=(TYPES.Float, 0.125))
    material.CreateDisplacementOutput("mtlx").ConnectToSource(lift.CreateOutput("out", TYPES.Token))

    for name in ["/OnlyMdl", "/AlsoMdl"]:
        material = UsdShade.Material.Define(stage, name)
        mdl = UsdShade.Shader.Define(stage, f"{name}/Omni")
        mdl.SetSourceAsset("OmniPBR.mdl", "mdl")
        material.CreateSurfaceOutput("mdl").ConnectToSource(mdl.CreateOutput("out", TYPES.Token))
    preview(material, diffuseColor=(TYPES.Color3f, BLUE))


def keys(stage: Any, _: str) -> None:
    stage.SetTimeCodesPerSecond(10)
    material = UsdShade.Material.Define(stage, "/Pulse")
    stage.SetDefaultPrim(material.GetPrim())
    color = recolor(material, GREEN)
    color.Set(RED, 0)
    color.Set(BLUE, 20)
    image = texture(material, "Map", "../tile.1001.png", space="raw")
    for time, level in [(0, 0), (10, 1)]:
        put(image, "scale", TYPES.Float4, None).Set((level,) * 4, time)
    glow = TYPES.Color3f, image.CreateOutput("rgb", TYPES.Float3)
    preview(material, diffuseColor=(TYPES.Color3f, color), emissiveColor=glow)


def animation(stage: Any, ending: str) -> None:
    """The keys start one second late, and take twice as long."""
    stage.SetTimeCodesPerSecond(30)
    late = Sdf.Reference(f"./keys.{ending}", layerOffset=Sdf.LayerOffset(30, 2))
    stage.DefinePrim("/Late").GetReferences().AddReference(late)


def write_tangle() -> None:
    """Random arcs of every kind but specializes, and the same stage as USD flattens it."""
    chance, count = random.Random(1), 6
    layers = [Sdf.Layer.CreateNew(f"binary/tangle{number}.usdc") for number in range(4)]
    layers[0].subLayerPaths.append("./tangle1.usdc")

    def fill(prim: Any, layer: int, group: int, rank: int, depth: int) -> None:
        for _ in range(chance.randrange(3)):
            is_external = layer < 3 and chance.random() < 0.5
            file = f"./tangle{max(layer + 1, 2)}.usdc" if is_external else ""
            ranks = range(4) if is_external else range(rank + 1, 4)
            if ranks:
                target = f"/G{group}_{chance.choice(ranks)}"
                kind = chance.randrange(2 if is_external else 3)
                arc = [Sdf.Reference(file, target), Sdf.Payload(file, target), target][kind]
                [prim.referenceList, prim.payloadList, prim.inheritPathList][kind].Prepend(arc)
        surface = Sdf.PrimSpec(Sdf.PrimSpec(prim, "M", Sdf.SpecifierDef), "S", Sdf.SpecifierDef)
        for name in ["roughness", "metallic", "clearcoat", "occlusion", "ior"]:
            if chance.random() < 0.15:
                Sdf.AttributeSpec(surface, f"inputs:{name}", TYPES.Float).default = chance.random()
        if chance.random() < 0.5:
            prim.variantSelections[chance.choice("xy")] = chance.choice("ab")
        if depth < 2 and chance.random() < 0.3:
            prim.variantSetNameList.Prepend("xy"[depth])
            variant_set = Sdf.VariantSetSpec(prim, "xy"[depth])
            for name in "ab":
                fill(Sdf.VariantSpec(variant_set, name).primSpec, layer, group, rank, depth + 1)

    for number, layer in enumerate(layers):
        for group, rank in [(group, rank) for group in range(count) for rank in range(4)]:
            fill(Sdf.PrimSpec(layer, f"G{group}_{rank}", Sdf.SpecifierDef), number, group, rank, 0)
    stage = Usd.Stage.Open(layers[0])
    for prim in stage.GetPseudoRoot().GetChildren():
        material = UsdShade.Material.Define(stage, prim.GetPath().AppendChild("M"))
        surface = shader(material, "S", "UsdPreviewSurface")
        material.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", TYPES.Token))
    stage.Save()
    stage.Export("binary/tangle_flat.usdc", addSourceFileComment=False)


def write_package() -> None:
    stage = Usd.Stage.CreateNew("root.usdc")
    stage.GetRootLayer().subLayerPaths = ["binary/textures.usdc", "text/documents.usda"]
    stage.Save()
    images = ["stripes.png", "tile.1001.png", "tile.1002.png"]
    with Sdf.ZipFileWriter.CreateNew("package.usdz") as package:
        for name in ["root.usdc", *stage.GetRootLayer().subLayerPaths, "cloth.mtlx", *images]:
            package.AddFile(name)
    os.remove("root.usdc")


STAGES: list[Callable[[Any, str], None]] = [
    *(asset, green, sublayers, references, payloads, choices, variants, inherits, instances),
    *(documents, textures, networks, keys, animation),
]


def main() -> None:
    os.chdir(HERE)
    write_png("stripes.png", [(200, 60, 20, 255), (40, 160, 220, 0)])
    write_png("tile.1001.png", [(255, 128, 0, 255)])
    write_png("tile.1002.png", [(0, 128, 255, 255)])
    Path("cloth.mtlx").write_text(DOCUMENT)
    for folder, ending in [("text", "usda"), ("binary", "usdc")]:
        shutil.rmtree(folder, ignore_errors=True)
        for write in STAGES:
            stage = Usd.Stage.CreateNew(f"{folder}/{write.__name__}.{ending}")
            write(stage, ending)
            stage.GetRootLayer().Save()
    write_tangle()
    write_package()


if __name__ == "__main__":
    main()
