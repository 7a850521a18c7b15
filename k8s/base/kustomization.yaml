# The eight services. An overlay adds LIAISON_STORAGE_URL, and for stateful pods LIAISON_DATABASE_URL and LIAISON_REDIS_URL.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: liaison
resources:
  - namespace.yaml
  - gateway
  - identity
  - artifact
  - files
  - ask
  - conversation
  - streaming
  - assistant
  - ingress.yaml
  - network-policies.yaml
# Their names hold a hash of their content, so a change to one rolls the pods.
configMapGenerator:
  - name: liaison-env
    literals:
      - LIAISON_CONFIG=/etc/liaison/liaison.toml
      - LIAISON_LISTEN=0.0.0.0:8080
      - LIAISON_GRPC_LISTEN=0.0.0.0:50051
      - LIAISON_PROBE_LISTEN=0.0.0.0:9090
      - "LIAISON_PEER=identity=http://liaison-identity:50051,artifact=http://liaison-artifact:50051,\
        files=http://liaison-files:50051,ask=http://liaison-ask:50051,\
        conversation=http://liaison-conversation:50051,streaming=http://liaison-streaming:50051"
  # Only for stateful pods.
  - name: liaison-store-env
    literals: [LIAISON_DATABASE_CONNECTIONS=5]
  - name: liaison-config
    literals: [liaison.toml=]
