"""Sets of rows as bits. Row ``i`` is bit ``i % 64`` of word ``i // 64``."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from "bits.h" nogil:
    ctypedef int64_t (*Weigh "hider_weigh_fn")(
        const uint64_t*, const uint64_t*, const int64_t*, Py_ssize_t
    ) noexcept nogil
    # The return type of a function that is compiled for wide vectors too.
    ctypedef void vectorized "HIDER_VECTORIZED_VOID"
    Weigh choose_weigh "hider_choose_weigh"(int level)
    int lowest_bit "hider_lowest_bit"(uint64_t word)
    void prefetch "hider_prefetch"(const void* address)
    int count_bits "hider_count_bits"(uint64_t word)


cdef inline bint has_bit(const uint64_t* words, Py_ssize_t index) noexcept nogil:
    return (words[index >> 6] >> (index & 63)) & 1


cdef inline void flip_bit(uint64_t* words, Py_ssize_t index) noexcept nogil:
    words[index >> 6] ^= <uint64_t>1 << (index & 63)


cdef inline void put_bit(uint64_t* words, Py_ssize_t index, bint value) noexcept nogil:
    words[index >> 6] ^= <uint64_t>(has_bit(words, index) != (value != 0)) << (index & 63)


cdef inline void copy_words(uint64_t* out, const uint64_t* words, Py_ssize_t n_words) noexcept nogil:
    if out != words:
        memcpy(out, words, n_words * sizeof(uint64_t))


cdef inline Py_ssize_t count_words(const uint64_t* words, Py_ssize_t n_words) noexcept nogil:
    cdef Py_ssize_t word, count = 0
    for word in range(n_words):
        count += count_bits(words[word])
    return count


cdef inline int nth_bit(uint64_t word, Py_ssize_t rank) noexcept nogil:
    for _ in range(rank):
        word &= word - 1
    return lowest_bit(word)
