# Settings of cnr-agent, read from /etc/cnr-agent/config.yaml or the file that --config names.
# Every key is optional, and is shown with its default. An unknown key is an error.
version: 1

# nodeName: ""       # The host's name.
# kubeconfig: ""     # KUBECONFIG, else the pod's service account, else no cluster.
# socket: /run/cnr-agent/agent.sock
# publish: true
# publishNrt: false  # Also keep a NodeResourceTopology.
# logLevel: info     # debug, info, warning or error.
# logFormat: text    # Or json.
# metricsAddress: "" # Such as ":9464", for metrics and health over TCP.

# reporters:
#   kubelet: true
#   hardware: true
#   properties: true
#   dra: true
#   headroom: false
#   nodeMetrics: false
#   pressure: true
#   dropIns: true
#   plugins: true

# reportsDir: /etc/cnr-agent/reports.d
# pluginDir: /var/lib/katalyst/plugin-socks
# pluginGraceSeconds: 300

# usage: {intervalSeconds: 10, root: /, cgroupRoot: /sys/fs/cgroup}
# headroom: {targetPercent: 85, riseSeconds: 300}
# nodeMetrics: {intervalSeconds: 60}
# pressure:          # Percentages. With taint, reclaimed work is kept away while the condition holds.
#   cpu: {raise: 60, clear: 40, taint: false}
#   memory: {raise: 10, clear: 2, taint: false}
#   numaMemory: {raise: 95, clear: 90, taint: false}

# katalyst:
#   safePolicy: false  # Publish no topology policy that Katalyst's scheduler mishandles.
#   socket: /var/lib/katalyst/pod-resources/kubelet.sock
# nrt:
#   informerMode: Shared  # Or Dedicated: the cache.informerMode of NodeResourceTopologyMatch.

# kubelet:
#   distribution: ""  # Such as k0s or aks. By default it is found by its files.
#   rootDir: /var/lib/kubelet
#   devicePluginDir: /var/lib/kubelet/device-plugins
#   certificate: /var/lib/kubelet/pki/kubelet.crt
#   configFile: ""   # For when /configz cannot be read. By default the usual places are searched.
#   configDir: ""
#   overrides: {}    # KubeletConfiguration keys that win over every other source.
