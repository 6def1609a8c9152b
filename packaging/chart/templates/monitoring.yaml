{{- if .Values.metrics.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if .Values.metrics.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
{{- if and (include "hasScheduler" .) .Values.metrics.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}-scheduler
  namespace: {{ .Release.Namespace }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "schedulerLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if and (include "hasScheduler" .) .Values.metrics.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}-scheduler
  namespace: {{ .Release.Namespace }}
spec:
  {{- .Files.Get "scheduler-alerts.yaml" | nindent 2 }}
{{- end }}
