apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../stateful]
nameSuffix: -files
labels:
  - pairs: { app.kubernetes.io/component: files }
    includeSelectors: true
patches:
  # The bucket's keys.
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: { secretRef: { name: liaison-files, optional: true } }
