"""The whole-number arithmetic of one reading, which every export repeats."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    NO_READING = -(1 << 30) - (1 << 30)
    # A reading is clamped to this, so the difference of two differences still fits 32 bits.
    LARGEST = 1 << 28


cdef inline int32_t whole_of(float reading, float scale) noexcept nogil:
    """Scale by a power of two and truncate. NaN gives some number."""
    cdef float value = reading * scale
    value = value if value > -<float>LARGEST else -<float>LARGEST
    return <int32_t>(value if value < <float>LARGEST else <float>LARGEST)


cdef inline int32_t less(int32_t one, int32_t other, int32_t multiplier) noexcept nogil:
    """Take away ``other * multiplier / 2**30``, cut toward zero."""
    cdef int32_t part = (<uint64_t><uint32_t>max(other, -other) * <uint32_t>max(multiplier, -multiplier)) >> 30
    return one - (part if (other ^ multiplier) >= 0 else -part)


cdef inline float float_of(int32_t whole, float scale) noexcept nogil:
    """Undo the scaling, and round down to a float32. That keeps the result of each ``<`` and ``>=``."""
    cdef float value = <float>whole
    cdef int32_t bits
    memcpy(&bits, &value, sizeof(float))
    bits -= (<int32_t>value > whole) * (1 if whole > 0 else -1)
    memcpy(&value, &bits, sizeof(float))
    return NAN if whole == NO_READING else value * scale
