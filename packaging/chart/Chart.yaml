apiVersion: v2
name: cnr-agent
description: Publishes each node's NUMA topology and allocations, and says whether a pod would fit
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
