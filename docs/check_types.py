"""Runs mypy on the manual's Python. A page is one program, and keeps its line numbers."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def program_of(text: str) -> str:
    lines = [""] * text.count("\n")
    for block in BLOCK.finditer(text):
        first, code = text.count("\n", 0, block.start(1)), block[1].splitlines()
        lines[first : first + len(code)] = code
    return "\n".join(lines) + "\n"


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
            Path(folder, f"{page.stem.replace('-', '_')}_md.py").write_text(
                program_of(page.read_text("utf-8")), "utf-8"
            )
        return subprocess.call(
            [sys.executable, "-m", "mypy", "--disable-error-code=import-untyped", folder], cwd=ROOT
        )


if __name__ == "__main__":
    sys.exit(main())
