# Rendered from the chart by `./dev manifest`. Bind it to the user that an agent runs as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cnr-agent
rules:
  # This node and its pods: one list and one watch of each, filtered by the node's name.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  # This node's DRA devices: one list and one watch, filtered likewise. Without it, they are not published.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list, watch]
  # Read only when eviction advice is asked for. Without it, the advice says that the budgets are unknown.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # An Event on a rejected pod says what was short. Without it, only the agent's log does.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # The kubelet's running configuration, asked of the kubelet itself.
  - apiGroups: [""]
    resources: [nodes/configz]
    verbs: [get]
  # The object: followed by one list and one watch, made if it is missing, and kept true by patches.
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources]
    verbs: [list, watch, create, patch]
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources/status]
    verbs: [patch]
  # The same, for --publish-nrt.
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [list, watch, create, patch]
