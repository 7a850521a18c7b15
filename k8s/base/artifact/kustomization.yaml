apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../stateful]
nameSuffix: -artifact
labels:
  - pairs: { app.kubernetes.io/component: artifact }
    includeSelectors: true
