"""CUDA 12.0's headers must be enough to build gpukern. Compiling against them takes minutes, so names are compared."""

import re
from pathlib import Path

from project import ROOT

NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|^#if CUDA_VERSION.*?^#e', re.DOTALL | re.MULTILINE)
VENDORS_NAME = re.compile(r"\b(?:CU|cu[A-Z]|cudaOcc|NVRTC_|nvrtc[A-Z])\w+")


def names_in(*paths):
    return {name for path in paths for name in VENDORS_NAME.findall(NOT_CODE.sub(" ", path.read_text()))}


def headers_of(toolchain):
    return Path(toolchain["path"]).parents[1] / "include"


def test_no_name_that_came_after_cuda_12_0_is_used(nvrtc13, other_nvrtc):
    newest, oldest = headers_of(nvrtc13), headers_of(other_nvrtc("12.0"))
    # conda-forge has no nvrtc.h of 12.0, which is that of 12.4 without one error code.
    old_nvrtc = names_in(headers_of(other_nvrtc("12.4")) / "nvrtc.h") - {"NVRTC_ERROR_TIME_FILE_WRITE_FAILED"}
    later = names_in(newest / "cuda.h", newest / "cuda_occupancy.h", newest / "nvrtc.h") - old_nvrtc
    later -= names_in(oldest / "cuda.h", oldest / "cuda_occupancy.h")
    assert "nvrtcGetPCHHeapSize" in later and "cuModuleLoadData" not in later
    sources = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".cpp", ".h", ".hpp")]
    assert {str(path): used for path in sources if (used := names_in(path) & later)} == {}
