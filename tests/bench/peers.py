"""The products that Liaison is measured against, each on loopback."""

import contextlib
import shutil
import signal
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from rig import HOST
from rig.process import Process, free_port, replies
from rig.stores import Postgres, Redis

from .setting import Setting

NCHAN = """
load_module /usr/lib/nginx/modules/ngx_nchan_module.so;
daemon off; pid nginx.pid; worker_processes 1;
events {{ worker_connections 12000; }}
http {{
    access_log off; keepalive_requests 1000000;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    server {{
        listen {host}:{port} backlog=4096;
        location ~ ^/(\\w+)$ {{ nchan_publisher; nchan_channel_id $1; }}
        location ~ ^/(\\w+)/sse$ {{
            nchan_subscriber eventsource; nchan_channel_id $1; nchan_subscriber_first_message newest;
        }}
    }}
}}
"""
NTFY = """
listen-http: "{host}:{port}"
cache-file: cache.db
cache-startup-queries: "pragma journal_mode=WAL; pragma synchronous=FULL; pragma busy_timeout=15000;"
visitor-subscription-limit: 100000
visitor-request-limit-burst: 10000000
visitor-message-daily-limit: 10000000
"""


@dataclass(frozen=True)
class Peer:
    url: str
    processes: list[Process]


class Nginx(Process):
    # SIGKILL would leave its worker running.
    crash_signal = signal.SIGTERM


@contextlib.asynccontextmanager
async def _running(port: int, processes: list[Process]) -> AsyncIterator[Peer]:
    async with contextlib.AsyncExitStack() as stack:
        for process in processes:
            stack.push_async_callback(process.kill)
            await process.start()
        yield Peer(f"http://{HOST}:{port}", processes)


def _serving(port: int):
    return lambda: replies(port, b"GET /health HTTP/1.0\r\n\r\n")


def aegra_name(*, with_redis: bool) -> str:
    return "Aegra with Redis" if with_redis else "Aegra"


def aegra(setting: Setting, with_redis: bool, model_url: str):
    folder, port = setting.folder("aegra"), free_port()
    shutil.copytree(Path(__file__).parent / "aegra", folder, dirs_exist_ok=True)
    postgres = Postgres(folder, fsync=True)
    stores: list[Process] = [postgres]
    command = [
        "env",
        "LANGSMITH_TRACING=false",
        "OTEL_SDK_DISABLED=true",
        "OTEL_TARGETS=",
        "AUTH_TYPE=noop",
        f"PACED_MODEL_URL={model_url}",
    ]
    command += ["LOG_LEVEL=WARNING", f"REDIS_BROKER_ENABLED={str(with_redis).lower()}"]
    command += [f"DATABASE_URL=postgresql://liaison@{HOST}:{postgres.port}/postgres"]
    if with_redis:
        redis = Redis(folder)
        stores.append(redis)
        command.append(f"REDIS_URL=redis://{HOST}:{redis.port}/0")
    command += [
        sys.executable,
        "-m",
        "uvicorn",
        "aegra_api.main:app",
        "--no-access-log",
    ]
    command += ["--host", HOST, "--port", str(port), "--timeout-keep-alive", "600"]
    return _running(port, [*stores, Process("aegra", command, folder, _serving(port))])


def nchan(setting: Setting):
    folder, port = setting.folder("nchan"), free_port()
    (folder / "nginx.conf").write_text(NCHAN.format(host=HOST, port=port))
    command = ["nginx", "-e", "stderr", "-c", "nginx.conf", "-p", str(folder)]
    return _running(port, [Nginx("nchan", command, folder, _serving(port))])


def ntfy(setting: Setting):
    folder, port = setting.folder("ntfy"), free_port()
    (folder / "server.yml").write_text(NTFY.format(host=HOST, port=port))
    command = ["ntfy", "serve", "--config", "server.yml"]
    return _running(port, [Process("ntfy", command, folder, _serving(port))])
