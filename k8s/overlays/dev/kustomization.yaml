# One replica of each service, with stores of its own and known passwords. Reach it through port forwards.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: liaison
resources: [../../base, postgres.yaml, redis.yaml, s3-volume.yaml, network-policy.yaml]
images:
  - { name: liaison, newTag: dev }
configMapGenerator:
  - name: liaison-env
    behavior: merge
    literals:
      - LIAISON_PUBLIC_URL=http://localhost:8080
      - LIAISON_STORAGE_URL=s3://liaison
      - LIAISON_LOG_FORMAT=text
  - name: liaison-store-env
    behavior: merge
    literals:
      - LIAISON_DATABASE_URL=postgres://liaison:liaison@postgres:5432/liaison
      - LIAISON_REDIS_URL=redis://redis:6379
  - name: liaison-config
    behavior: replace
    files: [liaison.toml]
secretGenerator:
  - name: liaison-secrets
    literals:
      - gateway=the-gateway-secret-of-the-dev-overlay
      - worker=the-worker-secret-of-the-dev-overlay
  - name: liaison-files
    literals:
      - AWS_ENDPOINT=http://localhost:8333
      - AWS_ALLOW_HTTP=true
      - AWS_ACCESS_KEY_ID=liaison
      - AWS_SECRET_ACCESS_KEY=liaison-secret
patches:
  - path: s3-sidecar.yaml
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/name=liaison }
    patch: |
      - { op: remove, path: /spec/template/spec/containers/0/lifecycle }
      - { op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 50m }
  - target: { kind: HorizontalPodAutoscaler|PodDisruptionBudget|Ingress }
    patch: |
      $patch: delete
      kind: any
      metadata: { name: any }
