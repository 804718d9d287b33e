{{- $serverUrl := .Values.server.enabled | ternary (printf "http://%s:7420" (include "stackd.name" .)) (include "stackd.publicUrl" .) }}
{{- range $pool, $overrides := .Values.pools }}
{{- $worker := mergeOverwrite (deepCopy $.Values.worker) $overrides }}
{{- $name := printf "%s-%s" (include "stackd.name" $) $pool }}
{{- $labels := printf "%s\nstackd/pool: %q" (include "stackd.workerLabels" $) $pool }}
{{- $settings := dict "server-url" $serverUrl "pool" $pool "data-dir" "/var/lib/stackd" "work-dir" "/var/lib/stackd/jobs" }}
{{- /* YAML reads a bare `off` as false. */}}
{{- $sandboxed := not (has (get $worker.settings "sandbox" | toString) (list "off" "false")) }}
{{- $_ := set $worker.settings "sandbox" ($sandboxed | ternary "on" "off") }}
{{- if and $sandboxed (ne (get $worker.settings "sandbox-network") "host") }}
{{- $advice := "Each job's network needs /dev/net/tun. Set worker.tunResource to the resource of a device plugin that gives it, or let jobs share their pod's network with worker.settings.sandbox-network=host." }}
{{- $_ := mergeOverwrite $worker.resources (dict "limits" (dict (required $advice $worker.tunResource) 1)) }}
{{- end }}
---
# A StatefulSet, since after a crash a worker's disk may hold the newest copy of a state.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if not $worker.autoscaling.enabled }}
  replicas: {{ $worker.replicas }}
  {{- end }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: {{ toJson $worker.podAnnotations }}
    spec:
      {{- include "stackd.pod" (dict "root" $ "process" $worker) | nindent 6 }}
      # For jobs to finish, for interrupted engines, and a minute to store their states.
      terminationGracePeriodSeconds: {{ add (get $worker.settings "drain-seconds") (get $worker.settings "interrupt-grace-seconds") 60 }}
      {{- if $sandboxed }}
      hostUsers: false
      {{- end }}
      containers:
        - name: worker
          args: [worker]
          {{- $mounts := list (dict "name" "data" "mountPath" "/var/lib/stackd") }}
          {{- include "stackd.container" (dict "root" $ "process" $worker "settings" $settings "mounts" $mounts) | nindent 10 }}
            {{- if $sandboxed }}
            # The sandbox needs no capability, but these filters forbid it namespaces, mounts and a /proc of its own.
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
            procMount: Unmasked
            {{- end }}
          # Its engine and its sandbox. It has no liveness probe, which could kill an apply for being slow.
          readinessProbe:
            exec:
              command: [env, STACKD_SERVER_URL=, stackd, doctor]
            timeoutSeconds: 60
            periodSeconds: 60
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $worker.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote $worker.storage.size }} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- if $worker.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: {{ $name }} }
  minReplicas: {{ $worker.autoscaling.minReplicas }}
  maxReplicas: {{ $worker.autoscaling.maxReplicas }}
  # Running jobs count too, or a pool would shrink as soon as it had emptied its queue.
  metrics:
    {{- range list "stackd_jobs_queued" "stackd_jobs_running" }}
    - type: External
      external:
        metric:
          name: {{ . }}
          selector:
            matchLabels: { pool: {{ quote $settings.pool }} }
        target: { type: AverageValue, averageValue: {{ quote $worker.autoscaling.jobsPerWorker }} }
    {{- end }}
  # Kubernetes does not know which worker is idle, and one that it stops interrupts the applies that outlast its drain.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 3600
{{- end }}
{{- end }}
