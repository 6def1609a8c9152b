{{- if .Values.daemonSet -}}
{{- $root := clean (include "kubeletRoot" .) -}}
{{- $preset := include "distribution" . | fromYaml -}}
{{- $hiddenFiles := concat (.Values.kubelet.hiddenFiles | default list) ($preset.hiddenFiles | default list) | uniq -}}
{{- $files := $preset.mountFiles | default list -}}
{{- $folders := $preset.mountFolders | default list -}}
{{- if .Values.katalystAllocator }}{{ $folders = append $folders "/var/lib/katalyst/pod-resources" }}{{ end -}}
{{- $certificate := has $preset.certificate $files | ternary "" ($preset.certificate | default "") -}}
{{- $sys := list "devices" "class" "bus" "kernel/mm" -}}
{{- $sys = concat $sys (.Values.cgroupV1 | ternary (list "fs/cgroup/cpuacct" "fs/cgroup/memory") (list "fs/cgroup")) -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "labels" . | nindent 8 }}
        {{- if .Values.katalystHealthLabel }}
        app: katalyst-agent
        {{- end }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/config: {{ include "config" . | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      enableServiceLinks: false
      {{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- if $value }}{{ toYaml (dict $key $value) | nindent 6 }}{{ end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      securityContext:
        # The kubelet's socket and state files are root's.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
        {{- with .Values.seLinuxOptions | default $preset.seLinuxOptions }}
        seLinuxOptions: {{- toYaml . | nindent 10 }}
        {{- end }}
      initContainers:
        # Takes the one public file out of pki/. Its other mounts only make sure that there is something to hide.
        - name: certificate
          {{- include "image" . | nindent 10 }}
          args: [copy-certificate, /host/pki/kubelet.crt, /certificate/kubelet.crt
            {{- with $certificate }}, --prefer, /host/certificates/{{ base . }}{{ end }}]
          volumeMounts:
            - {name: certificate, mountPath: /certificate}
            - {name: pki, mountPath: /host/pki, readOnly: true}
            {{- if $certificate }}
            - {name: certificates, mountPath: /host/certificates, readOnly: true}
            {{- end }}
            {{- range $index, $name := $hiddenFiles }}
            - {name: file-{{ $index }}, mountPath: /host/file-{{ $index }}, readOnly: true}
            {{- end }}
      containers:
        - name: agent
          {{- include "image" . | nindent 10 }}
          args: [run]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- if .Values.apiServer.host }}
            {{- include "apiServerAddress" . | nindent 12 }}
            {{- end }}
          {{- if .Values.metrics.port }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 30, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 15, timeoutSeconds: 5}
          {{- else }}
          livenessProbe: {exec: {command: [cnr-agent, status]}, periodSeconds: 60, timeoutSeconds: 10}
          {{- end }}
          volumeMounts:
            - {name: config, mountPath: /etc/cnr-agent/config.yaml, subPath: config.yaml, readOnly: true}
            - {name: reports, mountPath: /etc/cnr-agent/reports.d, readOnly: true}
            - {name: socket, mountPath: /run/cnr-agent}
            - {name: plugin-sockets, mountPath: {{ .Values.pluginDir | quote }}, readOnly: true, recursiveReadOnly: IfPossible}
            # The whole folder, since the kubelet replaces its state files. Propagation lets it unmount the volumes there.
            - {name: kubelet, mountPath: {{ $root | quote }}, readOnly: true, mountPropagation: HostToContainer}
            - {name: certificate, mountPath: {{ printf "%s/pki" $root | quote }}, readOnly: true}
            {{- range .Values.kubelet.hiddenFolders }}
            - {name: nothing, mountPath: {{ printf "%s/%s" $root . | quote }}, readOnly: true}
            {{- end }}
            {{- range $hiddenFiles }}
            - {name: config, mountPath: {{ printf "%s/%s" $root . | quote }}, subPath: empty, readOnly: true}
            {{- end }}
            {{- if ne $root "/var/lib/kubelet" }}
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins, readOnly: true, recursiveReadOnly: IfPossible}
            {{- end }}
            # Part by part, since the mounts under /sys would stay writable.
            {{- range $sys }}
            - {name: sys-{{ replace "/" "-" . }}, mountPath: /sys/{{ . }}, readOnly: true, recursiveReadOnly: IfPossible}
            {{- end }}
            {{- range $index, $path := concat $files $folders }}
            - {name: host-{{ $index }}, mountPath: {{ $path }}, readOnly: true, recursiveReadOnly: IfPossible}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - {name: config, configMap: {name: {{ .Release.Name }}}}
        - {name: reports, configMap: {name: {{ .Release.Name }}-reports}}
        - {name: certificate, emptyDir: {}}
        - {name: nothing, emptyDir: {}}
        - {name: socket, hostPath: {path: /run/cnr-agent, type: DirectoryOrCreate}}
        - {name: plugin-sockets, hostPath: {path: {{ .Values.pluginDir | quote }}, type: DirectoryOrCreate}}
        - {name: kubelet, hostPath: {path: {{ $root | quote }}, type: Directory}}
        - {name: pki, hostPath: {path: {{ printf "%s/pki" $root | quote }}, type: DirectoryOrCreate}}
        {{- range $index, $name := $hiddenFiles }}
        - {name: file-{{ $index }}, hostPath: {path: {{ printf "%s/%s" $root $name | quote }}, type: FileOrCreate}}
        {{- end }}
        {{- if ne $root "/var/lib/kubelet" }}
        - {name: device-plugins, hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}}
        {{- end }}
        {{- range $sys }}
        - {name: sys-{{ replace "/" "-" . }}, hostPath: {path: /sys/{{ . }}, type: Directory}}
        {{- end }}
        {{- range $index, $path := concat $files $folders }}
        - {name: host-{{ $index }}, hostPath: {path: {{ $path }}, type: {{ has $path $files | ternary "File" "DirectoryOrCreate" }}}}
        {{- end }}
        {{- with $certificate }}
        - {name: certificates, hostPath: {path: {{ dir . }}, type: Directory}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
