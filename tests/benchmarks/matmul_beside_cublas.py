"""matmul and contract through the C interface, beside cuBLAS as PyTorch calls it. Prints a table in Markdown."""

import argparse
import math
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any

from torch_peer import TYPES, call, copies_for, layout_of, library, make, median_seconds, torch

PLAIN = "mk,kn->mn"

# The extents follow the letters in alphabetical order.
SHAPES = """
mk,kn->mn 256 256 256
mk,kn->mn 1024 1024 1024
mk,kn->mn 2048 2048 2048
mk,kn->mn 4096 4096 4096
mk,kn->mn 2000 3000 1400
mk,kn->mn 4096 512 11008
mk,kn->mn 777 1001 555
mk,kn->mn 2051 2047 2049
km,kn->mn 2048 2048 2048
mk,nk->mn 768 4096 3072
km,nk->nm 1536 1536 1536
mk,kn->mn 4096 4 4096
mk,kn->mn 4096 16 4096
mk,kn->mn 4096 128 4096
mk,nk->mn 4096 8 14336
mk,nk->mn 8192 48 2048
mk,kn->mn 4096 8192 8
mk,kn->mn 64 262144 64
mk,kn->mn 64 4096 4096
mk,kn->mn 1 4096 4096
mk,kn->mn 262144 64 64
mk,kn->mn 32768 256 256
km,kn->mn 1048576 8 8
mk,k->m 8192 8192
mk,k->m 100 200000
mk,k->m 4099 3001
k,kn->n 4096 4096
k,k-> 65536
k,k-> 33554432
bmk,bkn->bmn 100000 4 4 4
bmk,bkn->bmn 16384 16 16 16
bmk,bkn->bmn 4096 32 32 32
bmk,bkn->bmn 1024 64 64 64
bmk,bkn->bmn 32 512 512 512
bmk,bk->bm 512 128 512
bqhd,bshd->bhqs 8 64 16 512 512
akb,ck->cab 64 128 512 512
aibj,jcid->abcd 32 32 32 32 32 32
"""

# The kinds of random shape. Each has its einsums, and the least and greatest extent of each letter.
LAYOUTS = [PLAIN, PLAIN, "mk,nk->mn", "km,kn->mn"]
KINDS = [
    (LAYOUTS, [(256, 6000), (256, 6000), (256, 6000)]),
    (LAYOUTS, [(100, 1500), (100, 1500), (100, 1500)]),
    (LAYOUTS[:3], [(1000, 16000), (2, 200), (1000, 16000)]),
    (LAYOUTS, [(200, 8000), (2000, 100_000), (2, 200)]),
    (LAYOUTS, [(10_000, 1_000_000), (4, 300), (4, 300)]),
    (LAYOUTS, [(2, 100), (1000, 8000), (1000, 8000)]),
    (["mk,k->m", "k,kn->n"], [(100, 50_000), (100, 50_000)]),
    (["k,k->"], [(10_000, 50_000_000)]),
    (["bmk,bkn->bmn"], [(500, 50_000), (2, 64), (2, 64), (2, 64)]),
    (["bmk,bkn->bmn"], [(4, 300), (32, 1000), (32, 1000), (32, 1000)]),
    (["akb,ck->cab", "abk,kc->acb", "kab,kc->abc"], [(8, 128), (16, 256), (32, 1000), (32, 1000)]),
    (["bqhd,bshd->bhqs", "bhqs,bshd->bqhd"], [(1, 16), (32, 128), (4, 32), (64, 1000), (64, 1000)]),
]


@dataclass(frozen=True)
class Shape:
    einsum: str
    extents: tuple[int, ...]

    def subscripts(self) -> list[str]:
        return self.einsum.replace("->", ",").split(",")

    def letters(self) -> dict[str, int]:
        return dict(zip(sorted(set("".join(self.subscripts()))), self.extents, strict=True))

    def tensors(self, dtype: Any, device: str) -> list[Any]:
        return [torch.empty([self.letters()[letter] for letter in letters], dtype=dtype, device=device)
                for letters in self.subscripts()]

    def __str__(self) -> str:
        return f"`{self.einsum}` " + " ".join(f"{letter}={extent}" for letter, extent in self.letters().items())


def read_shapes(text: str) -> list[Shape]:
    return [Shape(einsum, tuple(map(int, extents))) for einsum, *extents in map(str.split, text.strip().splitlines())]


def random_shapes(seed: int, of_each_kind: int) -> list[Shape]:
    """Two shapes in three have extents that are multiples of 8, except for those below 8."""
    chance = random.Random(seed)

    def draw(einsums: list[str], ranges: list[tuple[int, int]]) -> Shape:
        multiple = chance.choice([1, 8, 8])
        while True:
            extents = [round(least * (most / least) ** chance.random()) for least, most in ranges]
            shape = Shape(chance.choice(einsums), tuple(one - one % multiple or one for one in extents))
            if max(math.prod(map(shape.letters().__getitem__, letters)) for letters in shape.subscripts()) <= 1 << 26:
                return shape

    return [draw(*kind) for kind in KINDS for _ in range(of_each_kind)]


