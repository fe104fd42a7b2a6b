"""Makes the files of this folder with Blender: `pip install bpy==5.0.1 pillow`, on Python 3.11.

`cycles.png` has a tile for each of the materials that `names.txt` lists, on the mesh of `model.glb`.
"""

import math
import tempfile
from pathlib import Path
from typing import Any

import bpy  # type: ignore[import-not-found]
from PIL import Image  # type: ignore[import-not-found, unused-ignore]
from recipes import EMITTED, SHADED, Recipe, Tree, library_group

FOLDER = Path(__file__).resolve().parent
TILE = 32


def make_library() -> None:
    path = str(FOLDER / "library.blend")
    bpy.data.libraries.write(path, {library_group()}, fake_user=True, compress=True)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.node_groups = ["Negative"]
    bpy.data.libraries[0].filepath = "//library.blend"


def make_model() -> Any:
    """An egg off its own origin, in two parts, so that neither part's bounds are the mesh's."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=16, ring_count=10)
    model = bpy.context.object
    mesh = model.data
    mesh.shade_smooth()
    for vertex in mesh.vertices:
        x, y, z = vertex.co
        vertex.co = (1.2 * x + 0.3, 0.8 * y - 0.2, z + 0.4)
    for name in ["Top", "Bottom"]:
        mesh.materials.append(bpy.data.materials.new(name))
    for face in mesh.polygons:
        face.material_index = int(face.center.z < 0.5)
    second = mesh.uv_layers.new(name="Second")
    paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    for loop in mesh.loops:
        x, y, z = mesh.vertices[loop.vertex_index].co
        second.uv[loop.index].vector = (0.4 + 0.3 * x, 0.3 + 0.4 * z)
        paint.data[loop.vertex_index].color = (0.5 + 0.3 * z, 0.5 + 0.3 * y, 0.4 + 0.3 * x, 1)
    mesh.color_attributes.render_color_index = mesh.color_attributes.active_color_index = 0
    model.location, model.rotation_euler = (-0.2, 0.1, -0.2), (0.4, 0.3, 0.7)
    model.scale = (0.7, 0.9, 0.8)
    bpy.ops.export_scene.gltf(filepath=str(FOLDER / "model.glb"), export_vertex_color="ACTIVE")
    pin = bpy.data.objects.new("Pin", None)
    pin.location, pin.rotation_euler, pin.scale = (0.2, -0.3, 0.1), (0.5, 0, 1), (1, 2, 1.5)
    bpy.context.scene.collection.objects.link(pin)
    return model


def make_material(name: str, recipe: Recipe) -> Any:
    material = bpy.data.materials.new(name)
    material.displacement_method = "BOTH"
    t = Tree(material.node_tree)
    result = recipe(t)
    if not result.is_linked:
        t.node("OutputMaterial", {0: result})
    return material


def draw(model: Any, materials: list[Any]) -> None:
    """The camera sees from -1 to 1 at the origin. Values are stored as they are, from pixel centres."""
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(math.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.angle = 2 * math.atan(0.25)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = TILE
    scene.render.dither_intensity, scene.view_settings.view_transform = 0, "Raw"
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    strip = Image.new("RGBA", (TILE, TILE * len(materials)))
    with tempfile.TemporaryDirectory() as scratch:
        scene.render.filepath = f"{scratch}/tile.png"
        for row, material in enumerate(materials):
            for slot in model.material_slots:
                slot.material = material
            bpy.ops.render.render(write_still=True)
            strip.paste(Image.open(scene.render.filepath), (0, TILE * row))
    strip.save(FOLDER / "cycles.png", optimize=True)


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    make_library()
    model = make_model()
    materials = [make_material(name, recipe) for name, recipe in (EMITTED | SHADED).items()]
    draw(model, materials[: len(EMITTED)])
    (FOLDER / "names.txt").write_text("".join(f"{name}\n" for name in EMITTED))
    # The mesh tells which layer a name means.
    kept = {*materials, model.data}
    bpy.data.libraries.write(str(FOLDER / "materials.blend"), kept, fake_user=True, compress=True)


if __name__ == "__main__":
    main()
