"""Reading rows of cells from text or from a workbook. Bad input raises ValueError."""
