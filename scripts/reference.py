"""Writes docs/reference/ from the public headers and the examples in tests/docs/examples/.

Doxygen says which names there are, and where. Their text is cut from the headers, since Doxygen drops `requires`
clauses and gives a comment to only the first of the declarations that it covers.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

OUTPUT = Path("docs/reference")
EXAMPLES = Path("tests/docs/examples")
COLUMNS = 120


@dataclass(frozen=True)
class Page:
    stem: str
    title: str
    introduction: str
    headers: str
    """Patterns below `tandem/`, without `.hpp`. Every public name in these is on the page, in this order."""


CORE = "Include `<tandem/tandem.hpp>`. The names are in `namespace tandem`."
PAGES = [
    Page(
        "runtime",
        "Runtime and queues",
        f"{CORE} To use `Ring` alone, include its header. See also [Programming](../programming.md).",
        "runtime/runtime runtime/runtime_options queues/failure devices/device_info devices/node_share runtime/queue "
        "runtime/queue_options runtime/work_list runtime/library_task queues/grid runtime/event "
        "runtime/task_options queues/signal queues/error queues/ring queues/packet queues/doorbell",
    ),
    Page(
        "buffers",
        "Buffers and accesses",
        f"{CORE} See also [Programming](../programming.md#accesses).",
        "runtime/buffer memory/placement runtime/host_access runtime/box_access runtime/append_list "
        "runtime/zero_copy_resource runtime/access memory/footprint memory/footprint_rule queues/range queues/box",
    ),
    Page(
        "kernels",
        "Inside a kernel",
        f"{CORE} See also [Programming](../programming.md#kernels).",
        "devices/item devices/view devices/group devices/warp devices/atomics devices/appender devices/reducer "
        "devices/operations devices/native_stream devices/jpeg_engines "
        "devices/kernel devices/kernel_lambda devices/kernel_code",
    ),
    Page(
        "source",
        "Kernels from source",
        "Include `<tandem/jit.hpp>`, and link `Tandem::jit`. The names are in `namespace tandem`. "
        "See also [Kernels from source text](../source-kernels.md).",
        "jit jit/*",
    ),
    Page(
        "graphs",
        "Graphs and pipelines",
        f"{CORE} See also [Graphs](../low-latency.md#graphs) and [Pipelines](../pipelines.md).",
        "runtime/graph runtime/pipeline_builder runtime/pipeline runtime/pipeline_core runtime/stage_cut",
    ),
    Page(
        "scheduling",
        "Scheduling and power",
        f"{CORE} See also [Scheduling](../scheduling.md) and [Power](../power.md).",
        "scheduler/policy scheduler/objective runtime/stats devices/power runtime/workload",
    ),
    Page(
        "algorithms",
        "Algorithms",
        "Include `<tandem/algorithms.hpp>`. The names are in `namespace tandem`. "
        "See also [Algorithms](../algorithms.md).",
        "algorithms algorithms/transform algorithms/reduce algorithms/scan algorithms/* algorithms/detail/basics",
    ),
    Page(
        "detector",
        "The detector",
        "Include each header from `tandem/haar/`, and link `Tandem::haar`. The names are in `namespace tandem::haar`. "
        "See also [The detector](../detector.md) and [Pictures](../pictures.md).",
        "haar/detector haar/cascade haar/image haar/image_file haar/*",
    ),
    Page(
        "lab",
        "The lab",
        "Include `<tandem/lab.hpp>`. The names are in `namespace tandem::lab`. See also [The lab](../lab.md).",
        "lab lab/experiments lab/result lab/report lab/*",
    ),
]
# Their opening comments and their macros are for Tandem's own code.
MOSTLY_PRIVATE = {"basics.hpp", "kernel_code.hpp", "pipeline_core.hpp", "work_list.hpp"}
# These are only for passing on, so their members are left out.
OPAQUE = {("access.hpp", "Access"), ("task_options.hpp", "TaskOption")}

DOXYFILE = """
QUIET = YES
WARNINGS = NO
WARN_IF_DOC_ERROR = NO
EXTRACT_ALL = YES
EXTRACT_STATIC = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
SEARCH_INCLUDES = NO
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
PREDEFINED = TANDEM_KERNEL= TANDEM_INLINE=
"""
TOKEN = re.compile(r"""//.*|"(?:\\.|[^"])*"|::|requires \{|[][(){};:]""")
NOISE = re.compile(
    r"\[\[\w+\]\] |\b(TANDEM_INLINE|TANDEM_KERNEL|inline) |Compiler /\*compiler\*/ = \{\}"
    r"|class Compiler = detail::ThisCompiler, |, class Compiler = detail::ThisCompiler"
)


