{{- if .Values.server.enabled }}
{{- $server := .Values.server }}
{{- $settings := dict "host" "0.0.0.0" "port" 7420 "public-url" (include "stackd.publicUrl" .) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "stackd.name" . }}
  labels: {{- include "stackd.serverLabels" . | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  selector:
    matchLabels: {{- include "stackd.serverLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "stackd.serverLabels" . | nindent 8 }}
      annotations: {{ toJson $server.podAnnotations }}
    spec:
      {{- include "stackd.pod" (dict "root" . "process" $server) | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "stackd.serverLabels" . | nindent 14 }}
      containers:
        - name: server
          args: [server]
          {{- include "stackd.container" (dict "root" . "process" $server "settings" $settings "mounts" list) | nindent 10 }}
          ports:
            - { name: http, containerPort: {{ $settings.port }} }
          # Migrations run before it listens.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          # Not /readyz: an outage of the queue would take out every server, and running jobs would lose their leases.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
          # Requests still arrive until every node has dropped this endpoint.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stackd.name" . }}
  labels: {{- include "stackd.serverLabels" . | nindent 4 }}
spec:
  selector: {{- include "stackd.serverLabels" . | nindent 4 }}
  ports:
    - { name: http, port: 7420, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "stackd.name" . }}
  labels: {{- include "stackd.serverLabels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "stackd.serverLabels" . | nindent 6 }}
{{- end }}
