site_name: Solitaire environments
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature_annotations: true
            merge_init_into_class: true
            members_order: source
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
nav:
  - index.md
  - Games: [environments.md, spider.md, poker-slide.md, rendering.md, play.md, text.md]
  - Agents: [agents.md, training.md, raw.md, search.md, spider-planner.md, poker-slide-planner.md, solver.md, libraries.md]
  - Results: [evaluation.md, reporting.md, baselines.md, speed.md]
  - Inside: [architecture.md, adding-a-game.md, checks.md, stability.md, api.md]
