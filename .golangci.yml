version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  exclusions:
    presets:
      - std-error-handling # Close, Remove and printing

formatters:
  enable:
    - gofmt

issues:
  max-same-issues: 0
