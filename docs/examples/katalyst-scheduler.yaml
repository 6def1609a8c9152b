apiVersion: kubescheduler.config.k8s.io/v1beta3
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: katalyst-scheduler
    plugins:
      filter:
        enabled: [{name: NodeResourceTopology}]
      reserve:
        enabled: [{name: NodeResourceTopology}]
      # Leave this out if a node has the pod scope, or set katalyst.safePolicy in the agent.
      score:
        enabled: [{name: NodeResourceTopology}]
    pluginConfig:
      - name: NodeResourceTopology
        args:
          # With the default, dynamic, it passes over ordinary pods.
          resourcePluginPolicy: native
