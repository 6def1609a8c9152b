# What the agent needs. Bind it to the user or service account that the agent runs as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cnr-agent
rules:
  # This node and its pods: one list and one watch of each, filtered by the node's name.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  # The kubelet's running configuration, asked of the kubelet itself.
  - apiGroups: [""]
    resources: [nodes/configz]
    verbs: [get]
  # Read only when eviction advice is asked for. Without it, the advice says that the budgets are unknown.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # The object. `get` is for reading it again after losing a race with another writer.
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources]
    verbs: [list, watch, get, create, patch]
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources/status]
    verbs: [patch]
  # Only with --publish-nrt.
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [list, watch, get, create, patch]
