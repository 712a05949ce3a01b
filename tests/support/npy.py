"""Writes NumPy's .npy format, so that the tests need no NumPy."""

import struct

CODES = {"f2": "e", "f4": "f", "f8": "d", "i2": "h", "i4": "i", "i8": "q"}


def npy(values, descr="<f4", shape=None, fortran_order=False, version=1):
    """`values` are numbers, or the bytes of the elements."""
    shape = (len(values),) if shape is None else shape
    header = repr({"descr": descr, "fortran_order": fortran_order, "shape": shape}).encode() + b"  \n"
    if not isinstance(values, bytes):
        values = struct.pack(f"{descr[0]}{len(values)}{CODES[descr[1:]]}", *values)
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + values
