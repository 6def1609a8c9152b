{{- if .Values.readerRole -}}
# All that `kubectl cnr` needs. It is bound to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-reader
rules:
  # Every command reads these three.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [node.katalyst.kubewharf.io]
    resources: [customnoderesources]
    verbs: [list]
  # Their labels, for pod affinity with a namespaceSelector. Without it, such terms are not evaluated.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
  # Eviction advice. Without it, the advice says that the budgets are unknown.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # `why`: what the agents have said of rejected pods, and which pods a workload has.
  - apiGroups: [""]
    resources: [events, replicationcontrollers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
  # `doctor --scheduler`: who leads cnr-scheduler.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cnr-scheduler]
    verbs: [list]
{{- end }}
