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
  - Start:
      - tutorial.md
      - index.md
  - Lemmas and code:
      - claims.md
      - counterexamples.md
      - undecided.md
      - code.md
      - trust.md
      - coq.md
  - Recover heads:
      - recovery.md
      - precision.md
      - isolate.md
      - pretrained.md
      - signs.md
      - transformer.md
  - The other papers:
      - discrimination.md
      - findings-discrimination.md
      - parity.md
      - entropy.md
  - Reference:
      - numbers.md
      - blocks.md
      - algebra.md
      - audit.md
      - proofs-check.md
      - commands.md
      - certificates.md
      - catalogue.md
      - sweeps.md
      - files.md
      - limits.md
      - api.md
      - architecture.md
  - Benchmarks:
      - benchmarks/lemmas.md
      - benchmarks/code.md
      - benchmarks/grids.md
      - benchmarks/exact-values.md
      - benchmarks/recovery.md
      - benchmarks/precision.md
      - benchmarks/floats.md
      - benchmarks/signs-and-transformer.md
      - benchmarks/catalogue.md
      - benchmarks/gallery.md
      - benchmarks/discrimination.md
      - benchmarks/parity.md
