cimport cython
from libc cimport math

from towhom.replies.candidates cimport Candidates
from towhom.replies.lines cimport Line, Speaker

cdef Py_ssize_t _OF_ROOM, _OF_MINE


@cython.final
cdef class NativeLinks:
    cdef Speaker _me
    cdef set _answered, _answered_by_me
    cdef Py_hash_t _my_id, _my_parent, _answered_above

    @cython.locals(line=Line)
    cdef _read(self, Candidates found)
    cdef write(self, Line line, float[::1] row, Py_ssize_t first)


@cython.locals(earlier=Line, line=Line, mine=list)
cpdef write_habits(Candidates found, float[::1] row, Py_ssize_t first)
cdef bint _is_just_above(Line line, Candidates found)
