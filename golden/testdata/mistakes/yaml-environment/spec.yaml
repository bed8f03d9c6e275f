tables:
  a:
    file: {path: ${DATA}/a.csv}
  b:
    file: {path: b.csv, nulls: [NA, "${X}"]}
