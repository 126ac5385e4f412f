"""For each path on standard input, prints a line of JSON: where CPython finds its nodes, or null if it cannot parse it."""

import ast
import json
import re
import sys
import tokenize
import warnings
from collections.abc import Iterator
from itertools import accumulate

# npukit's trees leave these out: nothing in them decides a device.
SKIPPED_FIELDS = {"annotation", "returns", "type_params", "pattern", "guard", "format_spec"}
EXPRESSIONS = {ast.Call: "call", ast.Attribute: "attribute", ast.Subscript: "subscript", ast.Lambda: "lambda"}


def children(node: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(node):
        is_bare_annotation = isinstance(node, ast.AnnAssign) and node.value is None
        is_class_keyword = isinstance(node, ast.ClassDef) and field == "keywords"
        if field not in SKIPPED_FIELDS and not is_bare_annotation and not is_class_keyword:
            yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, ast.AST))


def nodes_in(text: str) -> list[str]:
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", text)
    starts = [0, *accumulate(len(line.encode("utf-16-le")) // 2 for line in lines)]

    def offset(line: int, column: int) -> int:
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode().encode("utf-16-le")) // 2

    found = []
    pending: list[tuple[ast.AST, str]] = [(ast.parse(text), "")]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            scope = f"{scope}.{node.name}"
        if isinstance(node, ast.expr) and type(node) in EXPRESSIONS:
            end = offset(node.end_lineno or 0, node.end_col_offset or 0)
            found.append(f"{EXPRESSIONS[type(node)]} {offset(node.lineno, node.col_offset)}-{end} in {scope}")
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.Return, ast.Import, ast.ImportFrom, ast.With, ast.For)):
            found.append(f"statement {offset(node.lineno, node.col_offset)} in {scope}")
        pending.extend((child, scope) for child in children(node))
    return found


def main() -> None:
    warnings.simplefilter("ignore")
    for path in sys.stdin.read().splitlines():
        try:
            with open(path, "rb") as file:
                encoding, _ = tokenize.detect_encoding(file.readline)
                file.seek(0)
                print(json.dumps(nodes_in(file.read().decode(encoding))))
        except (SyntaxError, UnicodeError):
            print("null")


if __name__ == "__main__":
    main()
