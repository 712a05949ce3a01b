"""Loads a program through the C interface, and runs its kernels on Python's arrays."""

import ctypes
from ctypes import byref, c_size_t, c_void_p


class LoadedProgram:
    def __init__(self, library, source, *options):
        self.library = library
        request = library.make("request_create")
        library.call("request_add_source", request, b"test.cu", source.encode())
        for option in options:
            library.call("request_add_option", request, option.encode())
        self.module = library.make("load", library.cache, request, 0)
        library.c.gpukern_request_destroy(request)
        library.c.gpukern_module_context.restype = c_void_p
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.call("cuCtxSetCurrent", c_void_p(library.c.gpukern_module_context(self.module)))

    def call(self, name, *arguments):
        assert getattr(self.driver, name)(*arguments) == 0, name

    def run(self, kernel, grid, block, *arrays):
        """Each array is a pointer argument, and is updated."""
        function = self.library.make("module_function", self.module, kernel.encode(), c_size_t(0))
        self.launch(function, grid, block, *arrays)

    def launch(self, function, grid, block, *arrays):
        buffers = [(c_void_p(), c_void_p(one.buffer_info()[0]), c_size_t(len(one) * one.itemsize)) for one in arrays]
        for on_device, on_host, size in buffers:
            self.call("cuMemAlloc_v2", byref(on_device), size)
            self.call("cuMemcpyHtoD_v2", on_device, on_host, size)
        arguments = (c_void_p * len(buffers))(*(ctypes.addressof(on_device) for on_device, _, _ in buffers))
        self.call("cuLaunchKernel", function, *grid, *block, 0, None, arguments, None)
        for on_device, on_host, size in buffers:
            self.call("cuMemcpyDtoH_v2", on_host, on_device, size)
            self.call("cuMemFree_v2", on_device)
