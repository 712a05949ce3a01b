"""gpukern_add_bundle from an installed package, under real Make and Ninja, in folders with spaces in their names."""

import re
import time

import pytest

from building import call, install
from project import kernel
from sanitizers import not_sanitized

pytestmark = not_sanitized("it builds programs of its own against the package")

LISTS = """
cmake_minimum_required(VERSION 3.10)
cmake_policy(SET CMP0069 NEW)
project(user LANGUAGES {language})
find_package(gpukern REQUIRED)
add_executable(app {main})
set_target_properties(app PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
add_subdirectory("my kernels")
"""

DUMP = """
#include <stdio.h>
#include "my-kernels.gpkb.h"
int main(void) { return fwrite(my_kernels_gpkb, my_kernels_gpkb_size, 1, fopen("dump.gpkb", "w")) != 1; }
"""


class User:
    def __init__(self, project, generator, language="C", arguments=""):
        self.project = project
        main = "main.c" if language == "C" else "main.cpp"
        project.write("my app/CMakeLists.txt", LISTS.format(language=language, main=main))
        project.write(f"my app/{main}", DUMP)
        self.write("CMakeLists.txt", f"gpukern_add_bundle(my-kernels MANIFEST gpukern.json EMBED_IN app {arguments})")
        self.write("gpukern.json", {"kernels": [{"name": "k", "sources": ["the kernel.cu"], "include": ["in clude"]}]})
        self.write("the kernel.cu", kernel("VALUE", '#include "a header.h"'))
        self.write("in clude/a header.h", "#define VALUE 1001")
        self.write("in clude/unused.h", "")
        prefix = install(project, project / "the package")
        self.configure = ["cmake", "-S", "my app", "-B", "my build", "-G", generator, f"-DCMAKE_PREFIX_PATH={prefix}"]

    def write(self, name, content):
        time.sleep(0.02)  # File times go by the kernel's tick.
        return self.project.write(f"my app/my kernels/{name}", content)

    def rebuilds(self):
        """Whether a build embeds a new bundle. The next must only find that nothing has changed."""
        first, second = (call(self.project, "cmake", "--build", "my build", "--parallel", "2") for _ in range(2))
        assert not re.search("Embedding|Building|Linking", second), second
        assert first.count("Bundling") == 1
        return "Embedding" in first

    def embedded(self):
        call(self.project, "my build/app")
        return self.project.ptx("dump.gpkb")


@pytest.mark.parametrize("generator, language", [("Unix Makefiles", "C"), ("Ninja", "CXX")])
def test_it_rebuilds_exactly_when_an_input_changes(project, generator, language):
    user = User(project, generator, language)
    call(project, *user.configure)
    assert user.rebuilds() and "1001" in user.embedded()
    assert (project / "dump.gpkb").read_bytes() == (project / "my build/my kernels/my-kernels.gpkb").read_bytes()

    user.write("in clude/unused.h", "#error nobody includes this")
    user.write("notes.txt", "")
    call(project, *user.configure)
    assert not user.rebuilds()

    user.write("in clude/a header.h", '#include "deeper.h"')
    deeper = user.write("in clude/deeper.h", "#define VALUE 1002")
    assert user.rebuilds() and "1002" in user.embedded()
    user.write("in clude/deeper.h", "#define VALUE 1003")
    assert user.rebuilds() and "1003" in user.embedded()

    user.write("the kernel.cu", kernel("VALUE"))
    user.write("gpukern.json", {"kernels": [{"name": "k", "sources": ["the kernel.cu"], "defines": {"VALUE": 1004}}]})
    deeper.unlink()
    assert user.rebuilds() and "1004" in user.embedded()
    user.write("in clude/a header.h", "#error no longer included")
    assert not user.rebuilds()

    user.write("the kernel.cu", kernel("VALUE + 1"))
    assert user.rebuilds() and "1005" in user.embedded()
    user.write("gpukern.json", {"kernels": [{"name": "k", "sources": ["the kernel.cu"], "defines": {"VALUE": 2000}}]})
    assert user.rebuilds() and "2001" in user.embedded()

    user.write("the kernel.cu", "not CUDA")
    for _ in range(2):
        assert "the kernel.cu" in call(project, "cmake", "--build", "my build", code=1 if generator == "Ninja" else 2)


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_it_sees_what_no_file_time_shows(project, generator, nvrtc12, nvrtc13):
    project.env["GPUKERN_NVRTC"] = nvrtc13["path"]
    user = User(project, generator)
    call(project, *user.configure)
    assert user.rebuilds()
    user.write("a header.h", "#define VALUE 1002")  # Beside the source, so it is found before the one in "in clude".
    assert user.rebuilds() and "1002" in user.embedded()
    project.env["GPUKERN_NVRTC"] = nvrtc12["path"]
    assert user.rebuilds() and "release 12.9" in user.embedded()


def test_its_arguments_reach_the_tool(project):
    user = User(project, "Ninja")
    user.write("CMakeLists.txt", """
        add_custom_command(OUTPUT made.h COMMAND ${CMAKE_COMMAND} -E touch made.h)
        gpukern_add_bundle(my-kernels MANIFEST gpukern.json EMBED_IN app ARCH "80-real;90a-real" 120-virtual KERNELS k
                           OPTIONS "-DEXTRA=a b" --no-cache -include ${CMAKE_CURRENT_BINARY_DIR}/made.h
                           OUTPUT "out put/k.gpkb" DEPENDS made.h)""")
    user.write("in clude/a header.h", "#define S(x) #x\n#define SIZE(x) sizeof S(x)\n#define VALUE SIZE(EXTRA) * 1111")
    call(project, *user.configure)
    assert user.rebuilds() and not project.cache.exists()
    bundle = "my build/my kernels/out put/k.gpkb"
    archs = [result["arch"] for result in project.json("inspect", bundle)["results"]]
    assert archs == ["sm_80", "sm_90a", "compute_120"]
    assert "4444" in project.ptx(bundle, "--arch=80")


def test_a_wrong_call_is_named(project):
    user = User(project, "Ninja")
    mistakes = [("ARCH 80", "name a manifest"), ("MANIFEST gpukern.json EMBED app", "EMBED;app"),
                ("MANIFEST ${EMPTY}", "MANIFEST has no value"),
                ('MANIFEST m.json ARCH "${EMPTY}"', "ARCH has no value"),
                ('MANIFEST m.json OUTPUT ""', "OUTPUT has no value")]
    mistakes += [(f"{keyword} ${{EMPTY}} MANIFEST m.json", f"{keyword} has no value")
                 for keyword in ("ARCH", "KERNELS", "OPTIONS", "OUTPUT", "DEPENDS", "EMBED_IN")]
    for arguments, phrase in mistakes:
        user.write("CMakeLists.txt", f"gpukern_add_bundle(k {arguments})")
        assert phrase in call(project, *user.configure, code=1)
