site_name: Metricscope
site_description: A workbench for metric learning
strict: true
use_directory_urls: false  # so that the built pages also open straight from the disk

theme:
  name: material
  font: false  # the theme's own fonts would come from the internet
  icon:
    logo: material/vector-ellipse
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue
      toggle: {icon: material/weather-sunny, name: Switch to light}
extra_css: [style.css]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tasklist
  - pymdownx.snippets: {base_path: !relative $config_dir, check_paths: true}
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The learners' parameter lists are written at import time, so read the live objects.
            force_inspection: true
            extensions: [docs/members.py]
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_", "!^set_.*_request$"]
            members_order: source
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            show_labels: false
            separate_signature: true

nav:
  - index.md
  - tutorial.md
  - choosing.md
  - How to:
      - how-to/dashboard.md
      - how-to/search-your-own.md
      - how-to/your-data.md
      - how-to/search.md
      - how-to/descriptors.md
      - how-to/comparing.md
      - how-to/scikit-learn.md
      - how-to/explaining.md
      - how-to/models.md
      - how-to/vector-index.md
      - how-to/your-own-method.md
      - how-to/teaching.md
      - how-to/lessons.md
      - how-to/notebooks.md
  - Methods:
      - methods/drml.md
      - methods/set-to-set.md
      - methods/marks.md
      - methods/baselines.md
      - methods/spd-baselines.md
      - methods/auto.md
  - Measurements:
      - accuracy.md
      - speed.md
  - Reference:
      - reference/learners.md
      - reference/data-and-experiments.md
      - reference/building-blocks.md
      - reference/metric-learn.md
      - reference/papers.md
      - reference/command-line.md
      - reference/samples.md
      - reference/architecture.md
      - glossary.md
