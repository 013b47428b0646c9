# Replicas on PostgreSQL. docs/deploy.md says how to make the ConfigMaps and Secrets that this names.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: riel
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: riel}
  template:
    metadata:
      labels: {app: riel}
    spec:
      # 5 s to leave the Service, 3 s for requests, 20 s for calls in flight, and 5 s for the last spans.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: riel
          image: riel:0.2.0
          envFrom:
            - secretRef: {name: riel}
          env:
            # A pod does not start without it. With the image's default, each would lose a SQLite file of its own.
            - name: RIEL_DATABASE
              valueFrom:
                secretKeyRef: {name: riel, key: RIEL_DATABASE}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: project, mountPath: /project, readOnly: true}
            - {name: flows, mountPath: /project/flows, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # Uploads, and files on their way to a bucket, pass through /tmp.
        - name: tmp
          emptyDir: {}
        - name: project
          projected:
            sources:
              - configMap: {name: riel-project}
              - secret: {name: riel-files, optional: true}
        - name: flows
          configMap: {name: riel-flows}
---
apiVersion: v1
kind: Service
metadata:
  name: riel
spec:
  selector: {app: riel}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: riel
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: riel}
