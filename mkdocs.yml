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
  - Tutorials:
      - Networks: tutorial.md
      - Parameterised circuits: circuits.md
  - Models:
      - language.md
      - networks.md
      - data.md
      - editors.md
      - limits.md
  - Searches:
      - training.md
      - simulation.md
      - staged.md
      - counting.md
      - verification.md
  - Circuits:
      - fitting.md
      - gradients.md
      - encodings.md
  - Compiling:
      - passes.md
      - gate-passes.md
      - synthesis.md
      - backends.md
      - comparing.md
      - estimating.md
  - Reference:
      - cli.md
      - api.md
      - reference.md
      - architecture.md
  - Results:
      - when-would-it-pay.md
      - paper.md
      - Benchmarks:
          - benchmarks.md
          - benchmarks/staged.md
          - benchmarks/circuit-cost.md
          - benchmarks/t-counts.md
          - benchmarks/argmax.md
          - benchmarks/routing.md
          - benchmarks/compile-time.md
          - benchmarks/proof.md
          - benchmarks/verification.md
          - benchmarks/counting.md
          - benchmarks/simulation.md
          - benchmarks/training.md
          - benchmarks/accuracy.md
          - benchmarks/gradients.md
          - benchmarks/rotations.md
          - benchmarks/encodings.md
          - benchmarks/commands.md
          - benchmarks/reading.md
          - benchmarks/backends.md
          - benchmarks/editors.md
