"""Persistence diagrams: how to compute them, and their distances, means and clusters.

The public names are listed in ``__init__.pyi``. Each is imported on first access, so scikit-learn,
gudhi and torch load only when they are needed.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