@dataclass(frozen=True, order=True)
class Declaration:
    header: Path
    line: int
    """Counted from 0, at the `template` if there is one."""
    name: str = field(compare=False)
    kind: str = field(compare=False)
    members: tuple["Declaration", ...] = field(compare=False, default=())


@dataclass
class Section:
    """One name, with all its overloads."""

    name: str
    page: Page
    anchor: str
    declarations: list[Declaration] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)

    def link(self, source: Page | None) -> str:
        return f"[`{self.name}`]({'' if source == self.page else self.page.stem + '.md'}#{self.anchor})"


@cache
def lines_of(header: Path) -> list[str]:
    return header.read_text(encoding="utf-8").splitlines()


@cache
def headers_of(page: Page) -> list[Path]:
    headers: list[Path] = []
    for pattern in page.headers.split():
        headers += sorted(Path().glob(f"*/include/tandem/{pattern}.hpp")) or sys.exit(f"no header is {pattern}.hpp")
    return list(dict.fromkeys(headers))


# Asking Doxygen.


def locate(node: Element, name: str, members: tuple[Declaration, ...] = ()) -> Declaration:
    place = next(node.iterfind("location")).attrib
    header, line = Path(place["file"]), int(place["line"]) - 1
    while not re.search(r"^\s*(//|#|$)|([;{}]|public:)\s*(//.*)?$", lines_of(header)[line - 1]):
        line -= 1
    return Declaration(header, line, name, node.attrib["kind"], members)


def public_parts(scope: Element, compounds: dict[str, Element]) -> set[Declaration]:
    """What a namespace or a class declares, without specialisations, deduction guides and friend classes."""
    parts = set()
    for inner in scope.iterfind("innerclass[@prot='public']"):
        if "<" not in (inner.text or ""):
            node = compounds[inner.attrib["refid"]]
            parts.add(locate(node, (inner.text or "").split("::")[-1], tuple(sorted(public_parts(node, compounds)))))
    for node in scope.iterfind("sectiondef/memberdef[@prot='public']"):
        name, kind, arguments = node.findtext("name", ""), node.get("kind"), node.findtext("argsstring", "")
        if f"-> {name}<" not in arguments and (kind != "friend" or arguments):
            parts.add(locate(node, name))
    return parts


def public_declarations(headers: list[Path]) -> list[Declaration]:
    with tempfile.TemporaryDirectory() as folder:
        settings = f'{DOXYFILE}OUTPUT_DIRECTORY = "{folder}"\nINPUT = {" ".join(map(str, headers))}\n'
        subprocess.run(["doxygen", "-"], input=settings, text=True, check=True)
        roots = [ElementTree.parse(file).getroot() for file in Path(folder).glob("xml/*.xml")]
    compounds = {node.attrib["id"]: node for root in roots for node in root.iterfind("compounddef")}
    found = set()
    for node in compounds.values():
        scopes = node.findtext("compoundname", "").split("::")
        if "detail" in scopes:
            continue
        if node.get("kind") == "concept":
            found.add(locate(node, scopes[-1]))
        elif node.get("kind") == "namespace":
            found |= public_parts(node, compounds)
        elif node.get("kind") == "file" and scopes[0] not in MOSTLY_PRIVATE:
            found |= {part for part in public_parts(node, compounds) if part.kind == "define"}
    if not any(part.kind == "concept" for part in found):
        sys.exit("this Doxygen does not know concepts: 1.9.2 or later is needed")
    return sorted(found)


# Cutting text from the headers.


def first_line(declaration: Declaration) -> int:
    """For a macro, that of the `#if` which chooses its value."""
    lines, line = lines_of(declaration.header), declaration.line
    if declaration.kind == "define" and lines[line - 1].startswith(("#if", "#el")):
        while not lines[line].startswith("#if"):
            line -= 1
    return line


def comment_start(declaration: Declaration) -> int:
    line = first_line(declaration)
    while lines_of(declaration.header)[line - 1].lstrip().startswith("//"):
        line -= 1
    return line


def comment_of(declaration: Declaration) -> list[str]:
    return [line.strip() for line in lines_of(declaration.header)[comment_start(declaration) : first_line(declaration)]]


def follows_gap(declaration: Declaration) -> bool:
    return not lines_of(declaration.header)[comment_start(declaration) - 1]


def prose(comment: list[str]) -> str:
    return "\n".join(re.sub(r"^///? ?", "", line) for line in comment)


def opening_comment(header: Path) -> str:
    match = re.match(r"(?:#.*\n|\n)+((?://(?!/).*\n)+)", header.read_text(encoding="utf-8"))
    return prose(match[1].splitlines()) if match and header.name not in MOSTLY_PRIVATE else ""


