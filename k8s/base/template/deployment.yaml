apiVersion: apps/v1
kind: Deployment
metadata:
  name: liaison
spec:
  # The autoscaler sets the number of replicas.
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      # They would be variables that start with LIAISON_.
      enableServiceLinks: false
      # The pause before SIGTERM, up to 120 s for tool calls under way, and 20 s to hand turns over and exit.
      terminationGracePeriodSeconds: 180
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: liaison }
      containers:
        - name: liaison
          image: liaison
          args: [serve]
          envFrom:
            - configMapRef: { name: liaison-env }
          env:
            - name: LIAISON_ONLY
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: probe, containerPort: 9090 }
          volumeMounts:
            - { name: config, mountPath: /etc/liaison, readOnly: true }
          startupProbe:
            grpc: { port: 9090, service: liveness }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            grpc: { port: 9090, service: liveness }
            timeoutSeconds: 5
          readinessProbe:
            grpc: { port: 9090 }
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            # Callers find replicas in DNS, whose answers are cached for up to 30 s. The pod serves until they move on.
            preStop:
              sleep: { seconds: 40 }
          resources:
            requests: { cpu: 250m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - name: config
          configMap: { name: liaison-config }
