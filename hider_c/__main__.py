"""``python -m hider_c`` is the ``hider`` command."""

from hider_c.cli import main

raise SystemExit(main())
