"""A sanitizer's report must fail the run, wherever it comes from."""

import subprocess

import pytest

from building import call
from project import BUILD, ROOT
from sanitizers import REPORTS, only_sanitized


@only_sanitized
@pytest.mark.parametrize("fault, words", [
    ("overrun", "heap-buffer-overflow"), ("overflow", "signed-integer-overflow"), ("leak", "detected memory leaks")])
def test_a_fault_leaves_a_report_with_no_help_from_the_environment(fault, words):
    with subprocess.Popen([BUILD / "lib/gpukern-tests/faults", fault], env={}, stderr=subprocess.DEVNULL) as process:
        assert process.wait() != 0
    (report,) = REPORTS.glob(f"*.{process.pid}")
    text = report.read_text()
    report.unlink()
    assert words in text


@only_sanitized
@pytest.mark.parametrize("part", ["bin/gpukern", "lib/libgpukern.so", "lib/gpukern/gpukern-worker",
                                  "lib/gpukern/libgpukern-shim-server.so"])
def test_each_part_is_sanitized(project, part):
    symbols = call(project, "nm", "--dynamic", BUILD / part)
    assert "__asan_report_load8" in symbols and "__ubsan_handle_type_mismatch_v1_abort" in symbols
    assert "libsanitizer_reports" in call(project, "readelf", "--dynamic", BUILD / part)


def test_a_report_fails_a_run_whose_tests_all_pass(project):
    project.env.update(GPUKERN_TEST_BUILD=str(project.folder), PYTHONPATH=str(ROOT / "tests/support"))
    project.write("conftest.py", (ROOT / "tests/conftest.py").read_text())
    project.write("test_passing.py", "def test_arithmetic(): assert 1 + 1 == 2")
    command = ["/usr/bin/python3", "-m", "pytest"]
    call(project, *command)
    project.write("sanitizer-reports/address.1", "heap-use-after-free")
    assert "heap-use-after-free" in call(project, *command, code=1)
