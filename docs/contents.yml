root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/install
      - file: docs/first-steps
      - file: docs/terms
  - caption: How-to guides
    entries:
      - file: docs/guides/podcast
      - file: docs/guides/teach
      - file: docs/guides/bulletins
      - file: docs/guides/table
      - file: docs/guides/topics
      - file: docs/guides/regimes
      - file: docs/guides/opinions
      - file: docs/guides/compare
      - file: docs/guides/component
      - file: docs/guides/settling
      - file: docs/guides/switching
      - file: docs/guides/gpu
      - file: docs/notebooks
        entries:
          - glob: notebooks/*
  - caption: The models
    entries:
      - file: docs/zoo
        entries:
          - file: docs/models/gmm
          - file: docs/models/dpmm
          - file: docs/models/hdphmm
          - file: docs/models/lda
          - file: docs/models/hdp
          - file: docs/models/ndp
          - file: docs/models/mlchdp
          - file: docs/models/tsm
          - file: docs/models/stm
          - file: docs/models/ladp
          - file: docs/models/news
          - file: docs/models/tmm
          - file: docs/models/chapters
          - file: docs/models/show
      - file: docs/components
      - file: docs/priors
      - file: docs/dos
      - file: docs/inference
      - file: docs/diagnostics
  - caption: Reference
    entries:
      - file: docs/python
        entries:
          - file: docs/api/functions
          - file: docs/api/data
          - file: docs/api/models
          - file: docs/api/priors
          - file: docs/api/results
          - file: docs/api/blocks
      - file: docs/commands
      - file: docs/segment
      - file: docs/transcripts
      - file: docs/input
      - file: docs/scores
      - file: docs/measures
      - file: docs/numpyro
      - file: docs/runs
      - file: docs/devices
      - file: docs/compiling
      - file: docs/files
      - file: docs/benchmarks
      - file: docs/upgrading
      - file: docs/citing
      - file: CONTRIBUTING
      - file: docs/architecture
