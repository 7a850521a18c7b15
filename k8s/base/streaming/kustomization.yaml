apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../stateful]
nameSuffix: -streaming
labels:
  - pairs: { app.kubernetes.io/component: streaming }
    includeSelectors: true
