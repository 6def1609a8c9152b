{{- if .Values.daemonSet -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  config.yaml: |
    {{- include "config" . | nindent 4 }}
  # It stands over each hidden file.
  empty: ""
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-reports
  namespace: {{ .Release.Namespace }}
{{- with .Values.reports }}
data:
  {{- range $name, $content := . }}
  {{ $name | quote }}: {{ kindIs "string" $content | ternary $content (toYaml $content) | quote }}
  {{- end }}
{{- end }}
{{- end }}
