apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../stateful]
nameSuffix: -ask
labels:
  - pairs: { app.kubernetes.io/component: ask }
    includeSelectors: true
