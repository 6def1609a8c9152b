"""A real API server, scheduler and kubelets on simulated machines, cut off from the host by namespaces."""
