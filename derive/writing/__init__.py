"""The book in HTML, Markdown and TeX, and keeping a teacher's own notes current.

The command uses a module for each format, and `sync`. The worked examples use `page` and `languages`.
"""
