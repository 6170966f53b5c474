"""The layout of all generated text. Installed as the package ``hider_c.templates``."""
