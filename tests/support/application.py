"""An application's own use of the Driver API."""

import ctypes
from ctypes import byref, c_size_t, c_void_p

from c_interface import Value


class Application:
    """It has a context of its own, which is current."""

    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        self.context = self.make("cuCtxCreate_v2", 0, 0)

    def call(self, name, *arguments):
        assert getattr(self.driver, name)(*arguments) == 0, name

    def make(self, name, *arguments):
        handle = c_void_p()
        self.call(name, byref(handle), *arguments)
        return handle

    def ones(self, length):
        memory = self.make("cuMemAlloc_v2", c_size_t(4 * length))
        self.call("cuMemsetD32_v2", memory, 1, c_size_t(length))
        self.call("cuCtxSynchronize")
        return memory

    def upload(self, array):
        """The address of a copy of a NumPy array."""
        memory = self.make("cuMemAlloc_v2", c_size_t(array.nbytes))
        self.write(memory.value, array)
        return memory.value

    def write(self, address, array):
        self.call("cuMemcpyHtoD_v2", c_void_p(address), c_void_p(array.ctypes.data), c_size_t(array.nbytes))

    def download(self, address, array):
        self.call("cuCtxSynchronize")
        self.call("cuMemcpyDtoH_v2", c_void_p(array.ctypes.data), c_void_p(address), c_size_t(array.nbytes))

    def read(self, address):
        value = Value()
        self.call("cuCtxSynchronize")
        self.call("cuMemcpyDtoH_v2", byref(value), address, c_size_t(16))
        return value.get()

    def capture(self, stream, enqueue):
        """The graph of what `enqueue` queues on the stream. It must hold only kernels, so no allocation."""
        graph, count, nodes, kind = c_void_p(), c_size_t(64), (c_void_p * 64)(), ctypes.c_int()
        self.call("cuStreamBeginCapture_v2", stream, 0)
        enqueue()
        self.call("cuStreamEndCapture", stream, byref(graph))
        self.call("cuGraphGetNodes", graph, nodes, byref(count))
        for node in nodes[:count.value]:
            self.call("cuGraphNodeGetType", c_void_p(node), byref(kind))
            assert kind.value == 0
        return graph

    def instance_of(self, graph):
        """It is made from a copy, and both are destroyed, so only the instance holds what the graph did."""
        copy = self.make("cuGraphClone", graph)
        instance = self.make("cuGraphInstantiateWithFlags", copy, c_size_t(0))
        for one in graph, copy:
            self.call("cuGraphDestroy", one)
        return instance

    def free_bytes(self):
        free = c_size_t()
        self.call("cuMemGetInfo_v2", byref(free), byref(c_size_t()))
        return free.value

    def end(self):
        if self.context:
            self.call("cuCtxDestroy_v2", self.context)
        self.context = None