def head_of(declaration: Declaration) -> str:
    """Its text up to the body, the member initialisers or the semicolon, and any `///<` comment behind that."""
    text = "\n".join(lines_of(declaration.header)[declaration.line :])
    ends = {"function": ";{:", "friend": ";{", "class": ";{", "struct": ";{"}.get(declaration.kind, ";")
    depth = 0
    for token in TOKEN.finditer(text):
        if depth == 0 and token[0] in ends:
            remark = re.match(r" +///<.*", text[token.end() :])
            return NOISE.sub("", textwrap.dedent(text[: token.start()])).rstrip() + ";" + (remark[0] if remark else "")
        depth += (token[0] in ("(", "[", "{", "requires {")) - (token[0] in (")", "]", "}"))
    sys.exit(f"{declaration.header}:{declaration.line + 1}: found no end of {declaration.name}")


def split_template(head: str) -> tuple[str, str]:
    match = re.match(r"(template <.*?>\n)?(.*)", head, re.DOTALL)
    assert match
    return match[1] or "", match[2]


def wrap(code: str, opener: str, width: int) -> str:
    """Breaks a list of parameters after its commas, but not inside a type."""
    pieces: list[str] = []
    for piece in re.split(r"(?<=,) ", " ".join(code.split())):
        if len(pieces) > 1 and pieces[-1].count("<") > pieces[-1].count(">"):
            pieces[-1] += " " + piece
        else:
            pieces.append(piece)
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(lines[-1]) + len(piece) < width:
            lines[-1] += " " + piece
        else:
            lines.append(" " * (lines[0].find(opener) + 1) + piece)
    return "\n".join(lines)


def class_body(members: tuple[Declaration, ...], width: int) -> str:
    text, is_internal, gap = "", False, False
    for member in members:
        comment = comment_of(member)
        gap |= follows_gap(member)
        if comment or follows_gap(member):
            is_internal = "For Tandem's own" in prose(comment)
        if is_internal or "detail::" in split_template(head_of(member))[1].split(" requires")[0]:
            continue
        text += "\n" * (gap and bool(text)) + "\n".join([*comment, code_of(member, width)]) + "\n"
        gap = False
    return textwrap.indent(text, "    ")


def code_of(declaration: Declaration, width: int = COLUMNS) -> str:
    if declaration.kind == "define":
        lines = lines_of(declaration.header)[first_line(declaration) :]
        return "\n".join(lines[: lines.index("#endif") + 1 if lines[0].startswith("#if") else 1])
    template, rest = split_template(head_of(declaration))
    template = template and wrap(template, "<", width) + "\n"
    if declaration.kind in ("function", "friend"):
        signature, *constraint = re.split(r" (?=requires\b)", " ".join(rest.split()), maxsplit=1)
        return template + "\n    ".join([wrap(signature, "(", width), *constraint])
    if declaration.kind in ("class", "struct") and (declaration.header.name, declaration.name) not in OPAQUE:
        body = class_body(declaration.members, width - 4)
        access = "public:\n" * (declaration.kind == "class")
        return template + rest[:-1] + (f" {{\n{access}{body}}};" if body else " {};")
    if "detail::" in rest:
        rest = re.sub(r"( =|\{).*", " = /* unspecified */;", rest, count=1, flags=re.DOTALL)
    return template + rest


# Writing the pages.


def collect_sections() -> tuple[dict[Page, dict[str, Section]], dict[Path, str]]:
    """The names of each page, and the anchor of each header. Overloads go to the first page that has one."""
    declarations = public_declarations([header for page in PAGES for header in headers_of(page)])
    sections: dict[Page, dict[str, Section]] = {}
    header_anchors = {}
    by_name: dict[tuple[str, str], Section] = {}
    for page in PAGES:
        sections[page] = {}
        used: Counter[str] = Counter()
        anchor_for(page.title, used)
        for header in headers_of(page):
            header_anchors[header] = anchor_for(header.name, used)
            for declaration in (each for each in declarations if each.header == header):
                key = (namespace_of(header), declaration.name)
                if key not in by_name:
                    by_name[key] = Section(declaration.name, page, anchor_for(declaration.name, used))
                    sections[page][declaration.name] = by_name[key]
                by_name[key].declarations.append(declaration)
    return sections, header_anchors


def namespace_of(header: Path) -> str:
    """Below `tandem`, as a prefix."""
    return f"{header.parts[0]}::" if f"namespace tandem::{header.parts[0]} {{" in lines_of(header) else ""


def anchor_for(heading: str, used: Counter[str]) -> str:
    """As GitHub makes them."""
    anchor = re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
    used[anchor] += 1
    return anchor if used[anchor] == 1 else f"{anchor}-{used[anchor] - 1}"


def fenced(code: str) -> str:
    return f"```cpp\n{code}\n```"


