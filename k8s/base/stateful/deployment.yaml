apiVersion: apps/v1
kind: Deployment
metadata:
  name: liaison
spec:
  template:
    spec:
      initContainers:
        # No probe cuts a long migration short, and one that fails halts the rollout while the old pods serve.
        - name: migrate
          image: liaison
          args: [migrate]
          envFrom: &settings
            - configMapRef: { name: liaison-env }
            - configMapRef: { name: liaison-store-env }
          volumeMounts:
            - { name: config, mountPath: /etc/liaison, readOnly: true }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      containers:
        - name: liaison
          envFrom: *settings
          env:
            # The gateway calls each of these services.
            - name: LIAISON_GATEWAY_SECRET
              valueFrom:
                secretKeyRef: { name: liaison-secrets, key: gateway }
