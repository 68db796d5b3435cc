"""The book in HTML, Markdown and TeX, and keeping a teacher's own notes current."""
