version: 1
nodeName: worker
kubeconfig: ""
socket: agent.sock
publish: false
publishNrt: false
logLevel: warning
logFormat: json
metricsAddress: "127.0.0.1:9464"
reporters: {kubelet: false, hardware: true, properties: false, headroom: false, nodeMetrics: false, pressure: false,
            dropIns: true, plugins: false, dra: false}
reportsDir: reports.d
pluginDir: plugins
pluginGraceSeconds: 60
usage: {intervalSeconds: 5, root: /, cgroupRoot: /sys/fs/cgroup}
headroom: {targetPercent: 80, riseSeconds: 120}
nodeMetrics: {intervalSeconds: 30}
pressure:
  cpu: {raise: 50, clear: 30, taint: true}
  memory: {raise: 20, clear: 5, taint: true}
  numaMemory: {raise: 90, clear: 80, taint: false}
katalyst: {safePolicy: true, socket: katalyst.sock}
nrt: {informerMode: Dedicated}
kubelet:
  distribution: k3s
  rootDir: kubelet
  devicePluginDir: kubelet/device-plugins
  certificate: kubelet/pki/kubelet.crt
  configFile: kubelet/config.yaml
  configDir: kubelet/config.d
  overrides: {topologyManagerPolicy: restricted}
