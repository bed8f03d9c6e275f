tables:
  a:
    file: {path: a.csv}
  b:
    file: {path: b.csv}
   key: [id]
