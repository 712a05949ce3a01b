"""Inputs that pass each of the tool's limits, for the tests of their refusal and for tests/benchmarks/growth.py.

Each case writes its files into a folder, and returns the words of the command that must be refused there.
"""

import json

MIB = 2**20
MEMORY_CAP = 10**9
KERNEL = 'extern "C" __global__ void k() {}\n'
TOO_MUCH_TEXT = "the texts of one program come to more than the limit of 64 MiB"
TOO_MANY_RESULTS = "more results than the limit of 1,000,000"

CASES = {}  # By name: the case, and what the refusal says.


def refused_with(phrase):
    def add(case):
        CASES[case.__name__] = (case, phrase)
        return case
    return add


def manifest(folder, defaults=None, name="m.json", **fields):
    (folder / "k.cu").write_text(KERNEL)
    kernel = {"name": "k", "sources": ["k.cu"], **fields}
    (folder / name).write_text(json.dumps({"defaults": defaults or {}, "kernels": [kernel]}, separators=(",", ":")))
    return ["compile", name]


def empty_file(path, size):
    """It takes no room on the disk."""
    with open(path, "wb") as file:
        file.truncate(size)


def large_headers(folder, count):
    """Files of 40 MiB each. They are links, so that they take the room of one."""
    (folder / "large").write_text(("//" + "x" * 1021 + "\n") * 40 * 1024)
    names = [f"h{number}.h" for number in range(count)]
    for name in names:
        (folder / name).symlink_to("large")
    return names


def grid(folder, variants, **fields):
    return manifest(folder, params={"A": [*range(1000)], "B": [*range(variants // 1000)]},
                    defines={"A": "$A$", "B": "$B$"}, **fields)


def recording(folder, headers):
    line = {"gpukern": 1, "nvrtc": "13.0", "nvrtc_build": "0" * 32, "kind": "request", "arch": "sm_80", "name": "k",
            "params": [], "program": "k.cu", "folder": str(folder.resolve()), "include": [], "pre_include": [],
            "default_includes": True, "device_only": False, "options": [], "name_expressions": [], "source": KERNEL,
            "headers": headers}
    (folder / "r.jsonl").write_text(json.dumps(line) + "\n")
    return ["warm", "r.jsonl"]


@refused_with("larger than 64 MiB")
def one_source(folder):
    empty_file(folder / "k.cu", 64 * MIB + 1)
    return ["compile", "k.cu"]


@refused_with(TOO_MUCH_TEXT)
def sources(folder):
    return manifest(folder, sources=large_headers(folder, 200))


@refused_with(TOO_MUCH_TEXT)
def filled_defines(folder):
    return manifest(folder, params={"A": "x" * 50_000}, defines={f"D{i}": "$A$" * 4 for i in range(1000)})


@refused_with(TOO_MUCH_TEXT)
def filled_names(folder):
    return manifest(folder, params={"A": "x" * 50_000}, names=[f"k<$A$, {i}>" for i in range(4000)])


@refused_with(TOO_MUCH_TEXT)
def filled_headers(folder):
    (folder / "h.h").write_text("$A$" * 1024)
    return manifest(folder, params={"A": "x" * 40 * 1024}, headers={f"h{i}.h": "h.h" for i in range(200)})


@refused_with(TOO_MUCH_TEXT)
def only_the_last_variant(folder):
    return manifest(folder, params={"A": [*range(2000), "x" * MIB]}, defines={"D": "$A$" * 64})


@refused_with(TOO_MUCH_TEXT)
def derived_values(folder):
    copies = {f"A{i + 1}": {"expr": f"A{i}"} for i in range(2000)}
    return manifest(folder, params={"A0": "x" * MIB, **copies}, where="A2000 != ''")


@refused_with(TOO_MUCH_TEXT)
def headers_of_a_manifest(folder):
    return manifest(folder, headers={name: name for name in large_headers(folder, 200)})


@refused_with(TOO_MUCH_TEXT)
def headers_of_a_command(folder):
    (folder / "k.cu").write_text(KERNEL)
    return ["compile", "k.cu", *(f"--header={name}={name}" for name in large_headers(folder, 200))]


@refused_with(TOO_MUCH_TEXT)
def headers_of_two_layers(folder):
    first, second = large_headers(folder, 2)
    return manifest(folder, {"headers": {first: first}}, headers={second: second})


@refused_with("256 MiB")
def headers_on_disk(folder):
    (folder / "k.cu").write_text("".join(f'#include "{name}"\n' for name in large_headers(folder, 200)))
    return ["compile", "k.cu"]


@refused_with(TOO_MUCH_TEXT)
def headers_of_a_recording(folder):
    return recording(folder, [[f"h{i}.h", "x" * MIB] for i in range(65)])


@refused_with("larger than 160 MiB")
def line_of_a_recording(folder):
    with open(folder / "r.jsonl", "w") as file:
        file.write('{"gpukern":1,"source":"' + "x" * MIB)
        file.truncate(1000 * MIB)
    return ["warm", "r.jsonl"]


@refused_with("larger than 1 GiB")
def size_of_a_recording(folder):
    empty_file(folder / "r.jsonl", 1024 * MIB + 1)
    return ["warm", "r.jsonl"]


@refused_with("larger than 16 MiB")
def size_of_a_manifest(folder):
    empty_file(folder / "m.json", 16 * MIB + 1)
    return ["compile", "m.json"]


@refused_with("larger than 16 MiB")
def size_of_a_tuning_file(folder):
    manifest(folder, launch={"grid": 1, "block": 1})
    empty_file(folder / "t.json", 16 * MIB + 1)
    return ["warm", "m.json", "--tuning", "t.json"]


@refused_with("more JSON values than the limit of 2,000,000")
def values_of_a_manifest(folder):
    return manifest(folder, params={"A": [1] * 2_000_000}, defines={"A": "$A$"})


@refused_with("nested deeper than the limit of 64")
def nesting_of_json(folder):
    (folder / "m.json").write_text("[" * 16 * MIB)
    return ["compile", "m.json"]


@refused_with("nested deeper than the limit of 64")
def nesting_of_an_expression(folder):
    return manifest(folder, where="(" * 100_000)


@refused_with("more variants than the limit of 1,000,000")
def variants(folder):
    return grid(folder, 1_001_000)


@refused_with(TOO_MANY_RESULTS)
def results(folder):
    return ["inspect", grid(folder, 1_000_000)[1], "--arch", "all"]


@refused_with(TOO_MANY_RESULTS)
def results_after_where(folder):
    return ["warm", grid(folder, 1_000_000, where="A > 0")[1], "--arch", "all"]


@refused_with(TOO_MANY_RESULTS)
def results_of_two_inputs(folder):
    return [*grid(folder, 251_000), grid(folder, 250_000, name="n.json")[1], "--arch", "80,90"]
