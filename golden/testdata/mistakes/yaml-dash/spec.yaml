file:
  path: -
