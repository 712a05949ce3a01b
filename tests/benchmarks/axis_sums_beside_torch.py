"""Sums along an axis beside torch.sum, and `stats` beside `sum`, through the C interface. Prints tables in Markdown."""

import statistics
from ctypes import c_uint64, c_void_p

from torch_peer import TYPES, call, copies_for, layout_of, library, make, median_seconds, torch

SUM, STATS = 0, 9
SHAPES = [(1024, 1024), (8192, 8192), (4097, 4099), (4, 4 << 20), (64, 1 << 20), (1000, 50000), (50000, 1000),
          (1 << 20, 64), (4 << 20, 4), (3_000_000, 3)]


def axis_sum(cache: c_void_p, name: str, shape: tuple[int, int], axis: int) -> float:
    """Returns the peer's time over ours. Both give answers of the elements' type, so the elements are small."""
    code, dtype = TYPES[name]
    inputs = [torch.rand(shape, dtype=dtype, device="cuda") / 256
              for _ in range(copies_for(shape[0] * shape[1] * dtype.itemsize))]
    theirs = inputs[0].sum(axis)
    ours = torch.full_like(theirs, torch.nan)
    reducer = make("axis_reducer_create", cache, None, SUM, code, layout_of(inputs[0]), axis, code, 0)

    def launch(index: int) -> None:
        call("reduce_axis", reducer, c_void_p(inputs[index].data_ptr()), c_uint64(0), c_void_p(ours.data_ptr()), None)

    launch(0)
    wanted = inputs[0].sum(axis, dtype=torch.float64)
    if not torch.allclose(ours.double(), wanted, rtol=max(1e-6, torch.finfo(dtype).eps), atol=1e-7):
        raise SystemExit(f"a wrong answer for {name} at {shape}")
    peer, own = median_seconds([lambda index: torch.sum(inputs[index], axis, out=theirs), launch], len(inputs))
    library.gpukern_axis_reducer_destroy(reducer)
    return peer / own


def stats_beside_sum(cache: c_void_p, name: str, is_sorted: bool) -> float:
    code, dtype = TYPES[name]
    elements = torch.randn(1 << 28, dtype=dtype, device="cuda")
    elements = elements.sort().values if is_sorted else elements
    answers = torch.empty(2 * STATS, dtype=torch.int64, device="cuda")
    arguments = c_void_p(elements.data_ptr()), c_uint64(len(elements)), c_uint64(0), c_void_p(answers.data_ptr()), None
    plain, full = (make("reducer_create", cache, operation, code, 0) for operation in (SUM, STATS))
    of_sum, of_stats = median_seconds([lambda _: call("reduce_device", plain, *arguments),
                                       lambda _: call("reduce_device", full, *arguments)], 1)
    return of_sum / of_stats


def main() -> None:
    cache = make("cache_open", None)
    columns = [(name, axis) for name in ("f16", "f32", "f64") for axis in (0, 1)]
    print(f"{torch.cuda.get_device_name()}\n\n| torch.sum / gpukern |",
          *(f"{name}, axis {axis} |" for name, axis in columns), f"\n| --- |{' --: |' * len(columns)}")
    rows = []
    for shape in SHAPES:
        rows.append([axis_sum(cache, name, shape, axis) for name, axis in columns])
        print(f"| {shape[0]} × {shape[1]} |", *(f"{ratio:.2f} |" for ratio in rows[-1]), flush=True)
    print("| geometric mean |", *(f"{statistics.geometric_mean(column):.2f} |" for column in zip(*rows)))
    ratios = [ratio for row in rows for ratio in row]
    print(f"\nThe geometric mean of all is {statistics.geometric_mean(ratios):.2f}, the lowest {min(ratios):.2f}.")

    print("\n| sum / stats of 2^28 |", *(f"{name} |" for name in TYPES), f"\n| --- |{' --: |' * len(TYPES)}")
    for order in "random", "sorted":
        print(f"| {order} |", *(f"{stats_beside_sum(cache, name, order == 'sorted'):.3f} |" for name in TYPES))


if __name__ == "__main__":
    main()
