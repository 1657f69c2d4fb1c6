cimport cython
from libc cimport math

from towhom.replies.vocabulary cimport Vocabulary


@cython.final
cdef class Speaker:
    cdef Py_ssize_t latest, before_latest, latest_call, latest_as_bot, matters_to, tallied_for
    cdef Py_ssize_t recent_lines, called_by_me, called_me
    cdef double called_by_others, followed_by_me, followed_me, shared_words, speaks_next
    cdef bint calls_me_next, calls_another_next

    cdef clear_tallies(self, Py_ssize_t position)


@cython.final
cdef class Line:
    cdef Py_hash_t id, text, answers, topic
    cdef double time, norm, pause, silence, by_model, by_window, by_both
    cdef bint by_bot, refers_back
    cdef readonly object key
    cdef tuple named, stems, weights
    cdef bytes vector
    cdef public object for_reranker
    cdef readonly int position
    cdef int previous, rank, mine_since, people_since, shares_with, number, natives_before
    cdef Speaker speaker, calls, also_calls, hints, also_hints, passes, also_passes


@cython.final
cdef class LineMaker:
    cdef readonly object texts
    cdef Vocabulary _vocabulary
    cdef Py_ssize_t _length, _width
    cdef int[::1] _pieces
    cdef float[::1] _traits

    @cython.locals(pieces="int[::1]")
    cpdef list make(self, messages)


@cython.locals(line=Line, packed=bytes, start=Py_ssize_t)
cpdef attach_vectors(list lines, vectors)

@cython.locals(text=str, words=list, opening=str, last=str, asks=bint)
cdef _write_traits(spoken, Py_ssize_t called, float[::1] row)

@cython.locals(words=list)
cdef bint _refers_back(naming)
cdef tuple _first_two_keys(list called, list hinted, list passing)
