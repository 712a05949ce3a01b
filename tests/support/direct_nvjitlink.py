"""An oracle: nvJitLink called directly. As a program, it knows nothing of gpukern:

    direct_nvjitlink.py NVRTC NVJITLINK < jobs

It makes a JSON list of links, compiling their sources first, and prints all that nvJitLink answers.
"""

import ctypes
import hashlib
import json
import sys
from pathlib import Path

from direct_nvrtc import c_strings, compile_here, load
from project import DATA

NEWEST = DATA / "cuda-fatbin/lib/libnvJitLink.so.13"
TYPES = {"cubin": 1, "ptx": 2, "ltoir": 3, "fatbin": 4, "o": 5, "a": 6, "any": 10}


class Link:
    """`spelling` makes a symbol of a function's name."""

    def __init__(self, library, options, spelling="nvJitLink{}"):
        self.library, self.spelling, self.handle = ctypes.CDLL(str(library)), spelling, ctypes.c_void_p()
        self.codes = [self.function("Create")(ctypes.byref(self.handle), len(options), c_strings(options))]

    def function(self, name):
        return getattr(self.library, self.spelling.format(name))

    def call(self, name, *arguments):
        self.codes.append(self.function(name)(self.handle, *arguments))

    def add(self, kind, code, name):
        self.call("AddData", TYPES[kind], code, ctypes.c_size_t(len(code)), name and name.encode())

    def fetch(self, what):
        size = ctypes.c_size_t()
        self.call(f"Get{what}Size", ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        if self.codes[-1] == 0:
            self.call(f"Get{what}", buffer)
        return buffer.raw[:-1]

    def destroy(self):
        self.codes.append(self.function("Destroy")(ctypes.byref(self.handle)))


def linked(library, options, *units):
    """Gives the cubin, or the PTX if the options ask for that. A unit is a file, or bytes of LTO IR."""
    link = Link(library, [*options, "-no-cache"])
    for unit in units:
        link.add(*(("ltoir", unit, "") if isinstance(unit, bytes) else (unit.suffix[1:], unit.read_bytes(), unit.name)))
    link.call("Complete")
    image = link.fetch("LinkedPtx").rstrip(b"\0") if "-ptx" in options else link.fetch("LinkedCubin")
    assert not any(link.codes), link.fetch("ErrorLog")
    link.destroy()
    return image


def meaning_of(lto_ir):
    """LTO IR holds its folders, which gpukern hides. So two are compared by the PTX that they link to, with lines."""
    return lto_ir and linked(NEWEST, ["-arch=compute_90", "-lto", "-ptx", "-lineinfo"], lto_ir).decode()


def source(text, kind, *options, name="unit.cu", **more):
    """An input that the program compiles. `kind` is the output that it takes."""
    return {"source": text, "kind": kind, "options": [str(option) for option in options], "name": str(name), **more}


def file(path, **more):
    """An input that the program brings. `more` may have `kind`, and `by_path` for nvJitLinkAddFile."""
    return {"kind": Path(path).suffix[1:], "name": str(path), **more}


def link_job(options, *inputs, **more):
    """`more` may have `spelling`, and a list of further products to ask for, as `also`."""
    return {"options": options.split(), "inputs": inputs, **more}


def perform(nvrtc, library, job):
    link = Link(library, job["options"], job.get("spelling", "nvJitLink{}"))
    answer = {}
    if link.codes == [0]:
        for unit in job["inputs"]:
            if unit.get("by_path"):
                link.call("AddFile", TYPES[unit["kind"]], unit["name"].encode())
                continue
            if "source" in unit:
                made = compile_here(nvrtc, unit["name"], unit["source"].encode(), unit["options"], {}, ())
                code = {"ptx": made.get("ptx", "").encode() + b"\0", "cubin": made.get("cubin"),
                        "ltoir": made.get("lto_ir")}[unit["kind"]] or b"refused"
            else:
                code = Path(unit["name"]).read_bytes()
            link.add(unit.get("type", unit["kind"]), code, unit.get("label", unit["name"]))
        link.call("Complete")
    if not any(link.codes):
        for what in ["LinkedPtx" if "-ptx" in job["options"] else "LinkedCubin", *job.get("also", [])]:
            answer[what] = hashlib.sha1(link.fetch(what)).hexdigest()
    answer.update({what: link.fetch(what).decode() for what in ("InfoLog", "ErrorLog")})
    link.destroy()
    return {**answer, "codes": link.codes}


if __name__ == "__main__":
    loaded = load(sys.argv[1])
    print(json.dumps([perform(loaded, sys.argv[2], job) for job in json.load(sys.stdin)]))
