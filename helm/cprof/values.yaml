image:
  # The name that `make image` gives. It works once that archive is imported on each node;
  # otherwise push it to your registry and name it here.
  repository: localhost/cprof
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A set from capabilities.yaml. "sysAdmin" works on any node. "perfmon" is smaller, but needs
# kernel.perf_event_paranoid of 2 or less (Debian and Ubuntu set more), and may record no markers.
capabilities: sysAdmin

frequency: 97
window: 60s
features: default
tags: {}
maxCpu: 1% # of the whole node
maxMemory: 160MiB # keep it well below resources.limits.memory

# Watch this node's pods, for names, workloads, images, labels and the annotation cprof/profile.
kubernetesApi: true
# Name pods from the node's /var/log/pods and /var/log/containers, which needs no API access.
# The mount is read-only, but it exposes the text of every pod's logs.
mountPodLogs: false
podLabelsAsTags: [] # such as app.kubernetes.io/version

select:
  namespaces: [] # with this or labels, the node's own processes are left out too
  excludeNamespaces: []
  labels: "" # as for kubectl -l

data:
  hostPath: "" # /var/lib/cprof-NAMESPACE-NAME
  retainSize: 1GiB
  retainTime: 7d

uploads: []
# - url: pyroscope+https://profiles.example.com # or http(s)://, s3://, parca+ or otlp+http(s)://
#   tenant: ""
#   user: "" # with secret.password
#   format: "" # for http(s):// and s3://
#   s3Endpoint: ""
#   secret: # an existing Secret, and its keys that hold each of these
#     name: profiles
#     token: token
#     password: ""
#     headers: ""
#     ca: ""
#     cert: ""
#     key: ""

aws:
  region: ""
  # Holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. For a role, annotate the service account.
  existingSecret: ""

serviceAccount:
  annotations: {}

metrics:
  port: 9464
podMonitor:
  enabled: false
  interval: 60s
  labels: {}

# No CPU limit: throttling would cost samples, and maxCpu already bounds it.
resources:
  requests:
    cpu: 20m
    memory: 64Mi
  limits:
    memory: 320Mi

priorityClassName: "" # system-node-critical lets it displace pods from a full node
tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
podAnnotations: {}
podLabels: {}
maxUnavailable: 10%
# Naming the last window, and up to ten seconds of uploads.
terminationGracePeriodSeconds: 45

extraArgs: []
extraEnv: []
