site_name: leanfit
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
validation:
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            docstring_section_style: list
nav:
  - index.md
  - Tutorials:
      - A first course: first-course.md
      - Multiple regression: regression.md
      - Choosing a model: choosing-a-model.md
      - Beyond the straight line: beyond-the-line.md
  - Coming from elsewhere:
      - Phrasebook: phrasebook.md
      - Differences from R: differences-from-r.md
  - Data:
      - formulas.md
      - data.md
      - files.md
      - large-data.md
      - exploring.md
      - describing.md
  - Tests:
      - tests.md
      - counts-and-correlation.md
      - anova.md
  - Models:
      - linear-models.md
      - selection.md
      - glm.md
      - smooth-models.md
      - mixed-models.md
      - nonlinear-models.md
      - trees.md
  - Results:
      - checks.md
      - figures.md
      - explaining.md
      - reports.md
      - exporting.md
  - Reference:
      - command-line.md
      - with-other-code.md
      - api.md
      - methods.md
      - limits.md
      - performance.md
  - Development:
      - architecture.md
      - contributing.md
