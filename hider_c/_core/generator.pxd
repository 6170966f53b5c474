"""A small random generator (SplitMix64) that gives the same numbers on every machine."""

from libc.stdint cimport uint64_t


cdef inline uint64_t scramble(uint64_t word) noexcept nogil:
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9ULL
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebULL
    return word ^ (word >> 31)


cdef inline uint64_t random_word(uint64_t* state) noexcept nogil:
    state[0] += 0x9e3779b97f4a7c15ULL
    return scramble(state[0])


cdef inline Py_ssize_t random_below(uint64_t* state, Py_ssize_t limit) noexcept nogil:
    return ((random_word(state) >> 32) * <uint64_t>limit) >> 32


cdef inline double random_share(uint64_t* state) noexcept nogil:
    return <long long>(random_word(state) >> 11) * (1.0 / 9007199254740992.0)
