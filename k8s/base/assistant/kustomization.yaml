apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../template]
nameSuffix: -assistant
labels:
  - pairs: { app.kubernetes.io/component: assistant }
    includeSelectors: true
patches:
  # The keys of models and MCP servers, and the worker's own secret.
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: liaison-assistant, optional: true } }
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: { name: LIAISON_WORKER_SECRET, valueFrom: { secretKeyRef: { name: liaison-secrets, key: worker } } }
