"""Runs containers as plain processes. Only their host names, addresses and paths are changed."""

import json
import re
from collections import defaultdict
from dataclasses import replace

import stores
from client import Client, fetch
from manifests import IMAGE_ENV, STATELESS
from sandbox import BINARY, ROOT

HEALTH = ["-import-path", ROOT / "tests/deploy", "-proto", "health.proto"]


class Stack:
    def __init__(self, sandbox, names):
        self.sandbox = sandbox
        self.hosts = defaultdict(lambda: next(sandbox.addresses))
        # What takes the place of each host name in a URL.
        self.names = {name: self.hosts[host] for name, host in names.items()}
        self.services = {}

    def localize(self, container):
        own, root = self.hosts[container.host], self.sandbox.folder / "hosts" / container.host
        # A name that the manifests do not account for fails the test, so nothing is called beyond loopback.
        names = self.names | {"localhost": own}

        def change(text):
            text = re.sub(r"\b(0\.0\.0\.0|127\.0\.0\.1)\b", own, text)
            url = r"\b((?:https?|postgres|rediss?)://(?:[^/@]*@)?)([\w.-]+)"
            text = re.sub(url, lambda found: found[1] + names[found[2]], text)
            for folder in container.folders:
                text = re.sub(rf"(^|=)({re.escape(folder)})(?=/|$)", rf"\1{root}\2", text)
            return text

        for folder, files in container.folders.items():
            (root / folder[1:]).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                settings = re.sub(r"^#.*", "", text, flags=re.MULTILINE)
                (root / folder[1:] / name).write_text(change(settings))
        # The root file system is read-only, so the image's data folder must not be needed.
        image = IMAGE_ENV | {"LIAISON_DATA_DIR": "/dev/null/data"} if container.program == "liaison" else {}
        env = {
            name: value if name == "LIAISON_PUBLIC_URL" else change(value)
            for name, value in (image | container.env).items()
        }
        return replace(container, args=[change(arg) for arg in container.args], env=env)

    def start(self, containers):
        """Starts the stores, runs the migrations, and starts the services."""
        own = []
        for container in map(self.localize, containers):
            address, args, env = self.hosts[container.host], container.args, container.env
            match container.program:
                case "postgres":
                    stores.postgres(self.sandbox, address, env["POSTGRES_USER"], env["POSTGRES_PASSWORD"], args[1:])
                case "redis":
                    stores.redis(self.sandbox, address, args[1:])
                case "seaweedfs":
                    stores.s3(self.sandbox, args, env)
                    self.s3 = f"http://{address}:8333"
                case "liaison":
                    own.append(container)
                case other:
                    raise NotImplementedError(other)
        migrations = [container for container in own if container.args == ["migrate"]]
        assert migrations
        for container in migrations:
            self.sandbox.run(BINARY, *container.args, env=container.env)
        for container in own:
            if container not in migrations:
                self.sandbox.start(container.host, BINARY, *container.args, env=container.env)
                self.services[container.host.removeprefix("liaison-")] = container

        for container in containers:
            for probe in container.probes:
                self.sandbox.until(f"{container.host} passed {probe}", self.prober(container, probe))
        for service in self.services.keys() - STATELESS:
            self.sandbox.until(f"{service} reached Redis", lambda s=service: "liaison_redis_up 1" in self.metrics(s))
        self.sandbox.until("the S3 store answered", lambda: fetch(f"{self.s3}/healthz"))

    def prober(self, container, probe):
        address = self.hosts[container.host]
        match probe:
            case {"grpc": {"port": port} as grpc}:
                request = json.dumps({"service": grpc.get("service", "")})
                call = ["grpcurl", "-plaintext", *HEALTH, "-d", request, f"{address}:{port}"]
                return lambda: '"SERVING"' in self.sandbox.attempt(*call, "grpc.health.v1.Health/Check").stdout
            case {"httpGet": {"port": port, "path": path}}:
                return lambda: fetch(f"http://{address}:{port}{path}")
            case {"tcpSocket": {"port": port}}:
                return lambda: self.sandbox.until_listening(address, port) is None
        raise NotImplementedError(probe)

    def metrics(self, service):
        env = self.services[service].env
        address = env.get("LIAISON_PROBE_LISTEN", env["LIAISON_GRPC_LISTEN"])
        return fetch(f"http://{address}/metrics").read().decode().replace("{}", "")

    def client(self):
        """Its credentials are made as the manual says: in the identity service's container."""
        url = "http://" + self.services["gateway"].env["LIAISON_LISTEN"]
        self.sandbox.until("the gateway was ready", lambda: fetch(f"{url}/ready"))
        return Client(self.sandbox, url, self.services["identity"].env)

    def stop(self):
        processes = [self.sandbox.processes[container.host] for container in self.services.values()]
        for process in processes:
            process.terminate()
        assert [process.wait(60) for process in processes] == [0] * len(processes)
