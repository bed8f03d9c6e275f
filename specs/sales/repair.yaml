# Brings priced, which the job sales has written, up to date after products was corrected.
# It gives the rows of a full run without reading sales, provided that the other tables are as they were,
# that the job has written every row, and that it was not run with --rejects. Try it with --dry-run first.
version: 1
name: sales-repair-products

tables:
  priced:
    file: {path: out/sales/, format: parquet}
    columns:
      sku: string
      quantity: int32
      title: string
      total: decimal(19,2)
  products:
    file: {path: specs/sales/products.csv}
    key: [sku]
    columns:
      sku: string not null
      title: string
      price: decimal(9,2)

joins:
  # The table that was corrected.
  - left: products
    on: products.sku = upper(priced.sku)

update:
  table: priced
  set:
    title: products.title
    # In the job: products.price * sales.quantity
    total: products.price * priced.quantity
