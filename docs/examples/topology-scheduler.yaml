apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: topology-scheduler
    plugins:
      multiPoint:
        enabled: [{name: NodeResourceTopologyMatch}]
    pluginConfig:
      - name: NodeResourceTopologyMatch
        args:
          cacheResyncPeriodSeconds: 1
          cache:
            # Give the agent the same, as nrt.informerMode.
            informerMode: Shared
