"""Runs an application on the made-up driver of poolless_driver.c."""

import re
import subprocess
import sys

from project import BUILD, ROOT

OPENING = """
import os, types
from c_interface import Library

library = Library(types.SimpleNamespace(env=os.environ))
"""


def run_application(project, text, **variables):
    """`text` is Python that may use `library`. Returns what it and the driver print."""
    symbols = re.findall(r'"(cu[A-Z]\w+)"', (ROOT / "src/gpu/driver/api.cpp").read_text())
    rest = project.write("rest.c", "".join(f"__attribute__((weak)) int {name}(void) {{ return 0; }}\n"
                                           for name in symbols))
    subprocess.run(["cc", "-shared", "-fPIC", "-o", project / "libcuda.so.1", ROOT / "tests/support/poolless_driver.c",
                    rest], check=True)
    environment = {**project.env, **variables, "LD_LIBRARY_PATH": str(project.folder),
                   "PYTHONPATH": str(ROOT / "tests/support"), "GPUKERN_TEST_BUILD": str(BUILD)}
    done = subprocess.run([sys.executable, "-c", OPENING + text], capture_output=True, text=True, cwd=project.folder,
                          env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout
