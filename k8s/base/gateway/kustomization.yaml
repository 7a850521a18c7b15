apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../template]
nameSuffix: -gateway
labels:
  - pairs: { app.kubernetes.io/component: gateway }
    includeSelectors: true
patches:
  - target: { kind: Deployment }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/ports/-
        value: { name: http, containerPort: 8080 }
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: { name: LIAISON_GATEWAY_SECRET, valueFrom: { secretKeyRef: { name: liaison-secrets, key: gateway } } }
  # No service calls the gateway. The Ingress does, over HTTP.
  - target: { kind: Service }
    patch: |
      - { op: remove, path: /spec/clusterIP }
      - { op: replace, path: /spec/ports/0, value: { name: http, port: 8080, targetPort: http } }
