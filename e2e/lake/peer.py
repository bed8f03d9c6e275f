"""PyIceberg, as the reader and writer that shares no code with the product. Run it with a command, a catalog's URL and a table's name."""

import datetime
import decimal
import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.table import StaticTable, Table
from pyiceberg.transforms import DayTransform
from pyiceberg.types import LongType, StringType


def storage() -> dict[str, str]:
    return {
        "s3.endpoint": os.environ["S3"],
        "s3.region": "us-east-1",
        "s3.access-key-id": os.environ["AWS_ACCESS_KEY_ID"],
        "s3.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"],
    }


def server(url: str) -> RestCatalog:
    return RestCatalog("peer", uri=url, warehouse="s3://warehouse", **storage())


def load(url: str, name: str) -> Table:
    if url.startswith("http"):
        return server(url).load_table(name)
    return StaticTable.from_metadata(f"{url}/{name.replace('.', '/')}", storage())


def read(url: str, name: str, *filters: str) -> None:
    """Writes the table to peer.parquet. For each filter it prints the rows, and the files that the metrics leave to read."""
    table = load(url, name)
    pq.write_table(table.scan().to_arrow(), "peer.parquet")
    print(*(snapshot.summary.operation.value for snapshot in sorted(table.snapshots(), key=lambda s: s.sequence_number)))
    for text in filters:
        print(table.scan(text).to_arrow().num_rows, len(list(table.scan(text).plan_files())))


def evolve(url: str, name: str) -> None:
    """Makes a table whose files are from before and after its columns were swapped, widened, dropped and added."""
    catalog = server(url)
    catalog.create_namespace_if_not_exists(name.split(".")[0])
    start = datetime.datetime(2026, 1, 1, 23, tzinfo=datetime.UTC)
    old = pa.table(
        {
            "id": pa.array(range(6), pa.int32()),
            "left": [f"l{i}" for i in range(6)],
            "right": [f"r{i}" for i in range(6)],
            "note": ["dropped"] * 6,
            "shop": [{"town": f"t{i}"} for i in range(6)],
            "price": pa.array([decimal.Decimal(i) / 4 for i in range(6)], pa.decimal128(9, 2)),
            "at": [start + datetime.timedelta(hours=i) for i in range(6)],
        }
    )
    table = catalog.create_table(name, old.schema)
    table.append(old)
    table.delete("id = 1")
    with table.update_schema() as change:
        change.rename_column("left", "was_left").rename_column("shop.town", "city").update_column("id", LongType()).delete_column("note")
    with table.update_schema() as change:
        change.rename_column("right", "left").add_column("note", StringType())
    table.append(pa.Table.from_pylist([{"id": 6, "left": "r6", "note": "new"}], table.schema().as_arrow()))
    with table.update_spec() as change:
        change.add_field("at", DayTransform(), "day")


if __name__ == "__main__":
    (read if sys.argv[1] == "read" else evolve)(*sys.argv[2:])
