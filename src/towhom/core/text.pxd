cimport cython

cdef object _TOKEN

cpdef str fold(text)
@cython.locals(start=Py_ssize_t, at=Py_ssize_t, sign=Py_UCS4)
cpdef list tokens(str text)
