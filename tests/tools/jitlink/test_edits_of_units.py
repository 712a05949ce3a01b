"""After each of many random edits, a link must give what plain NVRTC and nvJitLink give."""

import collections
import os
import random

from direct_nvjitlink import linked
from nvrtc_session import Session
from random_tree import RandomTree

STEPS = int(os.environ.get("GPUKERN_TEST_STEPS", 200)) // 5
HEADS = {"k.cu": '__device__ int op(int);\nextern "C" __global__ void k(int* p) { *p = op(*p) * (1\n',
         "op.cu": "__device__ int op(int x) { return x + (1\n"}


def test_every_link_is_that_of_the_plain_tools(project, nvrtc13, linker13):
    chance = random.Random(5)
    tree = RandomTree(project.folder, chance)
    seen = collections.Counter()

    def write_source(name):
        text = f"#pragma once\n#ifndef PLACE\n#define PLACE 0\n#define PASTED_PLACE 0\n{HEADS[name]}"
        text += tree.include() + tree.include() + "); }\n#endif\n"
        for root in tree.roots():
            (root / name).write_text(text)

    for name in HEADS:
        write_source(name)
    options = ["-arch=sm_80", "--minimal", "--frandom-seed=1", "-Ifirst", "-Isecond"]
    with Session(nvrtc13["path"], {**project.env, "CUDA_CACHE_DISABLE": "1"}) as nvrtc:
        for _ in range(STEPS):
            if chance.random() < 0.15:
                write_source(chance.choice(list(HEADS)))
            else:
                tree.edit()
            units = [nvrtc.compile(tree.clean, name, (tree.clean / name).read_text(), [*options, "-dlto"])
                     for name in HEADS]
            project.folder = tree.saved
            result = project.result("compile", "--link", "--lto", *HEADS, *options, code=None)
            if "cannot be told apart" in result.get("error", ""):
                continue
            assert (result["status"] != "failed") == all(unit["ok"] for unit in units)
            if result["status"] != "failed":
                expected = linked(linker13, ["-arch=sm_80", "-lto"], *(unit["lto_ir"] for unit in units))
                assert (project / "k.cubin").read_bytes() == expected
            seen[result["status"]] += 1
    assert min(seen["hit"], seen["compiled"]) > 2, seen
