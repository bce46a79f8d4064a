site_name: CoronaryTopology
site_dir: build/site
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: material
  font: false  # the site asks nothing of the network
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [site.css]
markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }
nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - How to:
      - how-to/scan.md
      - how-to/slicer.md
      - how-to/registry.md
      - how-to/compare.md
      - how-to/train.md
      - how-to/export.md
  - Understand:
      - how-it-works.md
      - validation.md
      - performance.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/python.md
      - reference/metrics.md
      - reference/doubts.md
      - reference/result.md
      - reference/inputs.md
      - reference/outputs.md
      - reference/models.md
      - reference/statistics.md
  - contributing.md