def create(cache: c_void_p, name: str, shape: Shape, request: c_void_p | None = None) -> c_void_p:
    code, dtype = TYPES[name]
    layouts = map(layout_of, shape.tensors(dtype, "meta"))
    if shape.einsum == PLAIN:
        return make("matmul_create", cache, request, code, *layouts, 0)
    return make("contraction_create", cache, request, code, shape.einsum.encode(), *layouts, 0)


def by_torch(shape: Shape, a: Any, b: Any, c: Any) -> Any:
    """Calls torch.matmul on views wherever that can do the work, so that cuBLAS runs with no copy."""
    of_a, of_b, of_c = shape.subscripts()
    if shape.einsum == "k,kn->n":
        return torch.mv(b.T, a, out=c)
    if shape.einsum != "bmk,bkn->bmn" and not set(shape.letters()) <= set("mkn"):
        return torch.einsum(shape.einsum, a, b)
    a, b = a.T if of_a == "km" else a, b.T if of_b == "nk" else b
    return torch.matmul(b.T, a.T, out=c) if of_c == "nm" else torch.matmul(a, b, out=c)


def exact_product(shape: Shape, a: Any, b: Any) -> tuple[Any, Any]:
    """Returns two parts, whose sum is exact enough to judge doubles by. The first has so few bits that none is lost."""
    short_a, short_b = ((one * 2**14).round() / 2**14 for one in (a, b))
    return (torch.einsum(shape.einsum, short_a, short_b),
            torch.einsum(shape.einsum, short_a, b - short_b) + torch.einsum(shape.einsum, a - short_a, b))


def compare(name: str, shape: Shape, product: c_void_p) -> tuple[float, float, float]:
    """Returns the peer's seconds, ours, and our error over the peer's."""
    dtype = TYPES[name][1]
    sets = [shape.tensors(dtype, "cuda")]
    sets += [shape.tensors(dtype, "cuda") for _ in range(copies_for(sets[0][0].nbytes + sets[0][1].nbytes) - 1)]
    for a, b, _ in sets:
        a.uniform_(-1, 1), b.uniform_(-1, 1)

    def ours(index: int) -> Any:
        call("product_enqueue", product, *(c_void_p(one.data_ptr()) for one in sets[index]), None)
        return sets[index][2]

    def theirs(index: int) -> Any:
        return by_torch(shape, *sets[index])

    # The error of a few results is a matter of luck, so they are drawn many times.
    a, b, c = sets[0]
    squares = [0.0, 0.0, 0.0]
    for _ in range(math.ceil(64 / c.numel())):
        most, rest = exact_product(shape, a.uniform_(-1, 1).double(), b.double())
        squares[2] += float((most + rest).square().sum())
        for index, launch in enumerate((theirs, ours)):
            c.fill_(math.nan)
            squares[index] += float((launch(0).double() - most - rest).square().sum())
    if not math.sqrt(squares[1] / squares[2]) < (1 if c.itemsize == 2 else 500) * torch.finfo(dtype).eps:
        raise SystemExit(f"a wrong answer for {name} at {shape}")
    error = math.sqrt(squares[1] / squares[0]) if squares[0] > 0 else 1
    peer, own = median_seconds([theirs, ours], len(sets))
    library.gpukern_product_destroy(product)
    return peer, own, error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--types", default=",".join(TYPES))
    parser.add_argument("--shapes", type=argparse.FileType(), help="a file with lines like those of SHAPES")
    parser.add_argument("--seed", type=int, help="time random shapes instead, eight of each kind")
    options = parser.parse_args()
    names, shapes = options.types.split(","), read_shapes(options.shapes.read() if options.shapes else SHAPES)
    if options.seed is not None:
        shapes = random_shapes(options.seed, 8)
    torch.manual_seed(1)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    cache = make("cache_open", None)
    with ThreadPoolExecutor() as compilers:
        made = [[compilers.submit(create, cache, name, shape) for name in names] for shape in shapes]

    print(f"{torch.cuda.get_device_name()}: the peer's time over ours, and ours in µs\n")
    print(f"| product | {' | '.join(names)} |\n| --- |{' --: |' * len(names)}")
    rows = []
    for shape, products in zip(shapes, made):
        rows.append([compare(name, shape, product.result()) for name, product in zip(names, products)])
        print(f"| {shape} |", *(f"{peer / own:.2f} ({own * 1e6:.1f}) |" for peer, own, _ in rows[-1]), flush=True)
    ratios = [[peer / own for peer, own, _ in column] for column in zip(*rows)]
    print("| geometric mean |", *(f"{statistics.geometric_mean(column):.2f} |" for column in ratios))
    print("| lowest |", *(f"{min(column):.2f} |" for column in ratios))
    print()
    for name, column in zip(names, zip(*rows)):
        error, worst = max((row[2], str(shape)) for row, shape in zip(column, shapes))
        print(f"The error of {name} is at most {error:.2f} times the peer's, at {worst}.")


if __name__ == "__main__":
    main()
