{{/* Short enough for a pool's name and a StatefulSet's revision hash to follow it. */}}
{{- define "stackd.name" -}}
{{ contains "stackd" .Release.Name | ternary .Release.Name (printf "%s-stackd" .Release.Name) | trunc 31 | trimSuffix "-" }}
{{- end }}

{{- define "stackd.labels" -}}
app.kubernetes.io/name: stackd
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "stackd.serverLabels" -}}
{{ include "stackd.labels" . }}
app.kubernetes.io/component: server
{{- end }}

{{- define "stackd.workerLabels" -}}
{{ include "stackd.labels" . }}
app.kubernetes.io/component: worker
{{- end }}

{{- define "stackd.publicUrl" -}}
{{ required "Set publicUrl to the address at which clouds and people reach the servers." .Values.publicUrl }}
{{- end }}

{{- define "stackd.variable" -}}
STACKD_{{ . | upper | replace "-" "_" }}
{{- end }}

{{/* What servers' and workers' pods share. Takes `root`, and the values of one of them as `process`. */}}
{{- define "stackd.pod" -}}
automountServiceAccountToken: false
# A Service named stackd would otherwise set STACKD_PORT.
enableServiceLinks: false
imagePullSecrets: {{ toJson .root.Values.image.pullSecrets }}
nodeSelector: {{ toJson .process.nodeSelector }}
tolerations: {{ toJson .process.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
volumes:
  - name: tmp
    emptyDir: {}
  - name: secrets
    projected:
      defaultMode: 0440
      sources:
        {{- range $setting, $secret := .process.secrets }}
        - secret:
            name: {{ required (printf "Give the name of the Secret that holds %s." $setting) $secret.name | quote }}
            items: [{ key: {{ $secret.key | default $setting | quote }}, path: {{ quote $setting }} }]
        {{- end }}
  {{- range .process.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* What their containers share. Also takes the chart's own `settings` and `mounts`. */}}
{{- define "stackd.container" -}}
{{- $image := .root.Values.image }}
{{- $repository := required "Set image.repository to where you pushed the image." $image.repository -}}
image: {{ printf "%s:%s" $repository ($image.tag | default .root.Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{ toJson .process.resources }}
env:
  {{- range $setting, $value := mergeOverwrite .settings .process.settings }}
  {{- if has $setting (list "database-url" "queue-url" "encryption-key" "worker-token" "admin-token") }}
  {{- fail (printf "%s is a secret. Name its Secret under `secrets`, not its value under `settings`." $setting) }}
  {{- end }}
  {{- if kindIs "slice" $value }}{{ $value = join "," $value }}{{ end }}
  - name: {{ include "stackd.variable" $setting }}
    value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
  {{- end }}
  {{- range $setting, $_ := .process.secrets }}
  - name: {{ include "stackd.variable" (trimSuffix "-file" $setting) }}_FILE
    value: /run/stackd/{{ $setting }}
  {{- end }}
  {{- range .process.env }}
  - {{ toJson . }}
  {{- end }}
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  - { name: secrets, mountPath: /run/stackd, readOnly: true }
  {{- range concat .mounts .process.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}
