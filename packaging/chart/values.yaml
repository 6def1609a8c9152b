# Installs the CRD unless the cluster has one. It is never changed or removed, and `helm template` leaves it out.
crd: true

image:
  repository: localhost/cnr-agent
  tag: ""  # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Keys of the config file, such as `reporters: {headroom: true}`.
config: {}
# Drop-in files by name, each as text or as a mapping. A change shows without a restart.
reports: {}
publishNrt: false

# A name from distributions.yaml, such as openshift, k3s or aks. It mounts what that one keeps outside the kubelet's
# root, and hides its credentials. Without one, only the root is mounted.
distribution: ""
kubelet:
  rootDir: ""  # The distribution's, or else /var/lib/kubelet.
  # Secrets and volumes in it, which the agent must not see. pki/ is always hidden. Only what exists can be mounted
  # over, so the folders must, and a file that a node lacks is made there, empty.
  hiddenFolders: [pods, plugins]
  hiddenFiles: [kubeconfig, bootstrap-kubeconfig]
pluginDir: /var/lib/katalyst/plugin-socks
# Mounts the socket of Katalyst's own allocator, so that the pods which it pins are published.
katalystAllocator: false
# For the pod. Where SELinux is enforced it takes `type: spc_t`, which the distribution openshift has already.
seLinuxOptions: {}
# More volumes of the pod, and their mounts in the agent's container, such as for `config.kubelet.configFile`.
extraVolumes: []
extraVolumeMounts: []
# Set it on cgroup v1 where the runtime lacks recursive read-only mounts, as containerd 1 does.
cgroupV1: false

# For nodes on which the service address leads nowhere.
apiServer:
  host: ""
  port: 6443

metrics:
  port: 9464  # 0 closes the port, and the probes then run `cnr-agent status`.
  # These two need the Prometheus Operator's CRDs.
  podMonitor: false
  alerts: false

# A second kube-scheduler, named cnr-scheduler, that binds no pod which the kubelet would reject.
scheduler:
  enabled: false
  replicas: 2
  image:
    repository: registry.k8s.io/kube-scheduler
    tag: ""  # The cluster's own version, as of the last install or upgrade.
  # `pass` or `refuse`, for a node that has no admission state, and for one whose state is stale.
  unknownNodes: pass
  staleNodes: refuse
  # Where the cluster has MutatingAdmissionPolicy, the pods of a labelled namespace get this scheduler.
  byNamespaceLabel: true
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  extenderResources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 1Gi}
  priorityClassName: system-cluster-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []

# Adds the label app=katalyst-agent, which Katalyst's health controller looks for.
katalystHealthLabel: false
# The ClusterRole RELEASE-reader, which has what `kubectl cnr` needs, and is bound to nobody.
readerRole: true
# Lets an agent write only its own node's objects and Events.
admissionPolicy: true
# For agents that run as a systemd service with the node's credential. Without `daemonSet` they are the only ones.
nodeCredentials: false
daemonSet: true

resources:
  requests: {cpu: 5m, memory: 32Mi}
  limits: {memory: 256Mi}
priorityClassName: system-node-critical
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - operator: Exists
podLabels: {}
podAnnotations: {}
