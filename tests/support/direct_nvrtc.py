"""An oracle: NVRTC called directly, in a process of its own, with none of gpukern in between."""

import ctypes
import pickle
import subprocess
import sys
from pathlib import Path


def direct_compile(toolchain, folder, name, options, headers=None, names=()):
    """Compiles the file `name` of `folder`. Gives a dictionary of ok, log, stderr, the images and lowered_names."""
    job = (toolchain["path"], name, (folder / name).read_bytes(), [*options, "--no-cache"], headers or {}, names)
    done = subprocess.run([sys.executable, __file__], cwd=folder, input=pickle.dumps(job), capture_output=True,
                          check=True)
    return {**pickle.loads(done.stdout), "stderr": done.stderr.decode()}


def c_strings(texts):
    return (ctypes.c_char_p * len(texts))(*[text.encode() for text in texts])


def load(library):
    ctypes.CDLL(str(max(Path(library).parent.glob("libnvrtc-builtins.so*"))), ctypes.RTLD_GLOBAL)
    return ctypes.CDLL(str(library))


def compile_here(nvrtc, name, source, options, headers, names):
    program = ctypes.c_void_p()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, name.encode(), len(headers),
                                    c_strings(list(headers.values())), c_strings(list(headers))) == 0
    for expression in names:
        assert nvrtc.nvrtcAddNameExpression(program, expression.encode()) == 0
    ok = nvrtc.nvrtcCompileProgram(program, len(options), c_strings(options)) == 0

    def fetch(what):
        size = ctypes.c_size_t()
        assert getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size)) == 0
        buffer = ctypes.create_string_buffer(size.value)
        assert size.value == 0 or getattr(nvrtc, f"nvrtcGet{what}")(program, buffer) == 0
        return buffer.raw

    def lowered(expression):
        symbol = ctypes.c_char_p()
        assert nvrtc.nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(symbol)) == 0
        return symbol.value.decode()

    result = {"ok": ok, "log": fetch("ProgramLog").rstrip(b"\0").decode(errors="replace")}
    if ok:
        result.update(ptx=fetch("PTX").rstrip(b"\0").decode(), cubin=fetch("CUBIN"), lto_ir=fetch("LTOIR"),
                      lowered_names={expression: lowered(expression) for expression in names})
    assert nvrtc.nvrtcDestroyProgram(ctypes.byref(program)) == 0
    return result


if __name__ == "__main__":
    path, *job = pickle.load(sys.stdin.buffer)
    sys.stdout.buffer.write(pickle.dumps(compile_here(load(path), *job)))
