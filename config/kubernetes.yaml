# feedd on Kubernetes, with PostgreSQL, Redis and NATS elsewhere. Push the image of tools/package to
# your registry, and name it below. The settings are in a Secret, which you make first:
#
#   kubectl create secret generic feedd --from-env-file=feedd.env
#
# That file has FEEDD_AUTH_SERVER_KEYS, FEEDD_SERVERS_PG0, FEEDD_REDIS_ADDRESS, FEEDD_NATS_URL and
# any other setting. The processes wait for the Job, which each `kubectl apply` runs again once the
# last has been removed.
apiVersion: batch/v1
kind: Job
metadata:
  name: feedd-migrate
spec:
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: migrate
          image: feedd:0.1.0
          args: [feedctl, migrate]
          envFrom: [secretRef: {name: feedd}]
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: feedd-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: feedd, role: api}
  template:
    metadata:
      labels: {app: feedd, role: api}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: feedd, role: api}
      containers:
        - name: api
          image: feedd:0.1.0
          args: [feedd, api]
          envFrom: [secretRef: {name: feedd}]
          env:
            # feedctl calls a process where it listens, and a pod's host name is not in DNS.
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: FEEDD_API_LISTEN, value: "[$(POD_IP)]:8080"}
            - {name: FEEDD_ADMIN_LISTEN, value: "0.0.0.0:8081"}
          ports:
            - {name: api, containerPort: 8080}
            - {name: admin, containerPort: 8081}
          livenessProbe: {httpGet: {path: /healthz, port: admin}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: admin}, periodSeconds: 2}
          lifecycle:
            preStop: {sleep: {seconds: 5}} # until the Service has stopped sending requests
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: feedd-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: feedd, role: worker}
  template:
    metadata:
      labels: {app: feedd, role: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: worker
          image: feedd:0.1.0
          args: [feedd, worker]
          envFrom: [secretRef: {name: feedd}]
          env:
            - {name: FEEDD_ADMIN_LISTEN, value: "0.0.0.0:8081"}
          ports:
            - {name: admin, containerPort: 8081}
          livenessProbe: {httpGet: {path: /healthz, port: admin}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: admin}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata:
  name: feedd
spec:
  selector: {app: feedd, role: api}
  ports:
    - {name: api, port: 8080, targetPort: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: feedd-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: feedd, role: api}
