"""The largest inputs that are accepted. Each is far above real use, and is there to refuse nonsense fast."""

MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_CATEGORIES = 50_000
MAX_CELL_LENGTH = 10_000
MAX_MODEL_BYTES = 256 * 2**20
