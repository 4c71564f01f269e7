"""Headless Chromium plays the audio that real TensorBoard serves, with each loader, from TensorBoard's own answers."""

import contextlib
import http.server
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import urllib.parse
from pathlib import Path

from real_tensorboard import LOADERS, PATIENCE_SECONDS, tensorboard

SKIPPED = 77
QUIET = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"]
FLAGS = ["--headless", "--disable-gpu", "--disable-sync", "--no-proxy-server", *QUIET]

# As on the dashboard, the element gets its address and its type from the list of clips.
PAGE = """<!doctype html><audio muted><source></audio><script>
const audio = document.querySelector("audio"), source = document.querySelector("source");
const report = outcome => fetch("/report?" + new URLSearchParams({outcome, seconds: audio.currentTime}));
source.onerror = audio.onerror = () => report("error");
audio.onended = () => report("ended");
Object.assign(source, SOURCE);
audio.load();
audio.play();
</script>"""


@contextlib.contextmanager
def page_server(page, reports):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/report?"):
                reports.put(dict(urllib.parse.parse_qsl(urllib.parse.urlparse(self.path).query)))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode())

        def log_message(self, *_arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def play(chromium, source):
    """Returns how playing ended, and at what second."""
    reports = queue.Queue()
    flags = [*FLAGS, "--autoplay-policy=no-user-gesture-required", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    with (
        page_server(PAGE.replace("SOURCE", json.dumps(source)), reports) as url,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        command = [chromium, *flags, f"--user-data-dir={profile}", url]
        browser = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
        try:
            report = reports.get(timeout=PATIENCE_SECONDS)
        finally:
            os.killpg(browser.pid, signal.SIGKILL)  # Its own group, which also holds its helpers.
            browser.wait()
    return report["outcome"], float(report["seconds"])


def main():
    chromium = shutil.which("chromium")
    if chromium is None:
        print("Chromium is not installed")
        sys.exit(SKIPPED)
    with tempfile.TemporaryDirectory() as scratch:
        logs = Path(scratch, "logs")
        subprocess.run([sys.argv[1], logs], check=True, stdout=subprocess.DEVNULL)
        for loader in LOADERS:
            with tensorboard(logs, loader) as board:
                for run in ("fast", "copy"):
                    clip = board.get("plugin/audio/audio", run=run, tag="tone")[0]
                    address = f"{board.url}data/plugin/audio/individualAudio?{clip['query']}"
                    played = play(chromium, {"src": address, "type": clip["contentType"]})
                    assert played == ("ended", 1), (loader, run, clip, played)


main()
