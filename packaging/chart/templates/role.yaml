apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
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
  {{- include "publishingRules" . | nindent 2 }}
