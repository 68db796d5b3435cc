"""How many planted slips `derive check` finds in the test documents, and how many false alarms it raises.

python tests/benchmarks/notes.py [FOLDER ...]     the folders of tests/derive/notes by default
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import derive

NOTES = Path(__file__).parent.parent / "derive" / "notes"


def score(folder):
    slips = json.loads((folder / "slips.json").read_text(encoding="utf-8"))
    start = time.perf_counter()
    findings = derive.check_file(folder)
    alarms = {(Path(each.file).name, each.cell, each.line) for each in findings if each.status == "refuted"}
    planted = {(each["file"], each["cell"], each["line"]) for each in slips}
    carried = {(each["file"], each["cell"], line) for each in slips for line in each.get("also", [])}
    counts = Counter(each.status for each in findings)
    print(
        f"| {folder.name} | {len(alarms & planted)} of {len(planted)} | {len(alarms - planted - carried)} "
        f"| {counts['proved'] + counts['tested']} | {counts['unchecked']} | {time.perf_counter() - start:.0f} s |"
    )
    return findings, planted - alarms, alarms - planted - carried


if __name__ == "__main__":
    print("| Documents | Slips found | False alarms | Confirmed | Unchecked | Time |\n" + "|---" * 6 + "|")
    for each in sys.argv[1:] or sorted(path.parent for path in NOTES.glob("*/slips.json")):
        score(Path(each))
