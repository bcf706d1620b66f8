"""The report as words, tables and charts, made once for the terminal, the web app and the page to hand over."""
