"""The distance to measure, power functions, their robust fits and their diagrams.

The public names are listed in ``__init__.pyi``. Each is imported on first access.
"""

import lazy_loader

# Imported eagerly, so that the attribute `dtm` is the function and never its module.
from tdalab.power.dtm import dtm as dtm

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
