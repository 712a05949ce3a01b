"""An application that generates its kernel at run time, and reaches the cache through ctypes.

    python3 from_strings.py
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p

SOURCE = b"""
extern "C" __global__ void scale($T$* values, int count) {
  if (threadIdx.x < count) values[threadIdx.x] *= FACTOR;
}
"""

library = ctypes.CDLL("libgpukern.so.0")
library.gpukern_last_error.restype = c_char_p
library.gpukern_result_image_size.restype = c_size_t
library.gpukern_module_context.restype = c_void_p


def call(name: str, *arguments: object) -> None:
    if getattr(library, f"gpukern_{name}")(*arguments) != 0:
        sys.exit(library.gpukern_last_error().decode(errors="replace"))


def new_handle(name: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def launch(module: c_void_p) -> None:
    driver = ctypes.CDLL("libcuda.so.1")

    def call_driver(name: str, *arguments: object) -> None:
        if getattr(driver, name)(*arguments) != 0:
            sys.exit(f"{name} failed")

    function = new_handle("module_function", module, b"scale", c_size_t(0))
    values, count = ctypes.POINTER(c_float)(), c_int(4)
    call_driver("cuCtxSetCurrent", c_void_p(library.gpukern_module_context(module)))
    call_driver("cuMemAllocManaged", byref(values), c_size_t(16), 1)
    for index in range(count.value):
        values[index] = index + 1
    arguments = (c_void_p * 2)(ctypes.addressof(values), ctypes.addressof(count))
    call_driver("cuLaunchKernel", function, 1, 1, 1, 32, 1, 1, 0, None, arguments, None)
    call_driver("cuCtxSynchronize")
    print("scaled:", *(f"{value:g}" for value in values[:count.value]))


def main() -> None:
    cache = new_handle("cache_open", None)
    request = new_handle("request_create")
    call("request_add_source", request, b"scale.cu", SOURCE)
    call("request_set", request, b"T", b"float")
    call("request_add_define", request, b"FACTOR", b"3")

    result = new_handle("get", cache, request, b"sm_80")
    print(f"sm_80: {library.gpukern_result_image_size(result)} bytes,",
          "a hit" if library.gpukern_result_was_hit(result) else "compiled")
    library.gpukern_result_destroy(result)

    if library.gpukern_device_count(byref(c_int())) == 0:
        launch(new_handle("load", cache, request, 0))
    else:
        print("no launch:", library.gpukern_last_error().decode())
    library.gpukern_request_destroy(request)
    library.gpukern_cache_close(cache)


if __name__ == "__main__":
    main()
