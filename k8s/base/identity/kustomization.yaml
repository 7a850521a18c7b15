apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../stateful]
nameSuffix: -identity
labels:
  - pairs: { app.kubernetes.io/component: identity }
    includeSelectors: true
patches:
  # The OIDC client's secret.
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: liaison-identity, optional: true } }
