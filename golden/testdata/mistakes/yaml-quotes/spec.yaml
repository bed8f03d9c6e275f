select:
  - 'manual' as source
