cpdef float round_between(float below, float above) noexcept nogil
