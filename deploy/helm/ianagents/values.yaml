# Built from deploy/Dockerfile, and pushed where your cluster can pull it.
image:
  repository: ianagents
  tag: "" # The chart's appVersion.
  pullSecrets: []

# An existing Secret, whose keys become variables. It needs IANAGENTS_DATABASE_URL,
# IANAGENTS_MASTER_KEY and IANAGENTS_OWNER_KEY, and may hold any other setting.
secret: ianagents

# An existing Secret of certificates, to mount at /tls.
tlsSecret: ""

# Any IANAGENTS_* variable, without the prefix.
settings:
  KAFKA_SERVERS: "" # Required.
  KAFKA_REPLICATION: 3
  PUBLIC_URL: "" # Required.
  # Where your ingress controller's pods are. Without it, all clients share one login throttle.
  TRUSTED_PROXIES: ""
  LOG_FORMAT: json
  # Time for a stopping pod to be taken out of its Service.
  DRAIN_SECONDS: 5

metricsPort: 9470
podAnnotations: {}
nodeSelector: {}
tolerations: []
# Longer than DRAIN_SECONDS and COMMAND_TIMEOUT_SECONDS together.
terminationGracePeriodSeconds: 45

ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecret: ""

services:
  ingest-api:
    replicas: 2
    resources: { requests: { cpu: 500m, memory: 1Gi }, limits: { memory: 3Gi } }
  mcp-gateway:
    replicas: 2
    resources: { requests: { cpu: 250m, memory: 1Gi }, limits: { memory: 3Gi } }
  chain-writer:
    replicas: 2
    resources: { requests: { cpu: 500m, memory: 256Mi }, limits: { memory: 1Gi } }
  embedder:
    replicas: 1
    resources: { requests: { cpu: "1", memory: 768Mi }, limits: { memory: 2Gi } }
  graph-worker:
    replicas: 1
    resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } }
  webhooks:
    replicas: 1
    resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } }

migration:
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 512Mi } }
