import subprocess

import pytest

from examples import LANGUAGES, run_example
from project import BUILD


def test_loading_modules():
    done = subprocess.run([BUILD / "tests/library_tests", "--test-suite=gpu"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_example_gives_the_right_answers(project, language):
    project.env["GPUKERN_CACHE_DIR"] = str(project.cache)
    assert "scaled: 3 6 9 12" in run_example(project, language, "80,native")
