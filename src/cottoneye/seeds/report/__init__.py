"""What is issued for a lot: one content, set as a page, a PDF and a workbook."""
