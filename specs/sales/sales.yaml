# Prices each sale. products.csv has a wrong price and lacks a product, and corrected.csv has both right.
# repair.yaml is what "lookupgen repair specs/sales/sales.yaml products" prints to mend the output.
version: 1
name: sales

tables:
  sales:
    file: {path: specs/sales/sales.csv}
    columns: {id: int64 not null, day: date, sku: string, quantity: int32}
  products:
    file: {path: specs/sales/products.csv}
    key: [sku]
    columns: {sku: string not null, title: string, price: "decimal(9,2)"}
  priced:
    file: {path: out/sales/, format: parquet, write: overwrite}
    layout: {partition_by: [day]}

from: sales
joins:
  - left: products
    on: products.sku = upper(sales.sku)
select:
  - sales.*
  - products.title
  - products.price * sales.quantity as total
into: priced
