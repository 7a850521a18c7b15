apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stores
spec:
  podSelector:
    matchExpressions: [{ key: app.kubernetes.io/name, operator: In, values: [postgres, redis] }]
  ingress:
    - ports: [{ port: 5432 }, { port: 6379 }]
      from:
        - podSelector:
            matchLabels: { liaison/tier: stateful }
