"""The .deb and the DaemonSet in a virtual machine. This folder runs on the host, and guest/ inside."""
