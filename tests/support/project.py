"""Runs the built tool in a folder of its own."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUKERN_TEST_BUILD", ROOT / "build")).resolve()
TOOL = BUILD / "bin" / "gpukern"
DATA = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "gpukern"  # What ./dev installs.
SAMPLES = ROOT / "share" / "examples" / "kernels"


def kernel(value="1", before=""):
    """A program whose PTX shows `value`."""
    return f'{before}\nextern "C" __global__ void k(int* out) {{ *out = {value}; }}\n'


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


class Project:
    def __init__(self, base, name="work"):
        self.base = base
        self.folder = base / name
        self.folder.mkdir()
        self.cache = base / "cache"
        self.tool = TOOL
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("GPUKERN_")}
        self.env["GPUKERN_CACHE_DIR"] = str(self.cache)

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        """`content` is text, bytes, or a value to write as JSON."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def add_samples(self):
        shutil.copytree(SAMPLES, self.folder, dirs_exist_ok=True)

    def clone(self, name):
        """Another checkout of the same files, with the same cache."""
        other = Project(self.base, name)
        shutil.copytree(self.folder, other.folder, dirs_exist_ok=True, symlinks=True)
        other.env = dict(self.env)
        return other

    def start(self, *words, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "cwd": self.folder, "env": self.env, **options}
        return subprocess.Popen([self.tool, *map(str, words)], errors="replace", **options)

    def run(self, *words, code=0, stdin="", **options):
        """Asserts the exit code, unless `code` is None."""
        done = subprocess.run([self.tool, *map(str, words)], cwd=self.folder, env=self.env, input=stdin,
                              capture_output=True, errors="replace", timeout=600, **options)
        assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def result(self, *words, **options):
        """The only result of a command."""
        (result,) = self.json(*words, **options)["results"]
        return result

    def status(self, *words):
        return self.result("compile", *words)["status"]

    def ptx(self, *words, **options):
        return self.run("compile", *words, "-o", "-", **options).stdout

    def error(self, *words, code=2, **options):
        """What a command that must fail says."""
        return self.run(*words, code=code, **options).stderr

    def cache_files(self):
        return sorted(path for path in self.cache.rglob("*") if path.is_file())

    def stored_files(self, shelf="*"):
        """The entries, blobs and notes."""
        return sorted(self.cache.glob(f"v1/{shelf}/??/[0-9a-f]*"))
