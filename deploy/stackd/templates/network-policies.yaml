{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- if .Values.server.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "stackd.name" . }}-servers
  labels: {{- include "stackd.serverLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "stackd.serverLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from: {{ toJson $policy.serverClients }}
    - ports: [{ port: http }]
      from:
        - podSelector:
            matchLabels: {{- include "stackd.workerLabels" . | nindent 14 }}
{{- end }}
{{- /* Where the clouds' metadata and credential services are. */}}
{{- $closed := concat $policy.closedToWorkers (list
  "169.254.0.0/16" "168.63.129.16/32" "100.100.100.200/32" "192.0.0.192/32" "100.96.0.96/32"
  "fe80::/10" "fd00:ec2::/32" "fd20:ce::254/128" "fd00:c1::a9fe:a9fe/128" "fd00:42::42/128" "fd00:a9fe:a9fe::1/128"
  "64:ff9b::a9fe:0/112"
) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "stackd.name" . }}-workers
  labels: {{- include "stackd.workerLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "stackd.workerLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: http }]
      to:
        - podSelector:
            matchLabels: {{- include "stackd.serverLabels" . | nindent 14 }}
    - to:
        {{- range $all := list "0.0.0.0/0" "::/0" }}
        - ipBlock:
            cidr: {{ quote $all }}
            except:
              {{- range $closed }}
              {{- if eq (contains ":" .) (contains ":" $all) }}
              - {{ quote . }}
              {{- end }}
              {{- end }}
        {{- end }}
    {{- range $policy.workerEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
