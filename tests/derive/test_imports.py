import subprocess
import sys

PROGRAM = """
import sys
import derive.cli, derive.reading.errors, derive.reading.syntax.slashes
from derive import Counterexample, Verdict
derive.reading.syntax.parse("x = 1")
print(*{"sympy", "numpy", "mpmath", "rich"} & set(sys.modules))
"""


def test_the_command_the_parser_and_verdicts_load_nothing_slow():
    loaded = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert loaded.stdout.split() == []
