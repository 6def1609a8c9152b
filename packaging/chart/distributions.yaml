# Where each distribution keeps its kubelet's files. The agent is built with this table, and the chart mounts by it.
# Where no distribution is named, the agent takes the first row whose files exist.
#
#   root          The kubelet's --root-dir, unless it is /var/lib/kubelet.
#   configFile    Its --config. A relative path is in the root.
#   configDir     Its --config-dir.
#   flagsFile     A file with its flags.
#   certificate   What verifies it, unless that is the cluster's authority or pki/kubelet.crt in the root.
#   marker        Must exist too, since other distributions use one of these paths for something else.
#
# For the chart alone. A file is mounted by itself where its folder has credentials.
#
#   mountFiles, mountFolders   What the agent needs outside the root. A missing folder is made.
#   hiddenFiles                Credentials in the root, which are hidden whatever the values say.
#   seLinuxOptions             Without which SELinux keeps the agent from the kubelet.
distributions:
  - name: kubeadm
    configFile: config.yaml
    configDir: /etc/kubernetes/kubelet.conf.d
    mountFolders: [/etc/kubernetes/kubelet.conf.d]

  - name: k3s
    configDir: /var/lib/rancher/k3s/agent/etc/kubelet.conf.d
    mountFolders: [/var/lib/rancher/k3s/agent/etc/kubelet.conf.d]

  - name: rke2
    configDir: /var/lib/rancher/rke2/agent/etc/kubelet.conf.d
    mountFolders: [/var/lib/rancher/rke2/agent/etc/kubelet.conf.d]

  - name: eks
    configFile: /etc/kubernetes/kubelet/config.json
    configDir: /etc/kubernetes/kubelet/config.json.d
    mountFolders: [/etc/kubernetes/kubelet]
    hiddenFiles: [bootstrap-kubeconfig]

  - name: eks-al2
    configFile: /etc/kubernetes/kubelet/kubelet-config.json
    mountFolders: [/etc/kubernetes/kubelet]

  - name: openshift
    configFile: /etc/kubernetes/kubelet.conf
    configDir: /etc/openshift/kubelet.conf.d
    certificate: /etc/kubernetes/kubelet-ca.crt
    marker: /etc/kubernetes/kubelet-ca.crt
    mountFiles: [/etc/kubernetes/kubelet.conf, /etc/kubernetes/kubelet-ca.crt]
    mountFolders: [/etc/openshift/kubelet.conf.d]
    hiddenFiles: [config.json]
    seLinuxOptions: {type: spc_t}

  - name: talos
    configFile: /etc/kubernetes/kubelet.yaml
    mountFiles: [/etc/kubernetes/kubelet.yaml]

  - name: k0s
    root: /var/lib/k0s/kubelet
    configFile: /run/k0s/kubelet/config.yaml
    mountFolders: [/run/k0s/kubelet]

  - name: microk8s
    root: /var/snap/microk8s/common/var/lib/kubelet
    flagsFile: /var/snap/microk8s/current/args/kubelet
    mountFiles: [/var/snap/microk8s/current/args/kubelet]

  - name: gke
    configFile: /home/kubernetes/kubelet-config.yaml
    mountFiles: [/home/kubernetes/kubelet-config.yaml]
    hiddenFiles: [bootstrap-kubeconfig]

  - name: aks
    configFile: /etc/default/kubeletconfig.json
    flagsFile: /etc/default/kubelet
    certificate: /etc/kubernetes/certs/kubeletserver.crt
    marker: /opt/azure/containers
    mountFolders: [/etc/default]
    hiddenFiles: [bootstrap-kubeconfig]

  - name: bottlerocket
    configFile: /etc/kubernetes/kubelet/config
    certificate: /etc/kubernetes/pki/kubelet-server.crt
    mountFiles: [/etc/kubernetes/kubelet/config]
