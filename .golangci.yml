version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
  exclusions:
    generated: disable
    rules:
      # Names from a spec keep their spelling, and a role's methods one signature.
      - {path: \.gen\.go$, linters: [revive, unparam]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
