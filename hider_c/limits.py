"""The largest inputs that are accepted. Each is far above real use, and is there to refuse nonsense fast."""

MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 50_000
MAX_CELL_LENGTH = 10_000
MAX_LINE_BYTES = 8 * 2**20
MAX_MODEL_BYTES = 256 * 2**20

# Cells held in memory at once. A file that is read in pieces may have any number.
MAX_CELLS = 1_000_000_000

# A compressed file may grow this many times, or to the free size if that is more. So may a sheet, from
# the cells that are filled to the cells that it spans.
MAX_EXPANSION = 200
FREE_EXPANDED_BYTES = 8 * 2**20
FREE_SHEET_CELLS = 5_000_000

MAX_FILES = 100_000
MAX_EVENTS = 1_000_000

# The step function bridges a gap in time of up to this many periods, and its 32-bit sums up to this long.
MAX_PERIODS_HELD = 4096
MAX_GAP_MS = 2**30

# A signal's span in periods, its coefficient, the power of two that scales it, and its text.
MAX_SPAN = 65_535
MAX_COEFFICIENT = 1e6
MAX_SHIFT = 76
MAX_SIGNAL_TEXT = 2_000
MAX_DEBOUNCE = 65_535
MAX_STILL = 60_000

MAX_PINNED_RULES = 10_000
MAX_RULE_TEXT = 100_000
MAX_RULES_BYTES = 8 * 2**20
