site_name: qbnn
site_description: A compiler for quantum machine-learning models
strict: true
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            separate_signature: true
            heading_level: 3
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
nav:
  - Overview: index.md
