"""The systems that HIDER is compared with. Only ``learn.registry`` knows of them."""