def add_examples(page: Page, sections: dict[str, Section]) -> Iterator[str]:
    """Gives each example to the first name that it shows, and a link to the others. Yields what is wrong.

    An example runs from its `// Shows:` to the next, to `// Not shown`, or to the end of the namespace.
    """
    file = EXAMPLES / f"{page.stem}.cpp"
    pattern = r"^// Shows: (.*)\n((?s:.*?))\n+(?=// Shows: |// Not shown|\}  // namespace)"
    text = "".join(part.read_text(encoding="utf-8") for part in sorted(EXAMPLES.glob(f"{page.stem}.[ch]pp")))
    for shown, code in re.findall(pattern, text, re.MULTILINE):
        names = shown.split(", ")
        yield from (f"{file}: {name} is no name of this page" for name in names if name not in sections)
        known = [sections[name] for name in names if name in sections]
        for section in known:
            is_first = section is known[0]
            section.examples.append(
                f"Example:\n\n{fenced(code)}" if is_first else f"Example: see {known[0].link(page)}."
            )
    for section in sections.values():
        if not section.examples:
            yield f"{file}: no example has `// Shows: {section.name}`"


def contract_of(declaration: Declaration, neighbours: list[Declaration]) -> str:
    """Its own comment, or else that of the declaration which it follows with no blank line between."""
    if comment_of(declaration) or follows_gap(declaration) or declaration.kind == "define":
        return prose([line for line in comment_of(declaration) if line.startswith("///")])
    earlier = [other for other in neighbours if other.header == declaration.header and other < declaration]
    return contract_of(max(earlier), neighbours) if earlier else ""


def section_blocks(section: Section, neighbours: list[Declaration], header_anchor: str) -> Iterator[str]:
    yield f"### `{section.name}`"
    # An overload without a comment shares that of the one before.
    groups: list[list[Declaration]] = []
    for declaration in section.declarations:
        if groups and not comment_of(declaration) and groups[-1][0].header == declaration.header:
            groups[-1].append(declaration)
        else:
            groups.append([declaration])
    for group in groups:
        blocks = [fenced("\n".join(map(code_of, group))), contract_of(group[0], neighbours)]
        # What holds for a whole type is read before its members.
        yield from reversed(blocks) if group[0].kind in ("class", "struct", "enum") else blocks
    header = section.declarations[0].header
    if opening_comment(header):
        yield f"See also the notes on [`{header.name}`](#{header_anchor})."
    yield from section.examples


def page_blocks(page: Page, sections: list[Section], header_anchors: dict[Path, str]) -> Iterator[str]:
    yield f"# {page.title}"
    yield page.introduction.replace(" See also", "\nSee also")
    yield "\n".join(section.link(page) + "," for section in sections)[:-1]
    neighbours = [declaration for section in sections for declaration in section.declarations]
    for header in headers_of(page):
        yield f"## [`{header.name}`](../../{header})"
        # Lines that each explain a macro become a list.
        yield re.sub(r"^(TANDEM_\w+):", r"- `\1`:", opening_comment(header), flags=re.MULTILINE)
        for section in sections:
            if section.declarations[0].header == header:
                yield from section_blocks(section, neighbours, header_anchors[header])


def index_blocks(sections: list[Section]) -> Iterator[str]:
    yield "# Index"
    yield "Every public name. [The API](../api.md) has the pages by topic."
    by_letter: dict[str, list[str]] = {}
    for section in sorted(sections, key=lambda section: section.name.lower()):
        link = section.link(None).replace("`", "`" + namespace_of(section.declarations[0].header), 1)
        by_letter.setdefault(section.name[0].upper(), []).append(link)
    for letter, links in by_letter.items():
        yield f"## {letter}"
        yield ",\n".join(links)


def markdown(blocks: Iterator[str]) -> str:
    notice = "<!-- Written by scripts/reference. Change the headers or tests/docs/examples/, and run it again. -->"
    return "\n\n".join([notice, *filter(None, blocks)]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/reference", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is out of date")
    only_check = parser.parse_args().check

    sections, header_anchors = collect_sections()
    problems = [problem for page in PAGES for problem in add_examples(page, sections[page])]
    texts = {
        OUTPUT / f"{page.stem}.md": markdown(page_blocks(page, list(sections[page].values()), header_anchors))
        for page in PAGES
    }
    texts[OUTPUT / "README.md"] = markdown(index_blocks([each for page in PAGES for each in sections[page].values()]))

    for file in sorted({*texts, *OUTPUT.glob("*.md")}):
        if texts.get(file) == (file.read_text(encoding="utf-8") if file.exists() else None):
            continue
        if only_check:
            problems.append(f"{file} is out of date: run scripts/reference")
        elif file in texts:
            OUTPUT.mkdir(exist_ok=True)
            file.write_text(texts[file], encoding="utf-8")
        else:
            file.unlink()
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
