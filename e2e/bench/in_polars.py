"""Runs one workload in Polars: in_polars.py WORKLOAD. It prints the seconds that took, without the start of Python.

DATA and OUT name the folders, as they do for the job. Polars is free to reorder rows.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl

DATA, OUT = Path(os.environ["DATA"]), Path(os.environ["OUT"])
CLICKS = {"ts": pl.String, "user_id": pl.Int64, "session": pl.String, "url": pl.String, "amount": pl.Float64, "qty": pl.Int32}


def data(name: str) -> pl.LazyFrame:
    return pl.scan_parquet(DATA / f"{name}.parquet")


def made(name: str) -> pl.LazyFrame:
    """An input that the workload has made for this run."""
    return pl.scan_parquet(OUT / f"{name}.parquet")


def with_users(rows: pl.LazyFrame, key: str, *columns: str) -> pl.LazyFrame:
    return rows.join(data("users").select("id", *columns), left_on=key, right_on="id", how="left")


def enrich(clicks: pl.LazyFrame) -> pl.LazyFrame:
    joined = with_users(clicks, "user_id", "name", "country", "tier", "score")
    return joined.with_columns(weighted=pl.col("amount") * pl.col("score")).drop("score")


def enrich_text(clicks: pl.LazyFrame) -> pl.LazyFrame:
    # This is several times faster than having the scan parse the timestamps.
    return enrich(clicks.with_columns(pl.col("ts").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", cache=False)))


def json(name: str = "clicks.ndjson") -> pl.LazyFrame:
    return enrich_text(pl.scan_ndjson(DATA / name, schema=CLICKS))


def five_joins() -> pl.LazyFrame:
    rows = with_users(data("clicks"), "user_id", "country", "tier")
    for table, key in (("countries", "country"), ("regions", "region"), ("pages", "url"), ("brands", "brand")):
        rows = rows.join(data(table), on=key, how="left")
    return rows.select("ts", "amount", "tier", "title", "maker")


def nested_json() -> pl.LazyFrame:
    schema = {"n": pl.Int64, "buyer": pl.Struct({"id": pl.Int64, "city": pl.String}), "items": pl.List(pl.Struct({"sku": pl.String, "qty": pl.Int64}))}
    baskets = pl.scan_ndjson(DATA / "baskets.ndjson", schema=schema).with_columns(key=pl.col("buyer").struct.field("id"))
    return with_users(baskets, "key", "tier").drop("key")


def collect() -> pl.LazyFrame:
    schema = {"n": pl.Int64, "items": pl.List(pl.Struct({"seller": pl.Int64, "qty": pl.Int32}))}
    items = pl.scan_ndjson(DATA / "carts.ndjson", schema=schema).explode("items", empty_as_null=True).unnest("items")
    groups = with_users(items, "seller", "score", "tier").group_by("n")
    return groups.agg(qty=pl.col("qty").sum(), best=pl.col("score").max(), known=pl.col("tier").count())


def flights() -> pl.LazyFrame:
    rows = pl.scan_csv(DATA / "flights.csv").join(data("airlines").select("carrier", airline="name"), on="carrier", how="left")
    rows = rows.join(data("planes").select("tailnum", "model", "seats"), on="tailnum", how="left")
    return rows.join(data("airports").select(dest="faa", airport="name"), on="dest", how="left")


def temporal() -> pl.LazyFrame:
    joined = made("orders").sort("ts").join_asof(made("rates"), on="ts", by="symbol", check_sortedness=False)
    return joined.with_columns(converted=pl.col("amount") * pl.col("rate"))


def address(text: pl.Expr) -> pl.Expr:
    parts = text.str.split_exact(".", 3).struct
    return pl.sum_horizontal(parts[n].cast(pl.Int64) * (1 << (24 - 8 * n)) for n in range(4))


def prefix() -> pl.LazyFrame:
    """Like DuckDB's, this holds only for networks that do not nest."""
    cidr = pl.col("cidr").str.split_exact("/", 1).struct
    nets = pl.scan_csv(OUT / "nets.csv", infer_schema=False).select("country", first=address(cidr[0]), size=2 ** (32 - cidr[1].cast(pl.Int64)))
    visits = made("visits").select("id", n=address(pl.col("address"))).sort("n")
    joined = visits.join_asof(nets.sort("first"), left_on="n", right_on="first")
    return joined.select("id", pl.when(pl.col("n") < pl.col("first") + pl.col("size")).then("country"))


def update() -> pl.LazyFrame:
    joined = made("original/*").join(made("changes"), on="id", how="left")
    return joined.with_columns(c0=pl.coalesce("c0_right", "c0")).drop("c0_right")


def merge() -> pl.LazyFrame:
    table, changes = made("original/*"), made("changes")
    given = changes.drop("op", "id").collect_schema().names()
    if len(given) == len(table.collect_schema()) - 1:  # Whole rows need no join of values.
        return pl.concat([table.join(changes, on="id", how="anti"), changes.filter(pl.col("op") != "d").drop("op")])
    kept = table.join(changes, on="id", how="left").filter(pl.col("op").ne_missing("d"))
    kept = kept.with_columns(pl.coalesce(f"{name}_right", name).alias(name) for name in given).select(table.collect_schema().names())
    return pl.concat([kept, changes.filter(pl.col("op") == "c").drop("op")], how="diagonal")


QUERIES: dict[str, Callable[[], pl.LazyFrame]] = {
    "json": json,
    "untidy-json": lambda: json("clicks.untidy.ndjson"),
    "csv": lambda: enrich_text(pl.scan_csv(DATA / "clicks.csv", schema=CLICKS)),
    "parquet": lambda: enrich(data("clicks")),
    "string-key": lambda: data("logins").join(data("accounts"), on="host", how="left"),
    "composite-key": lambda: data("sales").join(data("prices"), on=["shop", "sku", "day"], how="left"),
    "five-joins": five_joins,
    "100-columns": lambda: with_users(data("hundred"), "user_id", "name"),
    "nested-json": nested_json,
    "collect": collect,
    "flights": flights,
    "temporal": temporal,
    "prefix": prefix,
    "update": update,
    "inplace": lambda: made("original/*").join(made("labels"), left_on="c0", right_on="id", how="left"),
    "merge": merge,
}


def run(workload: str) -> None:
    if workload == "arrow":
        enrich(pl.scan_ipc(DATA / "clicks.arrow")).sink_ipc(OUT / "polars.arrow", compression="uncompressed", maintain_order=False)
    elif workload == "to-json":
        rows = with_users(data("clicks").select("user_id", "session", "url", "amount"), "user_id", "name", "country")
        rows.sink_ndjson(OUT / "polars.ndjson", maintain_order=False)
    elif workload == "sorted":
        rows = json().sort("tier", "country", "ts", descending=[False, False, True], nulls_last=True)
        rows.sink_parquet(pl.PartitionBy(OUT / "polars", key="tier", include_key=False), compression="snappy", mkdir=True)
    else:
        QUERIES[workload]().sink_parquet(OUT / "polars.parquet", compression="snappy", maintain_order=False)


if __name__ == "__main__":
    started = time.perf_counter()
    run(sys.argv[1])
    print(time.perf_counter() - started)
