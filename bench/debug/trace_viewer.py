"""Loads traces into the engine of Chromium's Performance panel, and returns the slices that it would draw."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

IMPORT = """async (text) => {
  const Trace = await import("./models/trace/trace.js");
  const model = Trace.TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(text).traceEvents);
  const {processes, entryToNode} = model.parsedTrace().data.Renderer;
  const threads = [...processes.values()].flatMap((process) => [...process.threads.values()]);
  return threads.flatMap((thread) => thread.entries.map((entry) => {
    const {selfTime, parent} = entryToNode.get(entry);
    return {name: entry.name, thread: thread.name, parent: parent?.entry.name, own_ms: selfTime / 1000};
  }));
}"""


class Viewer:
    """Speaks the DevTools protocol over the browser's pipes."""

    def __init__(self, browser: "subprocess.Popen[bytes]") -> None:
        assert browser.stdin and browser.stdout
        self.requests, self.replies = browser.stdin, browser.stdout
        target = self.call("Target.createTarget", {"url": "devtools://devtools/bundled/devtools_app.html"})
        self.page = self.call("Target.attachToTarget", {**target, "flatten": True})
        deadline = time.monotonic() + 30
        while not self.evaluate("location.protocol == 'devtools:' && document.readyState == 'complete'"):
            assert time.monotonic() < deadline, "DevTools did not load"
            time.sleep(0.2)

    def call(self, method: str, params: dict[str, Any], **session: str) -> Any:
        self.requests.write(json.dumps({"id": 1, "method": method, "params": params, **session}).encode() + b"\0")
        self.requests.flush()
        while "id" not in (reply := json.loads(b"".join(iter(self.next_byte, b"\0")))):
            pass
        return reply["result"]

    def next_byte(self) -> bytes:
        byte: bytes = self.replies.read(1)
        assert byte, "Chromium has exited"
        return byte

    def evaluate(self, script: str) -> Any:
        request = {"expression": script, "returnByValue": True, "awaitPromise": True}
        outcome = self.call("Runtime.evaluate", request, **self.page)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def slices(self, trace: Path) -> list[dict[str, Any]]:
        return list(self.evaluate(f"({IMPORT})({json.dumps(trace.read_text())})"))


@contextmanager
def trace_viewer() -> Iterator[Viewer]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        flags += ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
            try:
                yield Viewer(browser)
            finally:
                browser.terminate()


if __name__ == "__main__":
    with trace_viewer() as viewer:
        for found in viewer.slices(Path(sys.argv[1])):
            print(found)
