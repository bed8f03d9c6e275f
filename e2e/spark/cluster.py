"""A Spark cluster of two executors on loopback, and jobs built for it."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pyspark
from pyspark.sql import SparkSession

TOOL = Path(__file__).resolve().parents[2] / "bin" / "lookupgen"


def start(data: Path) -> SparkSession:
    """Only the executors have DATA in their environment, as they would a secret."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13", SPARK_HOME=str(Path(pyspark.__file__).parent), PYSPARK_PYTHON=sys.executable)
    settings = {
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "log.level": "OFF",
        "sql.shuffle.partitions": "4",
        "sql.session.timeZone": "UTC",
        "sql.warehouse.dir": str(data / "warehouse"),
        "executorEnv.DATA": str(data),
    }
    return SparkSession.builder.master("local-cluster[2,1,1024]").config(map={f"spark.{k}": v for k, v in settings.items()}).getOrCreate()


def _saved(data: Path, name: str, spec: str) -> Path:
    path = data / f"{name}.yaml"
    path.write_text(f"version: 1\nname: {name}\n{spec}")
    return path


def build(data: Path, name: str, spec: str) -> ModuleType:
    """Returns the module of a spec, which lacks its version and name."""
    subprocess.run([TOOL, "build", _saved(data, name, spec), "--spark", "-o", data / "built"], check=True)
    found = importlib.util.spec_from_file_location(name, data / "built" / f"{name}.py")
    assert found and found.loader
    sys.modules[name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def run_alone(data: Path, name: str, spec: str) -> None:
    """Runs a spec without Spark."""
    binary = data / f"{name}-alone"
    subprocess.run([TOOL, "build", _saved(data, name, spec), "-o", binary], check=True)
    subprocess.run([binary, "--quiet"], check=True, env={**os.environ, "DATA": str(data)})
