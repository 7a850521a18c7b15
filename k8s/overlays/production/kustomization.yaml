# For a managed PostgreSQL, Redis and bucket. Replace every example.com, and make the Secrets that docs/deploy.md lists.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: liaison
resources: [../../base]
# components: [../../components/mutual-tls]
images:
  - { name: liaison, newName: registry.example.com/liaison, newTag: 0.1.0 }
configMapGenerator:
  - name: liaison-env
    behavior: merge
    literals:
      - LIAISON_PUBLIC_URL=https://liaison.example.com
      - LIAISON_STORAGE_URL=s3://liaison-uploads
      - AWS_REGION=eu-west-1
      - LIAISON_OTLP_URL=http://collector.example.com:4318
      - OTEL_TRACES_SAMPLER=parentbased_traceidratio
      - OTEL_TRACES_SAMPLER_ARG=0.1
  - name: liaison-config
    behavior: replace
    files: [liaison.toml]
patches:
  - path: stores.yaml
    target: { kind: Deployment, labelSelector: liaison/tier=stateful }
  - target: { kind: Ingress }
    patch: |
      - { op: add, path: /spec/rules/0/host, value: liaison.example.com }
      - { op: add, path: /spec/tls, value: [{ hosts: [liaison.example.com], secretName: liaison-ingress-tls }] }
