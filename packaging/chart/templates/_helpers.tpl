{{- define "labels" -}}
app.kubernetes.io/name: cnr-agent
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "schedulerLabels" -}}
app.kubernetes.io/name: cnr-scheduler
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "unprivileged" -}}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  privileged: false
  readOnlyRootFilesystem: true
{{- end }}

{{- define "ourImage" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{ include "unprivileged" . }}
{{- end }}

{{- define "image" -}}
{{ include "ourImage" . }}
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- end }}

{{- define "apiServerAddress" -}}
- {name: KUBERNETES_SERVICE_HOST, value: {{ .Values.apiServer.host | quote }}}
- {name: KUBERNETES_SERVICE_PORT, value: {{ .Values.apiServer.port | quote }}}
{{- end }}

{{- /* The values of an earlier release, which `helm upgrade --reuse-values` keeps, have no `scheduler`. */ -}}
{{- define "hasScheduler" -}}
{{- if (.Values.scheduler | default dict).enabled -}}
{{- if not .Values.scheduler.image -}}
{{- fail "the reused values lack the scheduler's defaults; upgrade with --reset-then-reuse-values instead" -}}
{{- end -}}
true
{{- end -}}
{{- end }}

{{- define "distribution" -}}
{{- $rows := dict "" dict -}}
{{- range (.Files.Get "distributions.yaml" | fromYaml).distributions }}{{ $_ := set $rows .name . }}{{ end -}}
{{- $name := .Values.distribution | default "" -}}
{{- if not (hasKey $rows $name) -}}
{{- fail (printf "distribution must be one of %s" (without (keys $rows) "" | sortAlpha | join ", ")) -}}
{{- end -}}
{{ toYaml (get $rows $name) }}
{{- end }}

{{- define "kubeletRoot" -}}
{{- /* Older values files spell the usual root out, which must not overrule a distribution's. */ -}}
{{- $given := .Values.kubelet.rootDir | default "/var/lib/kubelet" -}}
{{ eq $given "/var/lib/kubelet" | ternary ((include "distribution" . | fromYaml).root | default $given) $given }}
{{- end }}

{{- define "config" -}}
{{- $fixed := dict "kubelet" (dict "rootDir" (include "kubeletRoot" .)) "pluginDir" .Values.pluginDir -}}
{{- with .Values.distribution }}{{ $_ := set $fixed.kubelet "distribution" . }}{{ end -}}
{{- if .Values.publishNrt }}{{ $_ := set $fixed "publishNrt" true }}{{ end -}}
{{- if .Values.metrics.port }}{{ $_ := set $fixed "metricsAddress" (printf ":%d" (int .Values.metrics.port)) }}{{ end -}}
{{ toYaml (mergeOverwrite (deepCopy .Values.config) $fixed) }}
{{- end }}

{{- define "publishingRules" -}}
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
{{- if or .Values.publishNrt .Values.config.publishNrt }}
# The same, for --publish-nrt.
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [list, watch, create, patch]
{{- end }}
{{- end }}

{{- /* In CEL. A pod's token names the node that the pod is bound to. */ -}}
{{- define "nodeOfCaller" -}}
request.userInfo.username.startsWith('system:node:') ? request.userInfo.username.substring(12) : request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
{{- end }}
