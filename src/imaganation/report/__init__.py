"""The report: it draws the tables that the statistics wrote, and computes nothing."""

from imaganation.report.blocks import (
    Bullets,
    Figure,
    Finding,
    Heading,
    Note,
    Picture,
    Section,
    Table,
)
from imaganation.report.page import write_page

__all__ = [
    "Bullets",
    "Figure",
    "Finding",
    "Heading",
    "Note",
    "Picture",
    "Section",
    "Table",
    "write_page",
]
