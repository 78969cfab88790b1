"""A Spark data source with one task for each slice, and one snapshot for all of them."""

from partread.spark._source import PartreadDataSource

__all__ = ["PartreadDataSource"]
