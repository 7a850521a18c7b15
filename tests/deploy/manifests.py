"""Reads the Dockerfile, the Compose file and the overlays into the containers that they would run."""

import base64
import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from sandbox import ROOT

COMPONENT = "app.kubernetes.io/component"
IMAGE_ENV = dict(re.findall(r"^ENV (\w+)=(\S+)$", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE))
STATELESS = {"gateway", "assistant"}
SECRETS = {"gateway": "the-secret-that-the-gateway-calls-with", "worker": "the-secret-that-the-worker-calls-with"}
DOT_ENV = {
    "POSTGRES_PASSWORD": "passwordOfPostgres",
    "S3_SECRET": "secretOfTheBucket",
    "LIAISON_GATEWAY_SECRET": SECRETS["gateway"],
    "LIAISON_WORKER_SECRET": SECRETS["worker"],
}


@dataclass
class Container:
    # Containers with the same host share an address.
    host: str
    # The image's name, with no registry and no tag.
    program: str
    args: list
    env: dict
    # The files that are mounted in each folder.
    folders: dict
    probes: list = field(default_factory=list)


def program(image):
    return image.split("/")[-1].split(":")[0]


def compose_services(sandbox):
    # A copy, so that a developer's .env stays out of it.
    folder = shutil.copytree(ROOT / "deploy", sandbox.folder / "deploy", ignore=shutil.ignore_patterns(".env"))
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in DOT_ENV.items()))
    model = json.loads(sandbox.run("docker-compose", "--file", folder / "compose.yaml", "config", "--format", "json"))
    return model["services"]


def compose(sandbox):
    """Gives the containers, and the host that each name stands for."""
    containers, names = [], {}
    for name, service in compose_services(sandbox).items():
        folders = {}
        for volume in service.get("volumes", []):
            target = Path(volume["target"])
            if volume["type"] == "bind":
                folders[str(target.parent)] = {target.name: Path(volume["source"]).read_text()}
            else:
                folders[str(target)] = {}
        env = service.get("environment", {})
        containers.append(Container(name, program(service["image"]), service["command"] or [], env, folders))
        aliases = (service["networks"].get("default") or {}).get("aliases", [])
        names |= dict.fromkeys([name, *aliases], name)
    return containers, names


def render(sandbox, overlay, mutual_tls=False):
    folder = shutil.copytree(ROOT / "k8s", sandbox.folder / "k8s", dirs_exist_ok=True) / "overlays" / overlay
    if mutual_tls:
        file = folder / "kustomization.yaml"
        file.write_text(file.read_text().replace("# components:", "components:"))
    return list(yaml.safe_load_all(sandbox.run("kubectl", "kustomize", folder)))


def of_kind(objects, *kinds):
    return {item["metadata"]["name"]: item for item in objects if item["kind"] in kinds}


def pods(objects):
    return {name: item["spec"]["template"] for name, item in of_kind(objects, "Deployment", "StatefulSet").items()}


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(expression["operator"] == "In" for expression in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(expression["key"]) in expression["values"] for expression in expressions
    )


def service_hosts(objects):
    """The pod that each Service leads to."""
    names = {}
    for name, service in of_kind(objects, "Service").items():
        selector = {"matchLabels": service["spec"]["selector"]}
        (names[name],) = [host for host, pod in pods(objects).items() if selects(selector, pod["metadata"]["labels"])]
    return names


def kubernetes(objects, secrets):
    """Gives the containers, as a kubelet would set them up. `secrets` are those that the operator makes."""
    data = {name: item["data"] for name, item in of_kind(objects, "ConfigMap").items()} | secrets
    for name, item in of_kind(objects, "Secret").items():
        data[name] = {key: base64.b64decode(value).decode() for key, value in item["data"].items()}
    return [
        Container(
            host,
            program(spec["image"]),
            spec.get("args", []),
            environment(spec, pod, data),
            {mount["mountPath"]: volume(mount["name"], pod, data) for mount in spec.get("volumeMounts", [])},
            [spec[probe] for probe in ("startupProbe", "livenessProbe", "readinessProbe") if probe in spec],
        )
        for host, pod in pods(objects).items()
        for spec in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]
    ]


def environment(container, pod, data):
    env = {}
    for source in container.get("envFrom", []):
        (reference,) = source.values()
        env |= data.get(reference["name"], {}) if reference.get("optional") else data[reference["name"]]
    for variable in container.get("env", []):
        match variable:
            case {"value": text}:
                value = re.sub(r"\$\((\w+)\)", lambda name: env[name[1]], text)
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                value = data[name][key]
            case {"valueFrom": {"fieldRef": {"fieldPath": path}}}:
                value = pod["metadata"]["labels"][re.fullmatch(r"metadata\.labels\['(.+)'\]", path)[1]]
            case _:
                raise NotImplementedError(variable)
        env[variable["name"]] = value
    return env


def volume(name, pod, data):
    match next((volume for volume in pod["spec"].get("volumes", []) if volume["name"] == name), None):
        case {"secret": {"secretName": secret, "items": items}}:
            return {item["path"]: data[secret][item["key"]] for item in items}
        case {"secret": {"secretName": source}} | {"configMap": {"name": source}}:
            return data[source]
    return {}
