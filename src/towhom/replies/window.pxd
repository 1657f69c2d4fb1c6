cimport cython
from libc cimport math

from towhom.replies.lines cimport Line, Speaker

cdef Py_ssize_t _REPEATS, _SLACK
cdef double _LONGEST_GAP, _UNKNOWN


@cython.final
cdef class Window:
    cdef readonly Py_ssize_t reach, ahead, candidates, now, latest_bot, latest_native
    cdef readonly list lines
    cdef Py_ssize_t _kept
    cdef dict uses, _speakers

    cpdef restart(self, list lines, Py_ssize_t now)
    @cython.locals(before=Line)
    cpdef add(self, Line line)
    @cython.locals(line=Line, newest=tuple, earlier=tuple)
    cpdef advance(self)
    cpdef trim(self)
    cdef double seconds(self, double gap) noexcept
    cdef double log_seconds(self, double gap) noexcept
    cdef Speaker _named(self, key)
    @cython.locals(speaker=Speaker)
    cdef Speaker _speaker(self, key)
