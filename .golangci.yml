version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    gocritic:
      disabled-checks: [appendAssign] # buffers are grown in one place and adopted in another
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unused-parameter
        - name: var-naming
  exclusions:
    generated: disable
    rules:
      # These conversions forbid fused multiply-adds.
      - {path: value/float\.go$, linters: [unconvert]}
      # Names from a spec keep their spelling, and a role's methods one signature.
      - {path: \.gen\.go$, linters: [revive, unparam]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
