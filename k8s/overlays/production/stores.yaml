# PostgreSQL and Redis over TLS, with their certificates checked. Kubernetes fills in each $(NAME).
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-stateful-service
spec:
  template:
    spec:
      initContainers:
        - name: migrate
          env:
            - &database-password
              name: DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: { name: liaison-stores, key: database-password }
            - &database-url
              name: LIAISON_DATABASE_URL
              value: postgres://liaison:$(DATABASE_PASSWORD)@postgres.example.com:5432/liaison?sslmode=verify-full&sslrootcert=/etc/liaison-stores/ca.crt
          volumeMounts:
            - &authorities { name: store-authorities, mountPath: /etc/liaison-stores, readOnly: true }
      containers:
        - name: liaison
          env:
            - *database-password
            - *database-url
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: liaison-stores, key: redis-password }
            - name: LIAISON_REDIS_URL
              value: rediss://:$(REDIS_PASSWORD)@redis.example.com:6379
            # Redis is checked against the system's authorities, to which this adds.
            - name: SSL_CERT_DIR
              value: /etc/liaison-stores
          volumeMounts:
            - *authorities
      volumes:
        - name: store-authorities
          secret:
            secretName: liaison-stores
            items: [{ key: ca.crt, path: ca.crt }]
