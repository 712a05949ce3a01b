"""In CI, the suite cannot pass by skipping."""

import os
import shutil
import subprocess
import sys

import pytest

from project import ROOT
from sanitizers import not_sanitized

pytestmark = not_sanitized("it runs no part of gpukern")


@pytest.mark.parametrize("in_ci, test, passes", [
    (False, "def test(): pytest.skip('nvcc is not installed')", True),
    (True, "def test(): pytest.skip('nvcc is not installed')", False),
    (True, "pytest.importorskip('absent')", False),
    (True, "def test(): pytest.skip('no GPU: there is no driver')", True),
])
def test_only_a_missing_gpu_excuses_a_skip(tmp_path, in_ci, test, passes):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{test}\n")
    environment = {**os.environ, "CI": "true" * in_ci, "PYTHONPATH": str(ROOT / "tests/support")}
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True,
                          text=True)
    assert (done.returncode == 0, "only a missing GPU excuses" in done.stdout) == (passes, not passes), done.stdout
