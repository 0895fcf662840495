"""The entry point of ``python -m tdalab``."""

from tdalab.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
