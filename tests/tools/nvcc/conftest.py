"""Every test here has one nvcc, and none of the variables that would change what it does."""

import pytest

from nvcc import nvcc_path

VARIABLES = ["CPATH", "CPLUS_INCLUDE_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
             "SOURCE_DATE_EPOCH"]


@pytest.fixture(autouse=True)
def only_nvcc(project):
    project.env["GPUKERN_NVCC"] = nvcc_path()
    for name in VARIABLES:
        project.env.pop(name, None)
