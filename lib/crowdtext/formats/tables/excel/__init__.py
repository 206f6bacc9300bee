"""Reading workbooks as a spreadsheet shows them."""
