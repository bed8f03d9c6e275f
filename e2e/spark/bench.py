"""Times micro-batches that look their keys up in a large table, beside Spark's own stream-static join."""

import statistics
import tempfile
import time
from pathlib import Path

import cluster
from pyspark.sql import DataFrame, functions

TABLE_ROWS, BATCH_ROWS, BATCHES, WARM_UP = 20_000_000, 10_000, 12, 3

USERS = "key: [id], columns: {id: int64 not null, name: string, score: float64}"
LOAD = f"""
tables:
  s: {{file: {{path: "${{DATA}}/users/*.parquet"}}, {USERS}}}
  t: {{pebble: {{path: "${{DATA}}/keyed"}}, key: [id]}}
from: s
into: t
"""
LOOKUP = f"""
tables:
  s: {{file: {{path: in.parquet}}, columns: {{id: int64}}}}
  users: {{pebble: {{path: "${{DATA}}/keyed"}}, {USERS}}}
  t: {{file: {{path: out.parquet}}}}
from: s
joins: [{{left: users, on: users.id = s.id}}]
select: [s.id, users.name, users.score]
into: t
"""


def seconds_a_batch(joined: DataFrame, checkpoint: Path) -> float:
    counted = joined.observe("found", functions.count("name"))
    query = counted.writeStream.format("noop").option("checkpointLocation", str(checkpoint)).start()
    while query.isActive and len(query.recentProgress) < BATCHES:
        time.sleep(1)
    batches = query.recentProgress[WARM_UP:BATCHES]
    query.stop()
    assert all(batch.observedMetrics["found"][0] == BATCH_ROWS for batch in batches)
    return statistics.median(batch.durationMs["triggerExecution"] for batch in batches) / 1000


def main(data: Path) -> None:
    spark = cluster.start(data)
    spark.range(TABLE_ROWS).selectExpr("id", "'user ' || id as name", "rand(1) as score").write.parquet(str(data / "users"))
    cluster.run_alone(data, "load", LOAD)
    job = cluster.build(data, "lookup", LOOKUP)
    source = spark.readStream.format("rate-micro-batch").options(rowsPerBatch=str(BATCH_ROWS), numPartitions="2").load()
    stream = source.selectExpr(f"pmod(xxhash64(value), {TABLE_ROWS}) as id")
    print(f"lookupgen: {seconds_a_batch(job.enrich(stream), data / 'ours'):.2f} s a batch")
    print(f"stream-static join: {seconds_a_batch(stream.join(spark.read.parquet(str(data / 'users')), 'id', 'left'), data / 'theirs'):.2f} s a batch")
    spark.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
