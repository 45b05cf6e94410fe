site_name: Solitaire environments
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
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
  - Home: index.md
  - Start: [start/install.md, start/tutorial.md]
  - Environments:
      - environments/overview.md
      - environments/spider.md
      - environments/poker-slide.md
      - environments/text.md
  - Guides:
      - guides/agents.md
      - guides/training.md
      - guides/evaluation.md
      - guides/studies.md
      - guides/analysis.md
      - guides/search.md
      - guides/play.md
      - guides/language-models.md
      - guides/libraries.md
      - guides/adding-a-game.md
  - Results: [results/baselines.md, results/values.md, results/learning.md, results/scoreboard.md, results/puzzles.md, results/speed.md]
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/files.md
      - reference/glossary.md
      - stability.md
  - Internals:
      - internals/architecture.md
      - internals/testing.md
      - internals/spider-planner.md
      - internals/poker-slide-planner.md
      - internals/analysts.md
      - internals/solver.md
      - internals/other-agents.md
