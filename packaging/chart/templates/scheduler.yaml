{{- if include "hasScheduler" . -}}
{{- $values := .Values.scheduler -}}
{{- range $key := list "unknownNodes" "staleNodes" -}}
{{- if not (has (get $values $key) (list "pass" "refuse")) }}{{ fail (printf "scheduler.%s must be pass or refuse" $key) }}{{ end -}}
{{- end -}}
{{- $config := .Files.Get "scheduler-config.yaml" | fromYaml -}}
{{- $_ := set $config.leaderElection "resourceNamespace" .Release.Namespace -}}
{{- /* A provider's version, such as v1.34.3-eks-113cf36, is no tag of the upstream image. */ -}}
{{- $tag := $values.image.tag | default (regexFind "^v[0-9]+[.][0-9]+[.][0-9]+" .Capabilities.KubeVersion.Version) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-scheduler
  namespace: {{ .Release.Namespace }}
data:
  config.yaml: |
    {{- toYaml $config | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-scheduler
  namespace: {{ .Release.Namespace }}
  labels: {{- include "schedulerLabels" . | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{- include "schedulerLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "schedulerLabels" . | nindent 8 }}
      annotations:
        checksum/config: {{ toYaml $config | sha256sum }}
    spec:
      serviceAccountName: {{ .Release.Name }}-scheduler
      enableServiceLinks: false
      {{- range $key, $value := pick $values "priorityClassName" "nodeSelector" "tolerations" }}
      {{- if $value }}{{ toYaml (dict $key $value) | nindent 6 }}{{ end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "schedulerLabels" . | nindent 14 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # As a sidecar, it has read the cluster before the scheduler can become the leader, and it stops last.
        - name: extender
          restartPolicy: Always
          {{- include "ourImage" . | nindent 10 }}
          resources: {{- toYaml $values.extenderResources | nindent 12 }}
          args:
            - extender
            - --metrics-address=:9465
            - --unknown-nodes={{ $values.unknownNodes }}
            - --stale-nodes={{ $values.staleNodes }}
          {{- if .Values.apiServer.host }}
          env: {{- include "apiServerAddress" . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 9465}
          startupProbe: {httpGet: {path: /readyz, port: 9465}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 300}
          readinessProbe: {httpGet: {path: /readyz, port: 9465}, periodSeconds: 15, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: 9465}, periodSeconds: 15, timeoutSeconds: 5}
      containers:
        - name: scheduler
          image: {{ $values.image.repository }}:{{ $tag }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          {{- include "unprivileged" . | nindent 10 }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          command: [kube-scheduler]
          # Without the lookup it needs no right in kube-system. Its port still takes tokens, and probes need none.
          args: [--config=/etc/cnr-scheduler/config.yaml, --authentication-skip-lookup]
          {{- if .Values.apiServer.host }}
          env: {{- include "apiServerAddress" . | nindent 12 }}
          {{- end }}
          startupProbe: {httpGet: {path: /healthz, port: 10259, scheme: HTTPS}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: 10259, scheme: HTTPS}, periodSeconds: 15, timeoutSeconds: 15}
          volumeMounts:
            - {name: config, mountPath: /etc/cnr-scheduler, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ .Release.Name }}-scheduler}}
{{- end }}
