"""Compares the public API, as rustdoc shows it, with tests/public_api.txt.

Usage: public_api.py [--write]
"""

import difflib
import html
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
LISTING = PROJECT / "tests/public_api.txt"
CRATES = {"matgraph": PROJECT, "matgraph_editor": PROJECT / "tools/editor"}
# Blanket implementations and the methods behind `Deref` come from other crates.
SECTIONS = ("implementations", "trait-implementations", "synthetic-implementations", "foreign")
COMPILERS_OWN = "Freeze|Unpin|UnwindSafe|StructuralPartialEq"


def document(folder: str) -> None:
    """Runs rustdoc on what the tests have built, since `cargo doc` would check it all again."""
    build = ["cargo", "test", "--workspace", "--no-run", "--message-format=json"]
    messages = subprocess.run(build, cwd=PROJECT, stdout=subprocess.PIPE, check=True).stdout
    libraries = {
        message["target"]["name"]: message
        for message in map(json.loads, messages.splitlines())
        if message.get("filenames", [""])[0].endswith(".rlib")
    }
    for crate, root in CRATES.items():
        flags = ["--edition=2024", f"--crate-name={crate}", "-Dwarnings", f"--out-dir={folder}"]
        flags += [f'--cfg=feature="{feature}"' for feature in libraries[crate]["features"]]
        flags.append(f"-Ldependency={Path(libraries[crate]['filenames'][0]).parent}")
        for dependency in tomllib.loads((root / "Cargo.toml").read_text())["dependencies"]:
            name = dependency.replace("-", "_")
            flags.append(f"--extern={name}={libraries[name]['filenames'][0]}")
        subprocess.run(["rustdoc", "src/lib.rs", *flags], cwd=root, check=True)


def plain(markup: str) -> str:
    markup = re.sub(r"<summary.*?</summary>|<a href=\"#\".*?</a>", "", markup, flags=re.DOTALL)
    text = html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div")))
    return " ".join(text.split()).replace("( ", "(").replace(", )", ")")


def lines(page: str) -> Iterator[str]:
    for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL):
        yield from filter(None, map(plain, declaration.splitlines()))
    traits = []
    for section in page.split('<h2 id="'):
        if not section.startswith(SECTIONS):
            continue
        for level, code in re.findall(
            r'<h(\d) class="code-header">(.*?)</h\d>', section, re.DOTALL
        ):
            text = plain(code)
            if simple := re.fullmatch(r"impl(?:<[^>]*>)? (!?\w+) for \w+(?:<[^>]*>)?", text):
                traits.append(simple[1])
            elif level == "3" or text.startswith("pub "):
                yield text if level == "3" else f"    {text}"
    if promised := [name for name in traits if not re.search(COMPILERS_OWN, name)]:
        yield f"is {', '.join(promised)}"


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        document(folder)
        pages = [page for crate in CRATES for page in sorted(Path(folder, crate).rglob("*.*.html"))]
        found = [
            line
            for page in pages
            if 'http-equiv="refresh"' not in page.read_text()
            for line in [f"# {page.parent.name}::{page.stem}", *lines(page.read_text()), ""]
        ]
    if sys.argv[1:] == ["--write"]:
        LISTING.write_text("\n".join(found))
    changes = list(difflib.unified_diff(LISTING.read_text().split("\n"), found, lineterm="", n=0))
    if changes:
        print(*changes, "If this is meant, run `python3 .ci/public_api.py --write`.", sep="\n")
    return int(bool(changes))


if __name__ == "__main__":
    sys.exit(main())
