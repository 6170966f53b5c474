"""Send many rows down a tree at once."""

from libc.stdint cimport int32_t

from hider_c._core.arena cimport Arena


cdef struct Stretch:
    Py_ssize_t start, stop


def add_votes(nodes, const float[::1] thresholds not None, const float[:, ::1] shares not None,
              const float[:, ::1] values not None, float[:, ::1] votes not None):
    """Add to each row's ``votes`` the class ``shares`` of the node where it stops.

    ``values`` has shape (n_attributes, n_rows). A node's threshold is NaN if it tests a category. A missing
    value takes the heaviest branch, and a category with no branch stops at its node.
    """
    cdef const int32_t[:] attributes = nodes["attribute"], codes = nodes["code"], heaviest = nodes["weighs_most"]
    cdef const int32_t[:] first_children = nodes["first_child"], n_children = nodes["n_children"]
    cdef Py_ssize_t n_nodes = attributes.shape[0], n_rows = votes.shape[0], node, child, start, stop, index, label
    cdef Arena arena = Arena()
    cdef int32_t* rows = <int32_t*>arena.take(n_rows, sizeof(int32_t))
    cdef Stretch* stretches = <Stretch*>arena.take(n_nodes + 1, sizeof(Stretch))
    cdef bint is_number
    cdef float share
    if not thresholds.shape[0] == shares.shape[0] == n_nodes or shares.shape[1] != votes.shape[1]:
        raise ValueError("the tree and the votes must match")
    if values.shape[1] != n_rows:
        raise ValueError("values and votes must have the same rows")
    for node in range(n_nodes):
        if n_children[node] and not (
            0 <= attributes[node] < values.shape[0] and node < first_children[node] <= n_nodes - n_children[node]
        ):
            raise ValueError("the tree does not fit the values")
    with nogil:
        for index in range(n_rows):
            rows[index] = index
        stretches[0].stop = n_rows
        # Parents come first, and each hands a stretch of its rows to each child.
        for node in range(n_nodes):
            start, stop, is_number = stretches[node].start, stretches[node].stop, thresholds[node] == thresholds[node]
            for child in range(first_children[node], first_children[node] + n_children[node]):
                stretches[child].start = start
                if is_number and child > first_children[node]:
                    start = stop
                elif start < stop:
                    start += move_to_front(
                        &values[attributes[node], 0], rows + start, stop - start, is_number,
                        thresholds[node] if is_number else codes[child], child == heaviest[node],
                    )
                stretches[child].stop = start
            for label in range(votes.shape[1] if start < stop else 0):
                if (share := shares[node, label]) > 0:
                    for index in range(start, stop):
                        votes[rows[index], label] += share


cdef inline Py_ssize_t move_to_front(
    const float* values, int32_t* rows, Py_ssize_t size, bint is_number, float mark, bint takes_missing
) noexcept nogil:
    """Put first the rows under a threshold or equal to a code, without a branch. Return their number."""
    cdef Py_ssize_t index, n_moved = 0
    cdef int32_t row
    cdef float value
    for index in range(size):
        row = rows[index]
        value, rows[index] = values[row], rows[n_moved]
        rows[n_moved] = row
        n_moved += <int>(value < mark if is_number else value == mark) | (<int>(value != value) & <int>takes_missing)
    return n_moved
