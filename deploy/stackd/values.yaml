# docs/kubernetes.md explains these. No value is a secret: each secret is a key of a Secret that you make.

image:
  # Built from the Dockerfile, and pushed to a registry of yours.
  repository: ''
  # By default, the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# The issuer of identity tokens, at which clouds and people reach the servers.
publicUrl: ''

server:
  # Without servers, the pools work for those at publicUrl.
  enabled: true
  replicas: 2
  # By the name of the setting. `admin-token`, `sign-in-file` and `source-credentials-file` may be added.
  secrets:
    database-url: { name: stackd, key: database-url }
    queue-url: { name: stackd, key: queue-url }
    encryption-key: { name: stackd, key: encryption-key }
    worker-token: { name: stackd, key: worker-token }
  # Flags of `stackd server`, without their dashes, as in `lease-seconds: 60`.
  settings: {}
  resources:
    requests: { cpu: 500m, memory: 1Gi }
    limits: { memory: 1Gi }
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: false
  className: ''
  annotations: {}
  # Holds the certificate for the host of publicUrl.
  tlsSecret: ''

# By name. Each takes the values of `worker`, and may override any. `default: null` removes that pool.
pools:
  default: {}

worker:
  replicas: 2
  # Needs an adapter that serves stackd_jobs_queued and stackd_jobs_running as external metrics.
  autoscaling:
    enabled: false
    minReplicas: 1
    maxReplicas: 10
    jobsPerWorker: 8
  secrets:
    worker-token: { name: stackd, key: worker-token }
  # Flags of `stackd worker`. A pod's time to stop follows from these two.
  settings:
    drain-seconds: 300
    interrupt-grace-seconds: 300
  # The resource by which a device plugin gives a pod /dev/net/tun, for each job's own network.
  tunResource: ''
  # A worker takes only the jobs that fit within its memory limit.
  resources:
    requests: { cpu: '2', memory: 4Gi }
    limits: { memory: 4Gi }
  # For providers, running jobs, and any state that waits for a server.
  storage:
    size: 30Gi
    className: ''
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

networkPolicy:
  enabled: true
  # Who may reach the servers, besides the workers, as a NetworkPolicy's peers. By default, all.
  serverClients: []
  # Ranges that workers may not reach, besides the metadata services. List those of PostgreSQL and Valkey.
  closedToWorkers: []
  # Further egress rules for workers, such as for a Vault in the cluster.
  workerEgress: []
