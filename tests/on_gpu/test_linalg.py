"""matmul and contract beside NumPy's results in double precision."""

import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_size_t

import pytest

from c_interface import Library
from linalg_api import create, enqueue, layout, parameter, request_with
from project import BUILD

PRECISIONS = {"f16": "float16", "f32": "float32", "f64": "float64"}
GUARD = 64


@pytest.fixture
def numpy():
    return pytest.importorskip("numpy")


def dense(shape, order=None, padding=0):
    """Strides for axes that lie in memory in `order`, the slowest first."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step = step * max(shape[axis], 1) + padding
    return strides


class Tensor:
    """A strided view into a buffer that is NaN elsewhere, so a stray read or write shows."""

    def __init__(self, numpy, dtype, shape, strides, offset):
        length = sum(max(extent - 1, 0) * stride for extent, stride in zip(shape, strides)) + 1
        self.buffer = numpy.full(length + offset + 2 * GUARD, numpy.nan, PRECISIONS[dtype])
        size = self.buffer.itemsize
        self.start = (GUARD + offset) * size
        self.view = numpy.ndarray(shape, self.buffer.dtype, self.buffer, self.start, [size * s for s in strides])


class Case:
    def __init__(self, dtype, einsum, shapes, strides=None, offset=0, **values):
        self.dtype, self.einsum, self.shapes, self.offset, self.values = dtype, einsum, shapes, offset, values
        self.strides = strides or [dense(shape) for shape in shapes]

    def create(self, library, application):
        application.call("cuCtxSetCurrent", application.context)
        request = request_with(library, "contract" if self.einsum else "matmul", **self.values)
        return create(library, self.dtype, self.einsum, map(layout, self.shapes, self.strides), request)

    def check(self, numpy, library, application, product):
        a, b, c = (Tensor(numpy, self.dtype, *pair, self.offset) for pair in zip(self.shapes, self.strides))
        for tensor in (a, b):
            tensor.view[...] = numpy.random.default_rng(tensor.buffer.size).uniform(-1, 1, tensor.view.shape)
        buffers = [application.upload(tensor.buffer) for tensor in (a, b, c)]
        enqueue(library, product, [buffer + tensor.start for buffer, tensor in zip(buffers, (a, b, c))])
        application.download(buffers[2], c.buffer)

        def contract(one, other):
            return numpy.einsum(self.einsum or "mk,kn->mn", one.astype(float), other.astype(float), optimize=True)

        wanted = contract(a.view, b.view)
        # Sums of halves are held to what f32 would give: only their last rounding is to f16.
        of_sums = numpy.finfo("float64" if self.dtype == "f64" else "float32").eps
        of_result = numpy.finfo(c.buffer.dtype)
        allowed = 16 * of_sums * contract(abs(a.view), abs(b.view)) + of_result.eps * (abs(wanted) + of_result.tiny)
        assert (abs(c.view - wanted) <= allowed).all(), vars(self)
        assert numpy.isfinite(c.buffer).sum() == c.view.size, vars(self)
        library.c.gpukern_product_destroy(product)


@pytest.fixture
def check(numpy, library, application):
    def check_all(cases):
        with ThreadPoolExecutor(16) as compilers:
            products = list(compilers.map(lambda case: case.create(library, application), cases))
        for case, product in zip(cases, products):
            case.check(numpy, library, application, product)
    return check_all


def matmul(dtype, m, n, k, padding=0, **more):
    shapes = [(m, k), (k, n), (m, n)]
    return Case(dtype, None, shapes, [dense(shape, padding=padding) for shape in shapes], **more)


SMALL_TILES = {"TILE_M": 32, "TILE_N": 32, "WARP_M": 16, "WARP_N": 32, "STAGES": 2, "UNROLL": 1}
VARIANTS = [
    *((dtype, values) for dtype in PRECISIONS for values in ({}, {"VECTOR": 1}, {"VECTOR": 2, "STAGES": 3})),
    ("f16", {"UNIT": "mma"}), ("f16", {"UNIT": "mma", "VECTOR": 4, "TILE_K": 16, **SMALL_TILES}),
    ("f16", {"TILE_M": 64, "TILE_N": 256, "WARP_M": 16, "WARP_N": 256, "STAGES": 3, "VECTOR": 2}),
    ("f32", {"TILE_K": 8, **SMALL_TILES}), ("f32", {"TILE_M": 256, "TILE_N": 128, "TILE_K": 8, "WARP_M": 64}),
    ("f64", {"UNIT": "fma"}), ("f64", {"TILE_K": 8, **SMALL_TILES}),
]


def test_matmul_of_any_size_in_each_kind_of_variant(check):
    sizes = [(1, 1, 1), (256, 512, 384), (129, 257, 65), (1, 1000, 8), (1160, 8, 200), (40, 24, 3000), (3, 5, 0),
             (0, 4, 4), (4, 0, 4)]
    check([case for dtype, values in VARIANTS for case in (
        *(matmul(dtype, *size, **values) for size in sizes),
        matmul(dtype, 250, 258, 130, padding=6, **values),
        matmul(dtype, 136, 264, 192, offset=1, **values))])


def contraction(dtype, einsum, extents, arrange=dense, **more):
    shapes = [[extents[letter] for letter in letters] for letters in einsum.replace("->", ",").split(",")]
    return Case(dtype, einsum, shapes, [arrange(shape) for shape in shapes], **more)


def test_contractions_of_each_kind(check):
    extents = {"a": 8, "b": 24, "c": 264, "k": 200, "i": 5, "j": 7, "z": 0}
    kinds = ["abk,kc->abc", "akb,ck->cab", "iak,ikc->iac", "aakj,kb->ab", "k,k->", ",c->c", "az,zc->ac", "za,ab->zb"]
    transposed = [f"{a},{b}->cb" for a in ("ck", "kc") for b in ("kb", "bk")]
    check([contraction(dtype, einsum, extents) for dtype in PRECISIONS for einsum in kinds + transposed] +
          [contraction("f16", einsum, extents, UNIT="mma") for einsum in transposed] +
          [Case("f32", "mk,kn->mn", [(70, 32), (32, 40), (70, 40)], [(0, 1), (1, 0), (1, 70)])])


def test_random_contractions(check):
    chance = random.Random(8)

    def random_case():
        extents = {letter: chance.choice([1, 2, 3, 8, 8, 16, 20]) for letter in "abcdef"}
        a, b = ("".join(chance.sample("abcdef", chance.randint(1, 4))) for _ in "ab")
        c = "".join(chance.sample(sorted(set(a + b)), chance.randint(0, min(4, len(set(a + b))))))
        return contraction(chance.choice(list(PRECISIONS)), f"{a},{b}->{c}", extents, lambda shape: dense(
            shape, chance.sample(range(len(shape)), len(shape)), chance.choice([0, 0, 1, 8])),
            offset=chance.choice([0, 0, 1]))

    check([random_case() for _ in range(32)])


@pytest.mark.parametrize("einsum", [None, "mk,kn->mn"])
def test_offsets_past_2_to_the_32(numpy, library, application, gpu, einsum):
    if gpu["memory_bytes"] < 12 << 30:
        pytest.skip("the GPU has less than 12 GiB")
    side, pitch = 136, 1 << 25
    start = application.make("cuMemAlloc_v2", c_size_t(2 * side * pitch)).value
    rows = numpy.random.default_rng(1).integers(-3, 4, (side, 3 * side)).astype("float16")
    for index, row in enumerate(rows):
        application.write(start + 2 * pitch * index, row)
    product = create(library, "f16", einsum, [layout((side, side), (pitch, 1))] * 3)
    enqueue(library, product, [start, start + 2 * side, start + 4 * side])
    for index, row in enumerate(rows):
        application.download(start + 2 * pitch * index, row)
    a, b, c = numpy.hsplit(rows.astype(float), 3)
    assert (a @ b == c).all()


def test_from_a_bundle_with_nothing_compiled(numpy, project, application):
    project.run("warm", "builtin:matmul", "builtin:contract", "--einsum=abk,kc->abc", "--shapes=4x8x64,64x16",
                "--set=T=f16", "--arch=native", "-o", "app.gpkb")
    library = Library(project, **{"no-compile": "1", "cache-dir": str(project / "empty")})
    bundle = library.make("bundle_open", bytes(project / "app.gpkb"))
    for name, case in [(b"matmul", matmul("f16", 100, 48, 72)),
                       (b"contract", contraction("f16", "abk,kc->abc", {"a": 4, "b": 8, "k": 64, "c": 16}))]:
        request = library.make("request_from_bundle", bundle, name)
        product = create(library, "f16", case.einsum, map(layout, case.shapes), request)
        assert parameter(library, product, "T") == "__half"
        case.check(numpy, library, application, product)
    assert "contract" in create(library, "f16", "k,k->", [layout([4]), layout([4]), layout([])], request, status=4)


@pytest.mark.parametrize("einsum, words", [
    (None, ["builtin:matmul", "--size=256"]),
    ("abk,kc->abc", ["builtin:contract", "--einsum=abk,kc->abc", "--shapes=4x50x300,300x256"])])
def test_a_product_takes_the_tuned_choice_from_a_file_and_from_a_bundle(numpy, project, application, einsum, words):
    problem = [words[0], "--set=T=f16", "--tuning=chosen.json"]
    best = project.result("tune", *problem, *words[1:])["best"]["params"]
    assert best["TILE_N"] != "256", "the default's tiles are too large for this size"
    project.run("warm", *problem, *(words[1:] if einsum else []), "--arch=native", "-o", "app.gpkb")

    case = contraction("f16", einsum, {"a": 4, "b": 50, "k": 300, "c": 256}) if einsum else matmul("f16", 200, 256, 300)
    from_file, deployed = Library(project, tuning=str(project / "chosen.json")), Library(project, **{"no-compile": "1"})
    bundled = deployed.make("request_from_bundle", deployed.make("bundle_open", bytes(project / "app.gpkb")),
                            words[0].removeprefix("builtin:").encode())
    for library, request in (from_file, None), (deployed, bundled):
        product = create(library, "f16", einsum, map(layout, case.shapes), request)
        assert {key: parameter(library, product, key) for key in best} == best
        case.check(numpy, library, application, product)


def test_a_matmul_takes_the_choice_for_its_very_shape(numpy, project, application):
    problem = ["builtin:matmul", "--set=T=f32", "--tuning=chosen.json"]
    tiles = [f"--set={name}={value}" for name, value in {**SMALL_TILES, "TILE_K": 8}.items() if name != "STAGES"]
    project.run("tune", *problem, *tiles, "--set=STAGES=3", "--set=M=64", "--set=N=96", "--set=K=40", "--size=128")
    project.run("tune", *problem, *tiles, "--set=STAGES=4", "--set=M=8", "--size=128")
    project.run("warm", *problem, "--arch=native", "-o", "app.gpkb")
    project.run("warm", *problem, "--each=M=8,64", "--arch=native", "-o", "shapes.gpkb")

    deployed = Library(project, **{"no-compile": "1"})
    sources = [(Library(project, tuning=str(project / "chosen.json")), None)] + [
        (deployed, deployed.make("request_from_bundle", deployed.make("bundle_open", bytes(project / name)), b"matmul"))
        for name in ("app.gpkb", "shapes.gpkb")]
    for library, request in sources:
        for shape, stages in ((64, 96, 40), "3"), ((8, 128, 128), "4"), ((8, 100, 100), "2"), ((65, 96, 40), "2"):
            case = matmul("f32", *shape)
            product = create(library, "f32", None, map(layout, case.shapes), request)
            assert parameter(library, product, "STAGES") == stages
            case.check(numpy, library, application, product)


def test_bad_pointers_and_a_dead_context_are_errors(library, application):
    product = create(library, "f32", None, [layout((2, 2))] * 3)
    memory = application.ones(16).value
    assert "`b` is null" in enqueue(library, product, [memory, None, memory + 16], status=2)
    assert "`c` is not aligned" in enqueue(library, product, [memory, memory, memory + 18], status=2)
    application.end()
    assert "destroyed" in enqueue(library, product, [memory, memory, memory + 16], status=2)
    library.c.gpukern_product_destroy(product)


@pytest.mark.parametrize("arch", ["compute_75", "compute_80", "native"])
def test_bench_checks_the_code_of_older_architectures_too(project, gpu, arch):
    if arch != "native" and int(gpu["arch"][3:]) < int(arch[8:]):
        pytest.skip("the GPU is older")
    results = project.json("bench", "builtin:matmul", "--each=T=f16,f32,f64", "--size=333,520", "--set=M=200",
                           "--arch", arch)["results"]
    assert [result["verified"] and result["gflop_per_s"] > 0 for result in results] == [True] * 6


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_sanitizer_finds_nothing_in_them(project, tool):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("compute-sanitizer is not installed")
    done = subprocess.run([sanitizer, "--tool", tool, "--error-exitcode", "9", BUILD / "tests" / "library_tests",
                           "--test-case=*products*"], env=project.env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "Status: SUCCESS" in done.stdout, done.stdout
