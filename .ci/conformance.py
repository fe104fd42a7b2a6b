"""Checks the build of `cargo xtask test` against MaterialX, Cycles, real files and WGSL's rules.

Usage: conformance.py TARGET_DIRECTORY SHARED_DIRECTORY CHECK...
"""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, product
from pathlib import Path

import jsonschema
import MaterialX  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

TARGET, SHARED = (Path(argument).resolve() for argument in sys.argv[1:3])
MATGRAPH = TARGET / "debug" / "matgraph"
KIT = SHARED / "conformance"
BLENDER = SHARED / "blender"
PROJECT = Path(__file__).resolve().parent.parent

PATTERNS = ["nodes", "random", "examples-pattern", "testsuite-pattern"]
SHADED = ["lobes", "examples-shaded", "testsuite-shaded"]
EXAMPLES_AND_RANDOM = ["random", "examples-pattern", "examples-shaded"]
FAULT_GROUPS = ["files", "materialx", "gltf", "images", "usd"]
LEAST_WILD_SHARE = 0.98
WILD_BLENDER_MATERIALS = 56
LEAST_DECIBELS = 38
LEAST_INTERPRETED_SHARE = 0.98
EXAMPLES = KIT / "corpus/resources/Materials/Examples"
GALLERY = PROJECT / "examples/gallery"
# A folder, a budget, and the most shaders that it may take.
MOST_SHADERS = [
    (EXAMPLES, [], 6),
    (EXAMPLES, ["--budget=2"], 2),
    (SHARED / "wild/mtlx", [], 55),
    (SHARED / "wild/mtlx", ["--budget=8"], 8),
    (SHARED / "wild/gltf", [], 3),
]

# docs/conformance.md shows what is wrong with each of these references.
WRONG_REFERENCES = {
    "nodes/dot:dot_string/out",
    "nodes/geompropvalueuniform:geompropvalueuniform_string/out",
    "random/dag_42:graph/out",
    "testsuite/pbrlib/surfaceshader/mapped_surfaceshader:UnitMappedShaderMaterial@furnace",
}
# Under an environment, the reference draws hair as a grey highlight.
COLOURLESS_HAIR = {
    "examples/SimpleHair/simple_hair_default:simple_hair_default@furnace",
    "testsuite/pbrlib/bsdf/chiang_hair_bsdf:test_chiang_hair1/out@furnace",
    "testsuite/pbrlib/surfaceshader/chiang_hair_surfaceshader:simple_hair_default@furnace",
}
# It magnifies the error of the reference's `acos`. docs/conformance.md has the evidence.
ILL_CONDITIONED = {"random/dag_55:graph/out"}
# docs/conformance.md says how each of these differs from Cycles' picture.
UNLIKE_CYCLES = {
    "normal_map_diffuse",
    "principled_anisotropic_rotation",
    "principled_coat_tint",
    "principled_thin_film",
}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"NODE_PATH": str(TARGET / "tint" / "node_modules")}
    return subprocess.run(command, capture_output=True, text=True, check=False, env=environment)


def failed_cases(flag: str, groups: list[str], kit: Path = KIT) -> list[str]:
    flags = [f"--bin={MATGRAPH}", flag, "--worst=10000"]
    done = run(sys.executable, kit / "check.py", *flags, *(f"--group={name}" for name in groups))
    print(f"{flag}:\n{done.stdout}")
    if " passed, " not in done.stdout or "exited with status -" in done.stdout + done.stderr:
        sys.exit(done.stderr)
    # Many of Blender's textures are longer than the interpreter takes.
    if flag == "--evaluator=interpreted" and kit == KIT:
        counts = re.findall(r"(\d+) had per-pixel code, and the interpreter ran (\d+)", done.stderr)
        if int(counts[0][1]) < LEAST_INTERPRETED_SHARE * int(counts[0][0]):
            sys.exit(f"the interpreter ran too few: {counts}")
    return [
        case
        for case in re.findall(r"^FAIL (\S+): ", done.stdout, re.MULTILINE)
        if case not in WRONG_REFERENCES
    ]


def interpreted(_: Path) -> Iterator[str]:
    yield from failed_cases("--evaluator=interpreted", EXAMPLES_AND_RANDOM)


def merged(_: Path) -> Iterator[str]:
    yield from failed_cases("--budget=4", EXAMPLES_AND_RANDOM)


def cpu(_: Path) -> Iterator[str]:
    yield from set(failed_cases("--evaluator=cpu", PATTERNS)) - ILL_CONDITIONED


def known_faults(_: Path) -> Iterator[str]:
    groups = (f"--group={name}" for name in FAULT_GROUPS)
    done = run(sys.executable, SHARED / "faults/check.py", f"--bin={MATGRAPH}", *groups)
    print(done.stdout)
    if done.returncode:
        yield done.stdout + done.stderr


