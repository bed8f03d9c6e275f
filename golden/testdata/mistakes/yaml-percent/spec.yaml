columns:
  sold: {type: date, format: %d/%m/%Y}
