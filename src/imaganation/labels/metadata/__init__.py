"""The user's own labels, as data sets ship them, and the images that they belong to."""

from imaganation.labels.metadata.described import metadata_in, read_metadata
from imaganation.labels.metadata.formats import FILE_COLUMNS
from imaganation.labels.metadata.matching import Matched, NoMatch, match_table
