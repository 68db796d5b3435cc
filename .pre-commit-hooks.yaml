- id: derive-check
  name: Check the formulas in notes
  entry: derive check
  language: python
  files: (?i)\.(md|markdown|qmd|rmd|myst|tex|ltx|rnw|ipynb)$
  require_serial: true  # it uses all cores itself
