"""The services work together with the arguments and variables of each way to deploy them."""

import manifests
import monitoring
import stand_ins
import stores
from authority import Authority
from sandbox import BINARY
from stack import Stack

# Enough for the files service to store it in several parts.
FILE_SIZE = 6 << 20
TRACES = ("/v1/traces", None)


def assert_least_privilege(stack, passwords):
    """The gateway and the assistant get nothing that leads to a store, and only their own secret."""
    holders = {
        role: {name for name, service in stack.services.items() if service.env.get(f"LIAISON_{role}_SECRET")}
        for role in ("GATEWAY", "WORKER")
    }
    assert holders == {"GATEWAY": stack.services.keys() - {"assistant"}, "WORKER": {"assistant", "conversation"}}
    for name in manifests.STATELESS:
        service = stack.services[name]
        given = repr([service.args, service.env, service.folders])
        assert not [text for text in ("postgres://", "redis://", "rediss://", *passwords) if text in given], name
        assert "\nliaison_database_up" not in stack.metrics(name)


def use(stack):
    """Gives the assistant's reply."""
    client = stack.client()
    reply = client.chat()
    assert client.approve(client.ask()) == "approve"
    assert client.round_trip(FILE_SIZE)
    env = stack.services["identity"].env
    assert stack.sandbox.run(BINARY, "pair", "me", env=env).startswith(env["LIAISON_PUBLIC_URL"] + "/")
    return reply


def test_compose(sandbox):
    containers, names = manifests.compose(sandbox)
    stack = Stack(sandbox, names)
    collected = stand_ins.serve(sandbox, stack.names["collector"], 4318)
    stack.start([container for container in containers if container.host != "collector"])

    assert use(stack)
    assert_least_privilege(stack, [manifests.DOT_ENV["POSTGRES_PASSWORD"], manifests.DOT_ENV["S3_SECRET"]])
    stack.stop()
    assert TRACES in collected


def test_compose_keeps_the_gateway_and_the_assistant_off_the_network_of_the_stores(sandbox):
    services = manifests.compose_services(sandbox)
    own = {name for name, service in services.items() if service["image"] == "liaison"}
    for store in ("postgres", "redis"):
        reaching = {name for name in own if services[name]["networks"].keys() & services[store]["networks"].keys()}
        assert reaching == own - manifests.STATELESS


def test_dev_overlay(sandbox):
    objects = manifests.render(sandbox, "dev")
    stack = Stack(sandbox, manifests.service_hosts(objects))
    stack.start(manifests.kubernetes(objects, secrets={}))

    assert use(stack)
    assert_least_privilege(stack, ["liaison-secret"])
    stack.stop()


def test_production_overlay_with_mutual_tls(sandbox):
    objects = manifests.render(sandbox, "production", mutual_tls=True)
    managed = ["postgres.example.com", "redis.example.com", "collector.example.com", "s3"]
    stack = Stack(sandbox, manifests.service_hosts(objects) | {name: name for name in managed})
    postgres, redis, collector, _ = (stack.names[name] for name in managed)
    model = next(sandbox.addresses)
    stack.names["models.example.com"] = f"{model}:8443"

    provider = Authority(sandbox, "provider")
    stores.postgres(sandbox, postgres, "liaison", "p@ss/word", tls=provider.issue("postgres", [postgres]))
    stores.redis(sandbox, redis, ["--save", "", "--requirepass", "r@dis"], tls=provider.issue("redis", [redis]))
    stand_ins.serve(sandbox, collector, 4318)
    prompts = stand_ins.serve(sandbox, model, 8443, tls=provider.issue("model", [model]))
    (s3,) = [container for container in manifests.compose(sandbox)[0] if container.host == "s3"]

    wanted = manifests.of_kind(objects, "Certificate")["liaison-grpc"]["spec"]
    usages = [usage.replace(" auth", "Auth") for usage in wanted["usages"] if usage.endswith(" auth")]
    authority = Authority(sandbox, "grpc-authority")
    cert, key = authority.issue("grpc", [stack.names[name] for name in wanted["dnsNames"]], usages)
    issued = {"tls.crt": cert, "tls.key": key, "ca.crt": authority.cert}
    secrets = {
        "liaison-stores": {
            "database-password": "p%40ss%2Fword",
            "redis-password": "r%40dis",
            "ca.crt": provider.cert.read_text(),
        },
        "liaison-files": s3.env | {"AWS_ENDPOINT": "http://s3:8333", "AWS_ALLOW_HTTP": "true"},
        "liaison-secrets": manifests.SECRETS,
        "liaison-assistant": {"LIAISON_MODEL_API_KEY": "model-key", "SSL_CERT_FILE": str(provider.cert)},
        wanted["secretName"]: {name: path.read_text() for name, path in issued.items()},
    }
    stack.start([s3, *manifests.kubernetes(objects, secrets)])

    assert use(stack) == stand_ins.REPLY
    assert ("/v1/chat/completions", "Bearer model-key") in prompts
    assert_least_privilege(stack, ["p%40ss%2Fword", "r%40dis"])
    grpc = stack.services["conversation"].env["LIAISON_GRPC_LISTEN"]
    health = ["-connect-timeout", "60", grpc, "grpc.health.v1.Health/Check"]
    assert "SERVING" in sandbox.run("grpcurl", "-cacert", authority.cert, "-cert", cert, "-key", key, *health)

    assert monitoring.unanswered("".join(map(stack.metrics, stack.services))) == []
    stack.stop()
