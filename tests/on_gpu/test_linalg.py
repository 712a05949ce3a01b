"""matmul and contract beside NumPy's results in double precision."""

import math
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_size_t

import pytest

from c_interface import Library
from linalg_api import create, enqueue, layout, parameter, request_with
from project import BUILD
from strided import Tensor, dense

FLOATS = ["f16", "bf16", "f32", "f64"]


class Case:
    def __init__(self, dtype, einsum, shapes, strides=None, offset=0, **values):
        self.dtype, self.einsum, self.shapes, self.offset, self.values = dtype, einsum, shapes, offset, values
        self.strides = strides or [dense(shape) for shape in shapes]

    def create(self, library, application):
        application.call("cuCtxSetCurrent", application.context)
        request = request_with(library, "contract" if self.einsum else "matmul", **self.values)
        return create(library, self.dtype, self.einsum, map(layout, self.shapes, self.strides), request)

    def upload(self, numpy, application):
        self.tensors = [Tensor(numpy, self.dtype, *pair, self.offset) for pair in zip(self.shapes, self.strides)]
        for index, tensor in enumerate(self.tensors[:2]):
            tensor.fill(numpy.random.default_rng([index, tensor.buffer.size]).uniform(-1, 1, tensor.view.shape))
        return [tensor.upload(application) for tensor in self.tensors]

    def check_result(self, numpy, application):
        a, b, c = self.tensors
        c.download(application)

        def contract(one, other):
            return numpy.einsum(self.einsum or "mk,kn->mn", one.astype(float), other.astype(float), optimize=True)

        wanted = contract(a.view, b.view)
        # Sums of 16-bit floats are held to what f32 would give: only their last rounding is to 16 bits.
        of_sums = numpy.finfo("float64" if self.dtype == "f64" else "float32").eps
        of_result = 2**-7 if self.dtype == "bf16" else numpy.finfo(c.buffer.dtype).eps
        tiny = float(numpy.finfo(c.buffer.dtype).tiny)
        allowed = 16 * of_sums * contract(abs(a.view), abs(b.view)) + of_result * (abs(wanted) + tiny)
        described = self.dtype, self.einsum, self.shapes, self.strides, self.offset, self.values
        assert (abs(c.view - wanted) <= allowed).all(), described
        assert numpy.isfinite(c.buffer).sum() == c.view.size, described
        return c.buffer.tobytes()

    def check(self, numpy, library, application, product):
        addresses = self.upload(numpy, application)
        enqueue(library, product, addresses)
        bits = self.check_result(numpy, application)
        enqueue(library, product, addresses)
        self.tensors[2].download(application)
        assert self.tensors[2].buffer.tobytes() == bits
        library.c.gpukern_product_destroy(product)
        self.tensors = None


@pytest.fixture
def check(numpy, application, library):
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
DIRECT = [{"UNIT": "direct", "THREAD_M": m, "THREAD_N": n, "THREAD_K": k}
          for m, n, k in ((1, 1, 8), (3, 8, 1), (4, 2, 2))]
# With no values the library chooses by the shape, so UNROLL stands for the defaults.
VARIANTS = [
    *((dtype, values) for dtype in FLOATS for values in ({}, {"UNROLL": 4}, {"VECTOR": 1}, {"VECTOR": 2, "STAGES": 3})),
    *((dtype, values) for dtype in ("bf16", "f64") for values in DIRECT),
    ("f16", {"UNIT": "mma"}), ("f16", {"UNIT": "mma", "VECTOR": 4, "TILE_K": 16, **SMALL_TILES}),
    ("bf16", {"UNIT": "mma", **SMALL_TILES, "TILE_M": 16, "WARP_N": 16}), ("bf16", {"UNIT": "fma"}),
    ("f16", {"TILE_M": 64, "TILE_N": 256, "WARP_M": 16, "WARP_N": 256, "STAGES": 3, "VECTOR": 2}),
    ("bf16", {"TILE_N": 192, "WARP_M": 16, "WARP_N": 192}), ("f16", {"TILE_M": 256, "TILE_N": 64, "WARP_N": 64}),
    ("f32", {"TILE_K": 8, **SMALL_TILES}), ("f32", {"TILE_K": 16, "STAGES": 3}),
    ("f32", {"TILE_M": 256, "TILE_N": 128, "TILE_K": 8, "WARP_M": 64}),
    ("f64", {"UNIT": "fma"}), ("f64", {"TILE_M": 128, "TILE_N": 64, "WARP_N": 64}),
    ("f64", {"TILE_K": 8, **SMALL_TILES}),
]