def compiled(_: Path) -> Iterator[str]:
    groups = [*PATTERNS, *SHADED, "approximate"]
    yield from set(failed_cases("--evaluator=compiled", groups)) - COLOURLESS_HAIR


def blender(_: Path) -> Iterator[str]:
    groups = ["nodes", "random", "shaded"]
    yield from set(failed_cases("--evaluator=compiled", groups, BLENDER)) - UNLIKE_CYCLES
    done = run(MATGRAPH, "check", BLENDER / "wild", "--also=blend", "--json")
    count = sum(len(file["materials"]) for file in json.loads(done.stdout)["files"])
    print(f"{count} materials of real Blender files load")
    if done.returncode or count < WILD_BLENDER_MATERIALS:
        yield done.stdout[-2000:]


def blender_evaluators(_: Path) -> Iterator[str]:
    for evaluator in ["cpu", "interpreted"]:
        yield from failed_cases(f"--evaluator={evaluator}", ["nodes", "random"], BLENDER)


def wild_files(scratch: Path) -> Iterator[str]:
    wild = SHARED / "wild"
    with (wild / "FILES.tsv").open() as listing:
        rows = list(csv.DictReader(listing, delimiter="\t"))
    valid = {row["file"] for row in rows if row["materialx_1.39.5_validate"] == "valid"}
    report = json.loads(run(MATGRAPH, "check", wild, "--json").stdout)
    broken = {
        Path(file["path"]).relative_to(wild).as_posix()
        for file in report["files"]
        if any(fault["severity"] == "error" for fault in file["diagnostics"])
    }
    print(f"{len(valid - broken)} of {len(valid)} valid MaterialX files have no error")
    if len(valid - broken) < LEAST_WILD_SHARE * len(valid) or not valid:
        yield f"errors in {sorted(valid & broken)}"
    yield from (name for name in broken if name.startswith("gltf/"))

    # The manifest is written last, once naga has accepted every shader.
    done = run(MATGRAPH, "compile", wild, "--pass=forward", "-o", scratch / "shaders")
    if not (scratch / "shaders/manifest.json").exists():
        yield done.stderr[-2000:]
    yield from browser_faults(scratch / "shaders")


def sharing(scratch: Path) -> Iterator[str]:
    for folder, budget, most in MOST_SHADERS:
        stats = json.loads(run(MATGRAPH, "stats", folder, "--json", *budget).stdout)
        del stats["assignments"]
        print(folder.name, *budget, stats)
        shaders = stats["shaders"]
        if shaders > most or stats["interpreted"] or stats["general"]:
            yield f"{folder} {budget}: {stats}"
    for flags, most in [([], 36), (["--pipelines=20"], 20)]:
        stats = json.loads(run(MATGRAPH, "stats", EXAMPLES, "--json", *flags).stdout)
        if stats["pipelines"] > most or stats["general"]:
            yield f"{EXAMPLES} {flags}: {stats['pipelines']} pipelines, {stats['general']} general"
    for folder, flag in product([EXAMPLES, GALLERY], ["--budget=2", "--budget=0"]):
        run(MATGRAPH, "compile", folder, "--pass=forward", flag, "-o", scratch).check_returncode()
        yield from browser_faults(scratch)


def browser_faults(folder: Path) -> Iterator[str]:
    shaders = sorted(folder.glob("*.wgsl"))
    tint = run("node", SHARED / "tools/tint_check.mjs", *shaders)
    print(f"naga and Tint were given {len(shaders)} shaders")
    if tint.returncode:
        yield f"Tint: {(tint.stdout + tint.stderr)[-2000:]}"


def targets(scratch: Path) -> Iterator[str]:
    tools = Path(os.environ["SHADER_TOOLS"])
    checks: list[tuple[str, str, list[Path | str]]] = [
        ("spirv", "*.spv", [tools / "spirv-val", "--target-env", "vulkan1.1"]),
        ("glsl", "*.[fv][re][ar][gt]", [tools / "glslangValidator"]),
    ]
    for target, pattern, validator in checks:
        flags = [f"--target={target}", f"--output={scratch}"]
        run(MATGRAPH, "compile", EXAMPLES, GALLERY, *flags).check_returncode()
        files = sorted(scratch.glob(pattern))
        print(f"{validator[0]} was given {len(files)} files")
        for done in (run(*validator, file) for file in files):
            if done.returncode:
                yield done.stdout + done.stderr
        if not files:
            yield f"there is no {target}"


