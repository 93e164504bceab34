"""The bounds on input and output that docs/inputs.md and docs/reports.md state for users."""

MIB = 2**20

LABELS = 100_000
COLUMNS = LABELS + 1_000
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 32 * MIB
JSON_DEPTH = 64
JSON_FREE_CELLS = 10_000_000
JSON_CELLS_PER_VALUE = 500  # applies past JSON_FREE_CELLS
JSON_DOCUMENT_BYTES = 512 * MIB
GZIP_FREE_BYTES = 256 * MIB
GZIP_RATIO = 200  # applies past GZIP_FREE_BYTES
WORKBOOK_BYTES = 512 * MIB
WORKBOOK_CELLS = 50_000_000
WORKBOOK_FREE_CELLS = 2_000_000  # past this, a quarter of a sheet's span must be in rows and columns that are used
SHEET_BYTES = 32 * MIB  # of one that curators may change while it is read

REMEMBERED_IDS = 1_000_000

SLICES = 500
SLICE_CELLS = 100_000  # slices times labels

MISTAKES_PER_LABEL_AND_KIND = 1_000
MISTAKES_IN_CSV = 100_000
DISPUTES_IN_CSV = 100_000
CURATORS_IN_REPORT = 100
MISTAKES_IN_PAGE = 2_000
DETAILED_LABELS = 60
PAGE_BYTES = 5_000_000
LABELS_IN_PAGE = 200
CHECKS_IN_PAGE = 200
HEAT_MAP_COLUMNS = 10
HEAT_MAP_ROWS = 40
MISTAKE_BYTES_IN_PAGE = 1_500_000
NAME_IN_PAGE = 2_000  # characters of an id, label or link that the page must hand back intact
