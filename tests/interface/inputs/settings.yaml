# Every setting, with a value that is valid when the setting stands alone.
version: 1
nodeName: worker
kubeconfig: kubeconfig
socket: agent.sock
publish: false
publishNrt: true
logLevel: debug
logFormat: json
metricsAddress: "127.0.0.1:9464"
reporters: {hardware: true, properties: true, kubelet: true, headroom: true, nodeMetrics: true, pressure: true,
            dropIns: true, plugins: true, dra: true}
reportsDir: reports.d
pluginDir: plugins
pluginGraceSeconds: 60
usage: {intervalSeconds: 5, root: root, cgroupRoot: cgroups}
headroom: {targetPercent: 80, riseSeconds: 120}
nodeMetrics: {intervalSeconds: 30}
pressure:
  cpu: {raise: 70, clear: 30, taint: true}
  memory: {raise: 20, clear: 5, taint: true}
  numaMemory: {raise: 96, clear: 80, taint: true}
katalyst: {safePolicy: true, socket: katalyst.sock}
nrt: {informerMode: Dedicated}
kubelet:
  distribution: k3s
  rootDir: kubelet
  devicePluginDir: device-plugins
  certificate: kubelet.crt
  configFile: kubelet.yaml
  configDir: kubelet.conf.d
  overrides:
    topologyManagerPolicy: restricted
    topologyManagerScope: pod
    topologyManagerPolicyOptions: {}
    cpuManagerPolicyOptions: {}
    featureGates: {}
    allowedUnsafeSysctls: [net.core.somaxconn]
    maxPods: 100
    podsPerCore: 10
    reservedSystemCPUs: "0"
    kubeReserved: {memory: 1Gi}
    systemReserved: {memory: 1Gi}
    evictionHard: {memory.available: 100Mi}
    mergeDefaultEvictionSettings: true
