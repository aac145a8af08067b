# SPDX-License-Identifier: BSD-3-Clause
"""Debian's Redis and PostgreSQL, saturated by their own benchmarks over loopback."""

import math
import os
import re
from collections.abc import Iterator

from rounds import Rounds
from rows import Row
from running import on_cpu, run
from tracers import attached, perf_attached
from windows import Variant, compare

from harness import daemons

PGBENCH_CLIENTS = 4
PGBENCH_QUERIES = 2  # of its own, about the tables


def redis(rounds: Rounds, clients: int, limit_without: dict[str, float]) -> Iterator[Row]:
    with daemons.redis(prefix=on_cpu(0)) as server:
        place = ["-h", daemons.HOST, "-p", server.port]
        name = f"redis-server:{server.port}"

        def get(count: int) -> float:
            load = ["-t", "get", "-c", clients, "-n", count, "--csv"]
            output = run(*on_cpu(-1), "redis-benchmark", *place, *load).output
            return 1 / float(re.findall(r'"GET","(.*?)"', output)[0])

        run("redis-cli", *place, "set", "key:__rand_int__", "value")
        variants = [
            Variant(
                "- recorded",
                # Each run of the client first asks for the server's settings.
                lambda runs: attached(server.pid, tasks=sum(runs) + len(runs), name=name),
                {"at_least": 0.97},
            ),
            Variant(
                "- recorded with `--requests off`",
                lambda _: attached(server.pid, "--requests", "off", tasks=0),
                limit_without,
            ),
            Variant("- under `perf record`", lambda _: perf_attached(server.pid)),
        ]
        title = f"Redis GET, {clients} clients" if clients > 1 else "Redis GET, one client"
        yield from compare(title, rounds, get, variants)


def redis_with_many_clients(rounds: Rounds) -> Iterator[Row]:
    return redis(rounds, 50, {"at_least": 0.99})


def redis_with_one_client(rounds: Rounds) -> Iterator[Row]:
    return redis(rounds, 1, {})


def postgres(rounds: Rounds) -> Iterator[Row]:
    with daemons.postgres({"autovacuum": "off", "fsync": "off"}) as server:
        pgbench = [daemons.postgres_program("pgbench"), "-h", daemons.HOST, "-p", server.port]
        pgbench += ["-U", daemons.DATABASE_USER, "postgres"]
        plain = {"PGSSLMODE": "disable", "PGGSSENCMODE": "disable"}

        def each(count: int) -> int:
            return math.ceil(count / PGBENCH_CLIENTS)

        def select(count: int) -> float:
            threads = min(PGBENCH_CLIENTS, len(os.sched_getaffinity(0)))
            load = ["-nS", "-c", PGBENCH_CLIENTS, "-j", threads, "-t", each(count)]
            output = run(*pgbench, *load, env=plain).output
            return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])

        def queries(runs: list[int]) -> int:
            return sum(PGBENCH_CLIENTS * each(count) + PGBENCH_QUERIES for count in runs)

        def requests(runs: list[int]) -> int:
            """Each connection begins with one, and pgbench makes a connection for itself."""
            return queries(runs) + len(runs) * (PGBENCH_CLIENTS + 1)

        run(*pgbench, "--initialize")
        name, preset = f"postgres:{server.port}", ("--probes", "postgres")
        variants = [
            Variant(
                "- recorded",
                lambda runs: attached(server.pid, tasks=requests(runs), name=name),
                {"at_least": 0.98},
            ),
            Variant(
                "- recorded with `--probes postgres`",
                lambda runs: attached(server.pid, *preset, tasks=queries(runs), name="query"),
            ),
            Variant("- under `perf record`", lambda _: perf_attached(server.pid)),
        ]
        yield from compare("`pgbench -S`", rounds, select, variants, window=0.5)
