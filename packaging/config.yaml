# Settings of cnr-agent, read from /etc/cnr-agent/config.yaml or the file that --config names.
# Every key is optional, and is shown with its default. An unknown key is an error.
version: 1

# nodeName: ""       # The host's name.
# kubeconfig: ""     # KUBECONFIG, else the pod's service account, else no cluster.
# socket: /run/cnr-agent/agent.sock
# publish: true
# logLevel: info     # debug, info, warning or error.

# reporters:
#   kubelet: true
#   hardware: true
#   properties: true

# kubelet:
#   rootDir: /var/lib/kubelet
#   devicePluginDir: /var/lib/kubelet/device-plugins
#   certificate: /var/lib/kubelet/pki/kubelet.crt
#   configFile: ""   # For when /configz cannot be read. By default the usual places are searched.
#   configDir: ""
#   overrides: {}    # KubeletConfiguration keys that win over every other source.
