site_name: exactattn
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/
extra_css: [manual.css]
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/fence_doctests.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            filters: ["!^_"]
nav:
  - Concepts: index.md
  - Computing:
      - numbers.md
      - blocks.md
      - algebra.md
  - Checking statements:
      - claims.md
      - proofs-check.md
      - certificates.md
      - coq.md
      - catalogue.md
      - sweeps.md
  - Recovery:
      - recovery.md
      - precision.md
      - isolate.md
      - pretrained.md
      - audit.md
      - signs.md
      - transformer.md
  - Hypothesis testing:
      - discrimination.md
      - findings-discrimination.md
  - Parity:
      - parity.md
      - entropy.md
  - Reference:
      - commands.md
      - files.md
      - limits.md
      - api.md
      - architecture.md
  - Benchmarks:
      - benchmarks/recovery.md
      - benchmarks/precision.md
      - benchmarks/floats.md
      - benchmarks/signs-and-transformer.md
      - benchmarks/catalogue.md
      - benchmarks/gallery.md
      - benchmarks/discrimination.md
      - benchmarks/parity.md
