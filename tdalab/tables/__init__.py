"""Reading points from text and Excel tables, and writing the tables back with labels."""

from tdalab.tables.messages import TableError
from tdalab.tables.reader import read_table
from tdalab.tables.table import Table

__all__ = ["Table", "TableError", "read_table"]
