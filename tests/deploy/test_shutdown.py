"""Nothing kills a process while it may still be waiting for a tool call."""

import re

import pytest
import tomllib

import manifests
from sandbox import ROOT

WORKER = (ROOT / "services/assistant/src/worker.rs").read_text()
(CALL_LIMIT,) = map(int, re.findall(r"const SHUTDOWN_CALL_LIMIT: Duration = Duration::from_secs\((\d+)\)", WORKER))
# For handing turns over, ending requests, and sending the last traces.
TIME_TO_EXIT = 20


def longest_shutdown(settings):
    grace = tomllib.loads((ROOT / settings).read_text()).get("shutdown_grace_seconds", 0)
    return max(grace, CALL_LIMIT) + TIME_TO_EXIT


def seconds(duration):
    """Reads one such as 2m20s."""
    return sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)(\D+)", duration))


@pytest.mark.parametrize("overlay", ["dev", "production"])
def test_a_pod_has_the_time(sandbox, overlay):
    pod = manifests.pods(manifests.render(sandbox, overlay))["liaison-assistant"]["spec"]
    (container,) = pod["containers"]
    pause = container["lifecycle"]["preStop"]["sleep"]["seconds"] if "lifecycle" in container else 0
    assert pod["terminationGracePeriodSeconds"] >= pause + longest_shutdown(f"k8s/overlays/{overlay}/liaison.toml")


def test_compose_gives_the_time_and_stops_the_worker_first(sandbox):
    assistant = manifests.compose_services(sandbox)["assistant"]
    assert seconds(assistant["stop_grace_period"]) >= longest_shutdown("deploy/liaison.toml")
    assert {"conversation", "migrate"} <= assistant["depends_on"].keys()
