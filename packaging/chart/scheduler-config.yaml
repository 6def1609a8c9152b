# For a kube-scheduler that has `cnr-agent extender` beside it. See docs/scheduling.md.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: cnr-scheduler
leaderElection:
  leaderElect: true
  resourceName: cnr-scheduler
  resourceNamespace: kube-system
# Otherwise it stops at the first nodes that pass its own filters, all of which the extender may refuse.
percentageOfNodesToScore: 100
extenders:
  - urlPrefix: http://127.0.0.1:8888
    filterVerb: filter
    prioritizeVerb: prioritize
    preemptVerb: preempt
    bindVerb: bind
    weight: 5
    nodeCacheCapable: true
    # If it were true, the scheduler would itself bind a pod that the extender has refused to.
    ignorable: false
    # A bind may wait 5 s for its node, and then try for 15 s.
    httpTimeout: 30s
