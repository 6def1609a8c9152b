apiVersion: v2
name: cnr-agent
description: Publishes each node's NUMA topology and allocations, and says whether a pod would fit
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
