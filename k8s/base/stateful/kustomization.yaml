# What the services that own tables have besides the template. The gateway and the assistant have none of it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../template]
labels:
  - pairs: { liaison/tier: stateful }
    includeTemplates: true
patches:
  - path: deployment.yaml
