"""The overlays are what an API server accepts, and their parts fit each other."""

import re
import secrets

import pytest
import yaml

import manifests
from authority import Authority
from manifests import COMPONENT, STATELESS, of_kind, pods, selects
from sandbox import BINARY


def start_api_server(sandbox):
    """Gives the start of a kubectl command for it."""
    address, token = next(sandbox.addresses), secrets.token_hex()
    authority = Authority(sandbox, "cluster")
    cert, key = authority.issue("api-server", [address])
    etcd = f"http://{address}:2379"
    flags = [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"]
    sandbox.start("etcd", "etcd", *flags, f"--listen-peer-urls=http://{address}:2380")
    sandbox.until_listening(address, 2379)
    options = {
        "etcd-servers": etcd,
        "bind-address": address,
        "advertise-address": address,
        "endpoint-reconciler-type": "none",
        "service-cluster-ip-range": "10.0.0.0/24",
        "tls-cert-file": cert,
        "tls-private-key-file": key,
        "token-auth-file": sandbox.write("tokens.csv", f"{token},admin,admin,system:masters\n"),
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-account-key-file": cert,
        "service-account-signing-key-file": key,
    }
    sandbox.start("api-server", "kube-apiserver", *(f"--{name}={value}" for name, value in options.items()))
    kubectl = ["kubectl", f"--server=https://{address}:6443", f"--certificate-authority={authority.cert}"]
    kubectl += [f"--token={token}", "--warnings-as-errors"]
    sandbox.until("the API server was ready", lambda: sandbox.attempt(*kubectl, "get", "--raw=/readyz").stdout == "ok")
    return kubectl


def test_an_api_server_accepts_every_overlay(sandbox):
    apply = [*start_api_server(sandbox), "apply", "--filename=-"]
    for overlay, mutual_tls in [("dev", False), ("production", False), ("production", True)]:
        objects = manifests.render(sandbox, overlay, mutual_tls)
        sandbox.run(*apply, input=yaml.dump_all(of_kind(objects, "Namespace").values()))
        # Only cert-manager knows its own kinds.
        objects = [item for item in objects if not item["apiVersion"].startswith("cert-manager.io/")]
        sandbox.run(*apply, "--dry-run=server", input=yaml.dump_all(objects))

    # The profile is in force, so passing it meant something.
    gateway = of_kind(objects, "Deployment")["liaison-gateway"]
    del gateway["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]
    refused = sandbox.attempt(*apply, "--dry-run=server", input=yaml.dump(gateway))
    assert refused.returncode != 0
    assert 'violate PodSecurity "restricted' in refused.stderr


def callees(sandbox, service):
    """The peers without which the binary will not run the service. A bad URL or a missing secret then stops it."""
    found = []
    while True:
        peers = [f"--peer={peer}=http://127.0.0.1:1" for peer in found]
        refusal = sandbox.attempt(BINARY, "serve", f"--only={service}", "--redis-url=none", *peers).stderr
        if not (missing := re.search(r"--peer (\w+)=", refusal)):
            assert ("_SECRET is not set" if service in STATELESS else "redis_url") in refusal
            return found
        found.append(missing[1])


def admits(objects, caller, callee, port):
    """Whether the policies let a pod of the namespace connect to another."""
    caller, callee = caller["metadata"]["labels"], callee["metadata"]["labels"]
    policies = [item["spec"] for item in of_kind(objects, "NetworkPolicy").values()]
    policies = [policy for policy in policies if selects(policy["podSelector"], callee)]
    return not policies or any(
        {"port": port} in rule["ports"]
        and any(
            "podSelector" in peer and selects(peer["podSelector"], caller)
            for peer in rule.get("from", [{"podSelector": {}}])
        )
        for policy in policies
        for rule in policy.get("ingress", [])
    )


@pytest.mark.parametrize("overlay", ["dev", "production"])
def test_the_policies_admit_the_calls_that_the_services_make_and_no_others(sandbox, overlay):
    objects = manifests.render(sandbox, overlay)
    every = pods(objects)
    services = {pod["metadata"]["labels"][COMPONENT]: pod for name, pod in every.items() if name.startswith("liaison-")}
    assert len(services) == 8
    for name, pod in services.items():
        admitted = {callee for callee in services if admits(objects, pod, services[callee], 50051)}
        assert admitted == set(callees(sandbox, name)), name
        assert all(of_kind(objects, "Service")[f"liaison-{peer}"]["spec"]["clusterIP"] == "None" for peer in admitted)
        is_stateful = name not in STATELESS
        assert any(it["name"] == "migrate" for it in pod["spec"].get("initContainers", [])) == is_stateful, name
        if overlay == "dev":
            assert admits(objects, pod, every["postgres"], 5432) == is_stateful, name
            assert admits(objects, pod, every["redis"], 6379) == is_stateful, name


def test_the_ingress_leads_to_the_port_on_which_the_gateway_listens(sandbox):
    objects = manifests.render(sandbox, "production")
    ((route,),) = [rule["http"]["paths"] for rule in of_kind(objects, "Ingress")["liaison"]["spec"]["rules"]]
    backend = route["backend"]["service"]
    ports = of_kind(objects, "Service")[backend["name"]]["spec"]["ports"]
    (target,) = [port["targetPort"] for port in ports if port["name"] == backend["port"]["name"]]
    pod = pods(objects)[manifests.service_hosts(objects)[backend["name"]]]
    (container,) = pod["spec"]["containers"]
    (port,) = [port["containerPort"] for port in container["ports"] if port["name"] == target]
    settings = of_kind(objects, "ConfigMap")[container["envFrom"][0]["configMapRef"]["name"]]["data"]

    assert pod["metadata"]["labels"][COMPONENT] == "gateway"
    assert settings["LIAISON_LISTEN"] == f"0.0.0.0:{port}"
    assert admits(objects, {"metadata": {"labels": {}}}, pod, port)
