# `tilt up` runs k8s/overlays/dev in the local cluster, and rebuilds the image when a source changes.

# Tilt would blank these known values wherever they appear in a log, and one of them is "liaison".
secret_settings(disable_scrub=True)
k8s_yaml(kustomize("k8s/overlays/dev"))

# One image serves every service. Cargo's cache outlives each build, so an edit compiles only the crates it touches.
docker_build("liaison", ".", dockerfile="deploy/Dockerfile", build_args={"PROFILE": "dev"})

k8s_resource("postgres", labels="stores", port_forwards="5432:5432")
k8s_resource("redis", labels="stores")

forwards = {
    "gateway": [port_forward(8080, 8080, name="Pages")],
    # The S3 store, which signed URLs name.
    "files": [port_forward(8333, 8333, name="S3")],
    # For your own agent.
    "conversation": [port_forward(50051, 50051, name="gRPC")],
}

# These two use no store.
callees = {"gateway": ["identity"], "assistant": ["conversation"]}

for service in ["gateway", "identity", "artifact", "files", "ask", "conversation", "streaming", "assistant"]:
    k8s_resource(
        "liaison-" + service,
        new_name=service,
        labels="services",
        resource_deps=callees.get(service, ["postgres", "redis"]),
        port_forwards=forwards.get(service, []),
    )

# Prints a link that signs you in. Trigger it again for another.
local_resource(
    "sign-in",
    ["kubectl", "--context", k8s_context(), "--namespace", "liaison", "exec", "deploy/liaison-identity",
     "--container", "liaison", "--", "liaison", "pair", "me", "--public-url", "http://localhost:8080"],
    resource_deps=["identity"],
    labels="services",
    trigger_mode=TRIGGER_MODE_MANUAL,
)
