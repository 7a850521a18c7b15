# Who may connect to each pod. Connections out of a pod are not limited.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: metrics
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: liaison }
  ingress:
    - ports: [{ port: 9090 }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: gateway }
  ingress:
    - ports: [{ port: 8080 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: identity
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [identity] }]
  ingress:
    - ports: [{ port: 50051 }]
      from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [gateway, conversation, ask] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: streaming
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [streaming] }]
  ingress:
    - ports: [{ port: 50051 }]
      from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [gateway] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: artifact-for-streaming
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [artifact] }]
  ingress:
    - ports: [{ port: 50051 }]
      from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [streaming] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: artifact-and-ask
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [artifact, ask] }]
  ingress:
    - ports: [{ port: 50051 }]
      from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [gateway, conversation] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: files
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [files] }]
  ingress:
    - ports: [{ port: 50051 }]
      from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/component, operator: In, values: [gateway, conversation, ask] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: conversation
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/component, operator: In, values: [conversation] }]
  ingress:
    - ports: [{ port: 50051 }]
      from:
        - podSelector:
            matchExpressions:
              # "agent" is for the pods of your own agent.
              - { key: app.kubernetes.io/component, operator: In, values: [gateway, streaming, assistant, agent] }
