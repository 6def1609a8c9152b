{{- if .Values.nodeCredentials -}}
{{- if not .Values.admissionPolicy }}{{ fail "nodeCredentials needs admissionPolicy, or any node could write any other's objects" }}{{ end -}}
# A node may already read itself and its own pods, and must not be let read any others.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-nodes
rules:
  {{- include "publishingRules" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-nodes}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes"}
{{- end }}
