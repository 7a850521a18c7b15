apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../stateful]
nameSuffix: -conversation
labels:
  - pairs: { app.kubernetes.io/component: conversation }
    includeSelectors: true
patches:
  # The moderation endpoint's key, and the secret with which the assistant calls this service.
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: liaison-conversation, optional: true } }
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: { name: LIAISON_WORKER_SECRET, valueFrom: { secretKeyRef: { name: liaison-secrets, key: worker } } }
