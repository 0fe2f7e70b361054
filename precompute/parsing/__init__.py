"""Parsers for cells, columns and dates, and the file schemas that readers declare."""
