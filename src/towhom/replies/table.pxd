cimport cython

from towhom.replies.candidates cimport Candidates
from towhom.replies.features cimport Describer
from towhom.replies.lines cimport Line
from towhom.replies.native_links cimport NativeLinks, write_habits


@cython.final
cdef class Table:
    cdef readonly Py_ssize_t count, places
    cdef readonly list lines
    cdef bint _has_native_links, _has_habits
    cdef Py_ssize_t _width, _context_width
    cdef object _arrays
    cdef long long[::1] _own, _parents
    cdef unsigned char[::1] _allowed
    cdef int[::1] _speakers
    cdef float[::1] _pairs, _context

    @cython.locals(
        line=Line, native=NativeLinks, basic=Py_ssize_t, pair="float[::1]", context="float[::1]"
    )
    cpdef add(self, Candidates found)
    @cython.locals(line=Line)
    cpdef bytes vectors(self)
    cpdef clear(self)
    cdef Py_ssize_t _number(self, Line line)
