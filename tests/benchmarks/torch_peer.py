"""What the benchmarks beside PyTorch share: the C interface on its tensors, and one way to time both sides."""

import ctypes
import importlib
import statistics
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from cache_speed import TOOL

torch: Any = importlib.import_module("torch")
library = ctypes.CDLL(str(Path(TOOL).parents[1] / "lib/libgpukern.so"))
library.gpukern_last_error.restype = c_char_p

# Each has its gpukern_type.
TYPES = {"f16": (0, torch.float16), "bf16": (1, torch.bfloat16), "f32": (2, torch.float32), "f64": (3, torch.float64)}
ROUNDS, LAUNCHES = 7, 8

# It queues the work for the copy of the inputs with this index.
Launch = Callable[[int], Any]


class Layout(ctypes.Structure):
    _fields_ = [("rank", c_size_t), ("shape", ctypes.POINTER(c_uint64)), ("strides", ctypes.POINTER(c_uint64))]


def layout_of(tensor: Any) -> Any:
    numbers = c_uint64 * tensor.dim()
    return byref(Layout(tensor.dim(), numbers(*tensor.shape), numbers(*tensor.stride())))


def call(name: str, *arguments: Any) -> None:
    if getattr(library, "gpukern_" + name)(*arguments) != 0:
        raise RuntimeError(library.gpukern_last_error().decode())


def make(name: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def copies_for(input_bytes: int) -> int:
    """So many copies of the inputs take turns, to keep them out of the L2 cache as far as one round can."""
    return int(min(LAUNCHES, 3 * torch.cuda.get_device_properties(0).L2_cache_size // input_bytes + 1))


def seconds_of(launch: Launch, copies: int) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(2_000_000)  # So that the host has queued everything before the clock starts.
    start.record()
    for index in range(LAUNCHES):
        launch(index % copies)
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1000 / LAUNCHES


def median_seconds(launches: Sequence[Launch], copies: int) -> list[float]:
    rounds = [[seconds_of(launch, copies) for launch in launches] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds)]
