"""Distances and means of diagrams by entropic optimal transport on a grid, in torch.

After Lacombe, Cuturi and Oudot, "Large Scale computation of Means and Clusters for Persistence
Diagrams using Optimal Transport" (2018). Read `grid`, `kernel`, `iteration` and `mean` in that
order.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
