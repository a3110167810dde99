"""The options, declared once for the command line and for Python, and their parsers."""
