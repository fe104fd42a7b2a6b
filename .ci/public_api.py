"""Compares the public API, as rustdoc shows it, with tests/public_api.txt.

The listing has one sorted line for each thing that a program can rely on, so moving code changes
nothing in it. A line that starts with `+` is not released yet, and may change. Any other must stay.

Usage: public_api.py [--write | --release]
  --write    lists what is new
  --release  does so too, and marks every line as released
"""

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
CRATES = {
    "matgraph": PROJECT,
    "matgraph_editor": PROJECT / "tools/editor",
    "matgraph_store": PROJECT / "store",
}
# Blanket implementations and the methods behind `Deref` come from other crates.
SECTIONS = ("implementations", "trait-implementations", "synthetic-implementations", "foreign")
COMPILERS_OWN = "Freeze|Unpin|UnwindSafe|StructuralPartialEq"
UNRELEASED = "+ "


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


def members(body: list[str]) -> Iterator[str]:
    """The variants, fields or methods in a declaration's lines. A nested block stays with its head."""
    pending: list[str] = []
    for line in body:
        pending.append(line)
        if sum(part.count("{") - part.count("}") for part in pending) == 0 and line[-1] in ",;}":
            yield from declared(pending)
            pending = []
    if pending:
        yield " ".join(pending)


def declared(lines: list[str]) -> Iterator[str]:
    """What a declaration promises. One that users may list in full is a single line, so that an
    added variant, field or required method counts as a break."""
    lines = [line for line in lines if not line.startswith("// ")]
    if len(lines) < 3 or not lines[0].endswith("{"):
        yield " ".join(lines)
        return
    head, inner = lines[0].removesuffix(" {"), list(members(lines[1:-1]))
    if " trait " in head:
        provided = [member for member in inner if member.endswith("{ ... }")]
        yield from (f"{head} {member}" for member in provided)
        inner = sorted(set(inner) - set(provided))
    elif head.startswith("#[non_exhaustive]") or "/* private fields */" in inner:
        yield head
        name = re.sub(r"#\[.*?\] ?|pub (struct|enum) ", "", head)
        yield from (f"{name} has {member}" for member in inner if "private fields" not in member)
        return
    yield " ".join([head, "{", *inner, "}"])


def promises(page: str) -> Iterator[str]:
    for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL):
        yield from declared(list(filter(None, map(plain, declaration.splitlines()))))
    for section in page.split('<h2 id="'):
        if not section.startswith(SECTIONS):
            continue
        owner = ""
        headers = re.findall(r'<h(\d) class="code-header">(.*?)</h\d>', section, re.DOTALL)
        for level, code in headers:
            text = plain(code)
            if simple := re.fullmatch(r"impl(?:<[^>]*>)? (!?\w+) for \w+(?:<[^>]*>)?", text):
                if not re.search(f"^!|{COMPILERS_OWN}", simple[1]):
                    yield f"is {simple[1]}"
            elif level == "3" and " for " in text:
                yield text
            elif level == "3":
                # A generic type's methods may be for some of its forms only.
                owner = f"{text}: " if "<" in text else ""
            elif text.startswith("pub "):
                yield owner + text


def present_api() -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        document(folder)
        pages = [page for crate in CRATES for page in Path(folder, crate).rglob("*.*.html")]
        return {
            f"{'::'.join(page.relative_to(folder).parts[:-1])}::{page.stem.split('.')[1]}: {line}"
            for page in pages
            if 'http-equiv="refresh"' not in page.read_text()
            for line in promises(page.read_text())
        }


def main() -> int:
    listing = LISTING.read_text().splitlines()
    released = {line for line in listing if not line.startswith(UNRELEASED)}
    present = present_api()
    if gone := sorted(released - present):
        print("Released programs may use these, which are gone or changed:", *gone, sep="\n  ")
        return 1
    if sys.argv[1:] == ["--release"]:
        released = present
    wanted = [line if line in released else UNRELEASED + line for line in sorted(present)]
    if sys.argv[1:] in (["--write"], ["--release"]):
        LISTING.write_text("".join(f"{line}\n" for line in wanted))
    elif wanted != listing:
        print("The listing is out of date in:", *sorted(set(wanted) ^ set(listing)), sep="\n  ")
        print("If this is meant, run `python3 .ci/public_api.py --write`.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
