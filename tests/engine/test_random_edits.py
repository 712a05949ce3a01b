"""After each of many random changes, `compile` or a program under `run` must give what plain NVRTC gives.

GPUKERN_TEST_STEPS sets the number of steps in all.
"""

import collections
import json
import os
import random
import re

import pytest

from direct_nvjitlink import meaning_of
from nvrtc_session import Kit, Session
from random_tree import NAMES, RandomTree

STEPS = int(os.environ.get("GPUKERN_TEST_STEPS", 200))
STEPS_IN_A_ROUND = min(500, STEPS // 2)

# NVRTC keeps some options for later compiles, so each of these has processes of its own.
SETTINGS = [("-arch=compute_80",), ("-arch=sm_80", "--minimal"), ("-arch=compute_100", "--minimal", "-restrict"),
            ("-arch=compute_80", "--minimal", "--use_fast_math")]
SETTINGS_OF_CALLS = [("-arch=sm_80", "--minimal", "-dlto"), ("-arch=compute_80", "--minimal", "-lineinfo")]
VARIABLES = [("NV_NVVM_VERSION", "nvvm70"), ("NVRTC_APPEND_FLAGS", "-DEXTRA=5"), ("UNRELATED", "1")]

# A header may include the source, which is then one more term. `compile` shows NVRTC fixed names for the folders,
# so only a call measures its paths.
PRELUDE = """#pragma once
#ifdef PASTE
+ 7
#else
#define PASTE(a, b) a##b
#ifdef MEASURE
#define PLACE sizeof(__FILE__)
#define PASTED_PLACE sizeof(PASTE(__FI, LE__))
#else
#define PLACE 0
#define PASTED_PLACE 0
#endif
#ifndef EXTRA
#define EXTRA 0
#endif
namespace { __device__ int counter; }
"""


class Round:
    def __init__(self, project, toolchains, seed):
        self.project = project
        self.toolchains = toolchains
        self.random = random.Random(seed)
        self.tree = RandomTree(project.folder, self.random)
        self.kit = Kit(project.base / "kit", toolchains)
        project.env.update(GPUKERN_NVRTC=str(self.kit.library), CUDA_CACHE_DISABLE="1")
        self.oracles, self.programs = {}, {}
        self.seen = collections.Counter()
        self.setting, self.variable, self.macros, self.folders, self.headers = SETTINGS[0], (), [], ["first"], {}
        self.write_source()

    def write_source(self):
        terms = "".join(self.tree.include() for _ in range(4))
        self.source = (f'{PRELUDE}extern "C" __global__ void k(float* out, float* in) {{\n'
                       f"*out = *in / (counter++ + EXTRA\n{terms});\nout[1] = *in;\n}}\n#endif\n")
        for root in self.tree.roots():
            (root / "k.cu").write_text(self.source)

    def choose_folders(self):
        choices = ["first", "second", "link", ".", "{}/first", "{}/second/", "{}/link", "{}", "{}/first/sub/.."]
        self.folders = self.random.choices(choices, k=self.random.randint(0, 3))

    def choose_headers(self):
        names = self.random.sample([*NAMES, "first/h0.h", "../h1.h"], self.random.choice([0, 1, 2]))
        self.headers = {name: self.tree.header_text() for name in sorted(names)}

    def choose_options(self):
        self.macros = self.random.choices(["-DEXTRA=1", "-DEXTRA=2", "-DMEASURE"], k=self.random.randint(0, 1))
        self.setting = self.random.choice(SETTINGS + SETTINGS[1:] + SETTINGS_OF_CALLS)

    def choose_variable(self):
        self.variable = self.random.choice(VARIABLES) if not self.variable and self.random.random() < 0.4 else ()

    def replace_nvrtc(self):
        """The programs that are running keep the release that they loaded."""
        self.kit.install(1 - self.kit.installed)

    def change(self):
        changes = {self.tree.edit: 120, self.write_source: 6, self.choose_folders: 20, self.choose_headers: 14,
                   self.choose_options: 14, self.choose_variable: 10, self.replace_nvrtc: 1.5}
        (change,) = self.random.choices(list(changes), changes.values())
        self.seen[change() or change.__name__] += 1

    def environment(self, variable):
        return {**self.project.env, **dict([variable] if variable else [])}

    def oracle(self, release, setting, variable=()):
        if (release, setting, variable) not in self.oracles:
            self.oracles[release, setting, variable] = Session(self.toolchains[release]["path"],
                                                               self.environment(variable))
        return self.oracles[release, setting, variable]

    def options(self, root, macros):
        return ["--frandom-seed=1", *macros, *(f"-I{folder.format(root)}" for folder in self.folders)]

    def check_call(self):
        kind = self.setting, self.variable
        if kind in self.programs and self.programs[kind][1] != self.kit.installed and self.random.random() < 0.3:
            self.programs.pop(kind)[0].close()
        if kind not in self.programs:
            program = Session(self.kit.library, self.environment(self.variable), [self.project.tool, "run", "--"])
            self.programs[kind] = program, self.kit.installed
        program, release = self.programs[kind]
        folder = self.random.choice([self.tree.saved, self.tree.saved, self.tree.base / "shortcut"])
        name = "k.cu" if len(self.folders) % 2 else folder / "k.cu"
        call = folder, name, self.source, [*self.setting, *self.options(folder, self.macros)], self.headers
        found, expected = program.compile(*call), self.oracle(release, *kind).compile(*call)
        for answer in found, expected:
            answer["lto_ir"] = meaning_of(answer.get("lto_ir"))
        assert found == expected, call
        self.seen["calls that succeed" if expected["ok"] else "calls that fail"] += 1

    def check_compile(self):
        """It forgives line ends and byte-order marks and heeds no variable, so NVRTC gets the clean files and none."""
        setting = self.setting if self.setting in SETTINGS else SETTINGS[0]
        macros = [macro for macro in self.macros if macro != "-DMEASURE"]
        expected = self.oracle(self.kit.installed, setting).compile(
            self.tree.clean, "k.cu", self.source,
            [*setting, *self.options(self.tree.clean, macros), *["-Xptxas=-v"] * ("sm_" in setting[0])], self.headers)
        words = [*setting, *self.options(self.tree.saved, macros), "-o", self.project.base / "out", "--json"]
        for index, (name, text) in enumerate(self.headers.items()):
            words += ["--header", f"{name}={self.project.write(f'../header{index}', text)}"]
        process = self.project.start("compile", "k.cu", *words, cwd=self.tree.saved,
                                     env=self.environment(self.variable))
        (result,) = json.loads(process.communicate()[0])["results"]

        if confused := re.match("the headers (.*) and (.*) cannot be told apart", result.get("error", "")):
            one, other = (self.tree.saved / path for path in confused.groups())
            assert os.path.normpath(one) == os.path.normpath(other)
            assert not (one.exists() and other.exists() and one.samefile(other))
            self.seen["compiles that are refused"] += 1
            return
        assert process.returncode == (0 if expected["ok"] else 1), (words, result, expected["log"])
        if expected["ok"]:
            assert (self.project.base / "out").read_bytes() == (expected["cubin"] or expected["ptx"].encode()), words
        self.seen[f"compiles: {result['status']}"] += 1

    def close(self):
        for session in [*self.oracles.values(), *(program for program, _ in self.programs.values())]:
            session.close()


@pytest.mark.parametrize("seed", range(STEPS // STEPS_IN_A_ROUND))
def test_every_result_is_plain_nvrtcs(project, nvrtc12, nvrtc13, seed):
    played = Round(project, [nvrtc12, nvrtc13], seed)
    try:
        for _ in range(STEPS_IN_A_ROUND):
            played.change()
            (played.check_compile if played.random.random() < 0.3 else played.check_call)()
    finally:
        played.close()
    hits_of_calls = project.json("cache", "stats")["hits"] - played.seen["compiles: hit"]
    print(dict(played.seen), f"hits of calls: {hits_of_calls}")
    assert min(hits_of_calls, played.seen["compiles: hit"], played.seen["compiles: compiled"]) > 0