def test_matmul_of_any_size_in_each_kind_of_variant(check):
    sizes = [(1, 1, 1), (256, 512, 384), (129, 257, 65), (1, 1000, 8), (1160, 8, 200), (40, 24, 3000), (3, 5, 0),
             (0, 4, 4), (4, 0, 4)]
    check([case for dtype, values in VARIANTS for case in (
        *(matmul(dtype, *size, **values) for size in sizes),
        matmul(dtype, 250, 258, 130, padding=6, **values),
        matmul(dtype, 136, 264, 192, offset=1, **values))])


def random_extents(chance, count, most_terms):
    """From 1 to tens of thousands, each as likely to be large as small, and half of them multiples of 8."""
    while True:
        extents = [round(2 ** chance.uniform(0, chance.choice([3, 9, 9, 16]))) for _ in range(count)]
        extents = [-(-extent // 8) * 8 if chance.random() < 0.5 else extent for extent in extents]
        if math.prod(extents) <= most_terms and math.prod(extents) // min(extents) <= most_terms // 16:
            return extents


def random_matmuls(seed, count, most_terms):
    chance = random.Random(seed)
    return [matmul(chance.choice(FLOATS), *random_extents(chance, 3, most_terms),
                   padding=chance.choice([0, 0, 1, 2, 8]), offset=chance.choice([0, 0, 0, 1, 4])) for _ in range(count)]


def test_random_matmuls(check):
    check(random_matmuls(1, 300, 1 << 25))


def test_shallow_products_with_large_results(check):
    check([matmul(dtype, *size) for dtype in FLOATS
           for size in ((2050, 2056, 2), (2051, 2049, 2), (1100, 1000, 3), (20, 60000, 8), (900, 1200, 24))])


def test_blocks_that_take_many_tiles_alone_and_in_pairs(check):
    check([matmul("f16", 2048, 4352, 200), matmul("bf16", 2040, 2824, 1000), matmul("f16", 1024, 264, 9000),
           contraction("f16", "mk,nk->mn", {"m": 2048, "n": 2309, "k": 840}),
           contraction("bf16", "bkm,bkn->bnm", {"b": 70, "m": 256, "n": 256, "k": 1000}),
           contraction("f16", "bqhd,bshd->bhqs", {"b": 3, "h": 5, "q": 200, "s": 136, "d": 72}),
           contraction("f16", "akbj,ckj->cab", {"a": 3, "b": 64, "c": 136, "k": 5, "j": 128}),
           contraction("bf16", "akb,ck->cab", {"a": 5, "b": 128, "c": 72, "k": 200})])


def contraction(dtype, einsum, extents, arrange=dense, **more):
    shapes = [[extents[letter] for letter in letters] for letters in einsum.replace("->", ",").split(",")]
    return Case(dtype, einsum, shapes, [arrange(shape) for shape in shapes], **more)


def test_contractions_of_each_kind(check):
    extents = {"a": 8, "b": 24, "c": 264, "k": 200, "i": 5, "j": 7, "z": 0}
    kinds = ["abk,kc->abc", "akb,ck->cab", "iak,ikc->iac", "aakj,kb->ab", "k,k->", ",c->c", "az,zc->ac", "za,ab->zb"]
    transposed = [f"{a},{b}->cb" for a in ("ck", "kc") for b in ("kb", "bk")]
    check([contraction(dtype, einsum, extents) for dtype in FLOATS for einsum in kinds + transposed] +
          [contraction("f16", einsum, extents, UNIT="mma") for einsum in transposed] +
          [Case("f32", "mk,kn->mn", [(70, 32), (32, 40), (70, 40)], [(0, 1), (1, 0), (1, 70)])])


def test_random_contractions(check):
    chance = random.Random(8)

    def random_case():
        extents = {letter: chance.choice([1, 2, 3, 8, 8, 16, 20]) for letter in "abcdef"}
        a, b = ("".join(chance.sample("abcdef", chance.randint(1, 4))) for _ in "ab")
        c = "".join(chance.sample(sorted(set(a + b)), chance.randint(0, min(4, len(set(a + b))))))
        return contraction(chance.choice(list(FLOATS)), f"{a},{b}->{c}", extents, lambda shape: dense(
            shape, chance.sample(range(len(shape)), len(shape)), chance.choice([0, 0, 1, 8])),
            offset=chance.choice([0, 0, 1]))

    check([random_case() for _ in range(32)])


def random_batches(seed, count, most_terms):
    chance = random.Random(seed)

    def random_case():
        extents = dict(zip("bmnk", [chance.choice([1, 1, 3, 40]), *random_extents(chance, 3, most_terms)]))
        return contraction(chance.choice(FLOATS), "bmk,bkn->bmn", extents, lambda shape: dense(
            shape, chance.choice([(0, 1, 2), (0, 2, 1), (0, 2, 1), (1, 0, 2), (2, 1, 0)]),
            chance.choice([0, 0, 0, 1, 8])), offset=chance.choice([0, 0, 0, 1]))

    return [random_case() for _ in range(count)]


def test_random_batches_in_any_layout(check):
    check(random_batches(2, 100, 1 << 20))


@pytest.mark.parametrize("dtype, size", [("f16", (64, 64, 40000)), ("f32", (1, 1, 1 << 20)), ("f64", (40, 24, 9000))])
def test_slices_give_the_same_bits_on_many_streams_and_in_graphs(numpy, library, application, dtype, size):
    cases = [matmul(dtype, *size, offset=8 * index) for index in range(5)]
    product = cases[0].create(library, application)
    addresses = [case.upload(numpy, application) for case in cases]
    streams = [application.make("cuStreamCreate", 1) for _ in cases]
    wanted = []
    for case, own in zip(cases, addresses):
        enqueue(library, product, own)
        wanted.append(case.check_result(numpy, application))
    addresses = [case.upload(numpy, application) for case in cases]

    def launch(index):
        enqueue(library, product, addresses[index], stream=streams[index])

    graphs = [application.instance_of(application.capture(streams[index], lambda: [launch(index), launch(index)]))
              for index in range(2)]
    for _ in range(20):
        for index, stream in enumerate(streams):
            application.call("cuGraphLaunch", graphs[index], stream) if index < len(graphs) else launch(index)
    assert [case.check_result(numpy, application) for case in cases] == wanted


@pytest.mark.parametrize("dtype, rows", [("f16", 512), ("f32", 512), ("f64", 2)])
def test_a_product_waits_for_the_one_that_makes_its_input(numpy, library, application, dtype, rows):
    side, chain = 1024, 50
    first, second, shift = (Tensor(numpy, dtype, (height, side), (side, 1), 0) for height in (rows, rows, side))
    start = numpy.random.default_rng(3).integers(-99, 99, (rows, side))
    first.fill(start)
    shift.fill(numpy.roll(numpy.eye(side), 1, axis=1))
    a, c, b = (tensor.upload(application) for tensor in (first, second, shift))
    product = matmul(dtype, rows, side, side).create(library, application)
    stream = application.make("cuStreamCreate", 1)
    graph = application.capture(stream, lambda: [enqueue(library, product, order, stream=stream)
                                                 for order in [(a, b, c), (c, b, a)] * 8])
    application.call("cuGraphLaunch", application.instance_of(graph), stream)
    for order in [(a, b, c), (c, b, a)] * chain:
        enqueue(library, product, order, stream=stream)
    first.download(application)
    assert (first.view == numpy.roll(start, 16 + 2 * chain, axis=1)).all()


@pytest.mark.parametrize("arch", ["compute_75", "compute_80"])
@pytest.mark.parametrize("values", [{}, {"VECTOR": 1}, {"UNIT": "direct", "THREAD_M": 2, "THREAD_K": 2},
                                    {"TILE_M": 16, "WARP_M": 16, "WARP_N": 32, "STAGES": 4}])
def test_the_code_of_older_architectures_from_its_ptx(numpy, project, library, application, gpu, arch, values):
    if int(gpu["arch"][3:].rstrip("a")) < int(arch[8:]):
        pytest.skip("the GPU is older")
    words = [f"--set={name}={value}" for name, value in values.items()]
    project.run("warm", "builtin:matmul", "--each=T=" + ",".join(FLOATS), *words, "--arch", arch, "-o", "old.gpkb")
    check_from_bundle(numpy, library, application, project / "old.gpkb", random_matmuls(4, 40, 1 << 22))


def check_from_bundle(numpy, library, application, path, cases):
    request = library.make("request_from_bundle", library.make("bundle_open", bytes(path)), b"matmul")
    for case in cases:
        case.check(numpy, library, application,
                   create(library, case.dtype, None, map(layout, case.shapes, case.strides), request))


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


def test_a_recording_deploys_the_chosen_variants_and_the_default_serves_without_them(
        numpy, project, application, monkeypatch):
    cases = [matmul("f16", 300, 1, 500), matmul("f16", 72, 72, 9000)]

    def variants_in(library, request=None):
        products = [create(library, "f16", None, map(layout, case.shapes), request) for case in cases]
        found = [[parameter(library, product, key) for key in ("UNIT", "TILE_N")] for product in products]
        for case, product in zip(cases, products):
            case.check(numpy, library, application, product)
        return found

    with monkeypatch.context() as recording:
        recording.setenv("GPUKERN_RECORD", str(project / "app.jsonl"))
        chosen = variants_in(Library(project))
    project.run("warm", "app.jsonl", "-o", "app.gpkb")
    project.run("warm", "builtin:matmul", "--set=T=f16", "--arch=native", "--cache-dir=bare")
    deployed = Library(project, **{"no-compile": "1", "cache-dir": str(project / "bare")})
    bundle = deployed.make("bundle_open", bytes(project / "app.gpkb"))
    assert variants_in(deployed, deployed.make("request_from_bundle", bundle, b"matmul")) == chosen
    check_from_bundle(numpy, deployed, application, project / "app.gpkb", [matmul("f16", 1000, 1000, 100)])
    first, second = variants_in(deployed)
    assert first == second and first not in chosen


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
        for shape, stages in ((64, 96, 40), "3"), ((8, 128, 128), "4"), ((8, 100, 100), None), ((65, 96, 40), None):
            case = matmul("f32", *shape)
            product = create(library, "f32", None, map(layout, case.shapes), request)
            assert (parameter(library, product, "TILE_K") == "8") == (stages is not None)
            assert stages in (None, parameter(library, product, "STAGES"))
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
    results = project.json("bench", "builtin:matmul", "--each=T=f16,bf16,f32,f64", "--size=333,520", "--set=M=200",
                           "--arch", arch)["results"]
    assert [result["verified"] and result["gflop_per_s"] > 0 for result in results] == [True] * 8


def test_bench_checks_the_direct_unit_and_a_transposed_result(project):
    results = project.json("bench", "builtin:contract", "--einsum=bmk,bkn->bnm", "--shapes=3x50x300,3x300x7",
                           "--each=UNIT=direct,fma", "--each=TRANSPOSE=false,true", "--set=THREAD_M=4")["results"]
    assert [result["verified"] for result in results] == [True] * 4


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_the_sanitizer_finds_nothing_in_them(project, tool):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("compute-sanitizer is not installed")
    done = subprocess.run([sanitizer, "--tool", tool, "--error-exitcode", "9", BUILD / "tests" / "library_tests",
                           "--test-case=*products*"], env=project.env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "Status: SUCCESS" in done.stdout, done.stdout
