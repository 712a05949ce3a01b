"""The C interface of matmul and contract through ctypes."""

import ctypes
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

from c_interface import BF16, F16, F32, F64

TYPES = {"f16": F16, "bf16": BF16, "f32": F32, "f64": F64}
CURRENT_CONTEXT = -1


class Layout(ctypes.Structure):
    _fields_ = [("rank", c_size_t), ("shape", ctypes.POINTER(c_uint64)), ("strides", ctypes.POINTER(c_uint64))]


def layout(shape, strides=None):
    numbers = c_uint64 * len(shape)
    return byref(Layout(len(shape), numbers(*shape), None if strides is None else numbers(*strides)))


def request_with(library, kernel, **values):
    request = library.make("request_from_manifest", b"builtin:" + kernel.encode(), None)
    for key, value in values.items():
        library.call("request_set", request, key.encode(), str(value).encode())
    return request


def create(library, dtype, einsum, layouts, request=None, status=0):
    """A matmul if `einsum` is None. Returns the product, or the error that `status` stands for."""
    product = c_void_p()
    name, *more = ["matmul_create"] if einsum is None else ["contraction_create", einsum.encode()]
    error = library.call(name, library.cache, request, TYPES.get(dtype, dtype), *more, *layouts, CURRENT_CONTEXT,
                         byref(product), status=status)
    return error if status else product


def enqueue(library, product, addresses, status=0, stream=None):
    return library.call("product_enqueue", product, *map(c_void_p, addresses), stream, status=status)


def parameter(library, product, key):
    library.c.gpukern_product_result.restype = c_void_p
    value = c_char_p()
    library.call("result_param", c_void_p(library.c.gpukern_product_result(product)), key.encode(), byref(value))
    return value.value.decode()
