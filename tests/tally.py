"""Says what Meson's last test run skipped and why, and counts its results: tally.py BUILD"""

import json
import sys
from pathlib import Path

results = [json.loads(line) for line in (Path(sys.argv[1]) / "meson-logs/testlog.json").read_text().splitlines()]
skipped = [result for result in results if result["result"] == "SKIP"]
passed = sum(result["result"] == "OK" for result in results)
for result in skipped:
    print(f"{result['name']}: {result['stdout'].strip()}")
if skipped:
    print("tests/run --all installs what these need.")
print(f"{passed} passed, {len(results) - passed - len(skipped)} failed, {len(skipped)} skipped")
