# Three replicas on your PostgreSQL. docs/replicas.md says how to make the secret and the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: a2a-evidence
spec:
  replicas: 3
  selector:
    matchLabels: { app: a2a-evidence }
  template:
    metadata:
      labels: { app: a2a-evidence }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: a2a-evidence }
      containers:
        - name: a2a-evidence
          image: registry.example.com/a2a-evidence:latest
          # Add --trusted-proxy with your ingress's range, or all visitors count as one.
          args: [serve, --listen, "0.0.0.0:8090"]
          env:
            - name: A2A_EVIDENCE_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: a2a-evidence, key: database-url }
            - name: A2A_EVIDENCE_TOKEN
              valueFrom:
                secretKeyRef: { name: a2a-evidence, key: token }
          ports:
            - { name: http, containerPort: 8090 }
          # A start may wait for another replica's migration.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: a2a-evidence
spec:
  selector: { app: a2a-evidence }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: a2a-evidence
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: a2a-evidence }
