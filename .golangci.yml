version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    gocritic:
      disabled-checks: [appendAssign] # buffers are grown in one place and adopted in another
    lll: {line-length: 120, tab-width: 4}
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
      # Names from a spec keep their spelling and set the length of lines, and a role's methods keep one signature.
      - {path: \.gen\.go$, linters: [lll, revive, unparam]}
      # A struct tag cannot be wrapped.
      - {path: cmd/lookupgen/, source: '`.*help:".*`$', linters: [lll]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
