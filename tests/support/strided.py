"""Strided NumPy arrays with a copy on the device."""

# NumPy has no bf16, so it is held as f32 with the low bits clear.
HELD_AS = {"f16": "float16", "bf16": "float32", "f32": "float32", "f64": "float64", "i32": "int32", "i64": "int64"}
GUARD = 64


def dense(shape, order=None, padding=0):
    """Strides for axes that lie in memory in `order`, the slowest first."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = step
        step = step * max(shape[axis], 1) + padding
    return strides


class Tensor:
    """A view into a buffer that is NaN elsewhere, or a large integer, so a stray read or write shows."""

    def __init__(self, numpy, dtype, shape, strides, offset):
        length = sum(max(extent - 1, 0) * stride for extent, stride in zip(shape, strides)) + 1
        self.buffer = numpy.full(length + offset + 2 * GUARD, 1 << 30 if dtype[0] == "i" else numpy.nan, HELD_AS[dtype])
        size, self.first, self.is_bf16 = self.buffer.itemsize, GUARD + offset, dtype == "bf16"
        self.view = numpy.ndarray(shape, self.buffer.dtype, self.buffer, self.first * size, [size * s for s in strides])
        self.stored = self.buffer.view("uint16")[1::2] if self.is_bf16 else self.buffer

    def fill(self, values):
        self.view[...] = values
        if self.is_bf16:
            self.buffer.view("uint16")[::2] = 0

    def upload(self, application):
        """Returns the address of the first element."""
        self.address = application.upload(self.stored.copy())
        application.call("cuCtxSynchronize")
        return self.address + self.first * self.stored.itemsize

    def download(self, application):
        copy = self.stored.copy()
        application.download(self.address, copy)
        self.stored[...] = copy
