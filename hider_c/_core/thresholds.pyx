"""Thresholds that people can read."""

from libc.math cimport ceil, fabs, log10, pow, rint


cpdef float round_between(float below, float above) noexcept nogil:
    """Return the shortest decimal in the middle half of a gap, so that ``below < result <= above``."""
    cdef double middle = (<double>below + above) / 2, reach = (<double>above - below) / 4, scale, decimal
    cdef int exponent, coarsest
    if not 0 < reach < 1e39:
        return above
    # A step four times as long as the gap is the first to try: any rounder number is a multiple of it.
    coarsest = <int>ceil(log10(16 * reach))
    for exponent in range(coarsest, coarsest - 4, -1):
        scale = pow(10, fabs(exponent))
        decimal = rint(middle / scale) * scale if exponent >= 0 else rint(middle * scale) / scale
        if fabs(decimal - middle) <= reach and below < <float>decimal <= above:
            return <float>decimal + <float>0
    return above
