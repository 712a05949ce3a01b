"""A small analysis in CuPy, checked against NumPy. Prints how long its first run on the GPU took."""

import time

import cupy
import numpy


def analyse(xp, table):
    scaled = (table - table.mean(axis=0)) / table.std(axis=0)
    scores = xp.exp(scaled - scaled.max(axis=1, keepdims=True))
    scores /= scores.sum(axis=1, keepdims=True)
    labels = scores.argmax(axis=1)
    distances = xp.sqrt(((scaled[:64, None] - scaled[None, :64]) ** 2).sum(axis=2))
    return [xp.bincount(labels), xp.cumsum(scores[:, 0]), xp.where(distances < 5, distances, 0), scaled[labels == 3],
            xp.tanh(scaled).clip(-0.5, 0.5).var(axis=1), xp.histogram(scaled, bins=xp.linspace(-4, 4, 17))[0]]


table = numpy.random.default_rng(1).normal(size=(4096, 16))
on_device = cupy.asarray(table)
start = time.perf_counter()
found = [array.get() for array in analyse(cupy, on_device)]
print(f"{time.perf_counter() - start:.3f}")
for ours, expected in zip(found, analyse(numpy, table)):
    numpy.testing.assert_allclose(ours, expected, atol=1e-9)