def packs(scratch: Path) -> Iterator[str]:
    def draw(path: Path) -> NDArray[np.float32]:
        out = scratch / "sheet.npy"
        run(MATGRAPH, "render", path, "--size=48", "-o", out).check_returncode()
        sheet: NDArray[np.float32] = np.load(out)[..., :3].clip(0, 1)
        return sheet

    sources, pack = draw(EXAMPLES), scratch / "examples.mglib"
    run(MATGRAPH, "pack", EXAMPLES, "--no-compression", "-o", pack).check_returncode()
    if not np.array_equal(draw(pack), sources):
        yield "a pack without compression differs from its sources"
    run(MATGRAPH, "pack", EXAMPLES, "-o", pack).check_returncode()
    errors = (draw(pack) - sources) ** 2
    decibels = -10 * np.log10(errors[errors > 0].mean())
    print(f"a compressed pack has {decibels:.1f} dB, over the values that differ")
    if decibels < LEAST_DECIBELS:
        yield f"a compressed pack has {decibels} dB"


def fox(scratch: Path) -> Iterator[str]:
    def draw(*flags: str) -> NDArray[np.float32]:
        model, out = SHARED / "wild/gltf/Fox.glb", scratch / "fox.npy"
        done = run(MATGRAPH, "render", model, "--animation=Run", "--size=128", *flags, "-o", out)
        done.check_returncode()
        picture: NDArray[np.float32] = np.load(out)[..., :3]
        return picture

    def orange(picture: NDArray[np.float32]) -> NDArray[np.bool_]:
        return picture[..., 0] > 1.5 * picture[..., 2]

    shadows = []
    for moment in ["--time=0.1", "--time=0.6"]:
        forward, deferred = draw(moment, "--floor"), draw(moment, "--floor", "--deferred")
        if (np.abs(forward - deferred).max(axis=2) > 0.01).mean() > 0.002:
            yield f"forward and deferred differ at {moment}"
        # The floor is grey, and the sun gives it a seventh of its light.
        floor = (np.abs(forward[..., 0] / forward[..., 2] - 1) < 0.1) & (forward[..., 0] > 0.1)
        shadows.append(floor & (forward[..., 0] < 0.93 * np.median(forward[floor][:, 0])))
        if min(orange(forward).mean(), shadows[-1].mean()) < 0.02:
            yield f"the fox or its shadow is missing at {moment}"
    if (shadows[0] ^ shadows[1]).mean() < 0.005:
        yield "the shadow does not move"


def exports(scratch: Path) -> Iterator[str]:
    sources = [*EXAMPLES.rglob("*.mtlx")]
    sources += [*SHARED.glob("wild/gltf/**/*.gl*"), *SHARED.glob("samples/*")]
    sources += PROJECT.glob("examples/materials/*")
    for number, source in enumerate(sources):
        if run(MATGRAPH, "convert", source, "-o", scratch / f"{number}.mtlx").returncode:
            yield f"{source} does not convert"
    library = MaterialX.createDocument()
    folders = MaterialX.getDefaultDataLibraryFolders()
    MaterialX.loadLibraries(folders, MaterialX.getDefaultDataSearchPath(), library)
    documents = [*scratch.glob("*.mtlx"), *(TARGET / "tmp/exports").iterdir()]
    print(f"MaterialX was given {len(documents)} exported documents")
    for path in documents:
        document = MaterialX.createDocument()
        MaterialX.readFromXmlFile(document, str(path))
        document.setDataLibrary(library)
        is_valid, message = document.validate()
        if not is_valid:
            yield f"{path}: {message}"


def own_materials() -> list[Path]:
    return [*(PROJECT / "examples").rglob("*.mat.*"), *(SHARED / "samples").iterdir()]


def schema(_: Path) -> Iterator[str]:
    text = (PROJECT / "docs/material.schema.json").read_text()
    validator = jsonschema.Draft7Validator(json.loads(text))
    for path in own_materials():
        material = (tomllib if path.suffix == ".toml" else json).loads(path.read_text())
        yield from (f"{path}: {error.message}" for error in validator.iter_errors(material))
    if validator.is_valid({"format": 1, "nodes": {"a": {"op": "mix", "amount": 1}}}):
        yield "the schema allows a port that does not exist"


CHECKS: list[Callable[[Path], Iterator[str]]] = [
    compiled,
    interpreted,
    merged,
    cpu,
    blender,
    blender_evaluators,
    known_faults,
    packs,
    wild_files,
    targets,
    sharing,
    exports,
    fox,
    schema,
]


def faults_of(check: Callable[[Path], Iterator[str]]) -> list[str]:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        faults = [f"{check.__name__}: {fault}" for fault in check(Path(scratch))]
    print(f"{time.monotonic() - start:5.0f} s  conformance: {check.__name__}", flush=True)
    return faults


def main() -> int:
    by_name = {check.__name__: check for check in CHECKS}
    checks = [by_name[name] for name in sys.argv[3:]]
    # Each check keeps about one core busy.
    with ThreadPoolExecutor(2) as pool:
        faults = [*chain.from_iterable(pool.map(faults_of, checks))]
    print("\n".join(faults) or "all conform")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
