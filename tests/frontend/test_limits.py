import ast

from qbnn_ir.support import limits
from tests.models import EXAMPLES

ROOT = EXAMPLES.parent
MANUAL = (ROOT / "docs" / "limits.md").read_text("utf-8").lower()


def test_the_manual_gives_each_shared_limit_its_value():
    shared = [limit for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    rows = [f"| {limit.what} | {limit.most:,} |".lower() for limit in shared]
    assert rows and [row for row in rows if row not in MANUAL] == []


def test_the_manual_names_every_limit_in_the_source():
    sources = [*ROOT.glob("qbnn_ir/**/*.py"), *ROOT.glob("backends/**/*.py")]
    texts = (text for path in sources if "Limit(" in (text := path.read_text("utf-8")))
    names = [
        node.args[0].value.lower()
        for text in texts
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "Limit"
        and isinstance(node.args[0], ast.Constant)
    ]
    assert names and [name for name in names if f"| {name} |" not in MANUAL] == []
