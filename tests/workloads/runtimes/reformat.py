"""usage: reformat.py. Parses, prints and compares the standard library's sources for ever."""

import ast
import difflib
import itertools
from pathlib import Path

for path in itertools.cycle(sorted(Path(ast.__file__).parent.glob("[a-c]*.py"))):
    source = path.read_text()
    printed = ast.unparse(ast.parse(source))
    list(difflib.unified_diff(source.split(), printed.split()))
