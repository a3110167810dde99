"""A CSR array times a block of vectors, by SuiteSparse:GraphBLAS, which borrows SciPy's arrays as they are.

SciPy stores a row's running sums after every value, and waits for them. GraphBLAS keeps them in registers, and takes
two fifths of the time. For CSC it is the slower one.
"""

from contextlib import ExitStack
from typing import Any

import numpy as np
from suitesparse_graphblas import ffi, initialize, is_initialized, lib

from ajive_cli.linalg.source import Array, Values

if not is_initialized():
    initialize(blocking=True, memory_manager="c")


def product(matrix: Values, vectors: Array) -> Array:
    """In the matrix's precision. Its indices are sorted."""
    assert matrix.dtype in (np.float32, np.float64)
    sums = np.zeros((matrix.shape[0], vectors.shape[1]), matrix.dtype)
    vectors, precision = vectors.astype(matrix.dtype, copy=False), _type_name(sums)
    with ExitStack() as cleanup:
        # The threads are ours: each has a tile to itself.
        context = _new(cleanup, "GxB_Context", lib.GxB_Context_new)
        _check(lib.GxB_Context_set_INT(context, 1, lib.GxB_NTHREADS))
        _check(lib.GxB_Context_engage(context))
        cleanup.callback(lib.GxB_Context_disengage, context)
        # The fast method is the one that adds to a dense matrix, which must be GraphBLAS's own.
        own = _new(cleanup, "GrB_Matrix", lib.GrB_Matrix_dup, _borrowed(cleanup, sums))
        plus, semiring = getattr(lib, f"GrB_PLUS_{precision}"), getattr(lib, f"GrB_PLUS_TIMES_SEMIRING_{precision}")
        left, right = _borrowed(cleanup, matrix), _borrowed(cleanup, vectors)
        _check(lib.GrB_mxm(own, ffi.NULL, plus, semiring, left, right, ffi.NULL))
        extract = getattr(lib, f"GrB_Matrix_extractTuples_{precision}")
        _check(extract(ffi.NULL, ffi.NULL, ffi.cast("void*", sums.ctypes.data), ffi.new("uint64_t*", sums.size), own))
    return sums


def _borrowed(cleanup: ExitStack, values: Values) -> Any:
    """A matrix that only reads the memory of this CSR or dense array."""
    parts = _new(cleanup, "GxB_Container", lib.GxB_Container_new)
    parts.nrows, parts.ncols = values.shape
    parts.nvals, parts.orientation = values.size, lib.GrB_ROWMAJOR
    if isinstance(values, np.ndarray):
        parts.format, arrays = lib.GxB_FULL, {parts.x: values}
    else:
        parts.format, arrays = lib.GxB_SPARSE, {parts.x: values.data, parts.i: values.indices, parts.p: values.indptr}
    for vector, array in arrays.items():
        memory = cleanup.enter_context(ffi.from_buffer(np.ascontiguousarray(array)))
        kind = getattr(lib, f"GrB_{_type_name(array)}")
        address = ffi.new("void**", memory)
        _check(lib.GxB_Vector_load(vector, address, kind, array.size, array.nbytes, lib.GxB_IS_READONLY, ffi.NULL))
    matrix = _new(cleanup, "GrB_Matrix", lib.GrB_Matrix_new, lib.GrB_BOOL, 0, 0)
    _check(lib.GxB_load_Matrix_from_Container(matrix, parts, ffi.NULL))
    return matrix


def _type_name(array: Array) -> str:
    """Of values or of indices."""
    return f"{'FP' if array.dtype.kind == 'f' else 'UINT'}{8 * array.itemsize}"


def _new(cleanup: ExitStack, kind: str, make: Any, *arguments: Any) -> Any:
    handle = ffi.new(f"{kind}*")
    _check(make(handle, *arguments))
    cleanup.callback(getattr(lib, f"{kind}_free"), handle)
    return handle[0]


def _check(status: int) -> None:
    if status != lib.GrB_SUCCESS:
        raise (MemoryError if status == lib.GrB_OUT_OF_MEMORY else RuntimeError)(f"GraphBLAS gave status {status}")
