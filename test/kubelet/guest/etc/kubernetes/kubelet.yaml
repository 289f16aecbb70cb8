apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# The test API server has no client certificate to show.
authentication:
  anonymous: { enabled: true }
  webhook: { enabled: false }
authorization: { mode: AlwaysAllow }
# The host creates the Node, with an address on its own loopback.
registerNode: false
# Nothing answers there. Without an address, each pod gets a warning.
clusterDNS: [127.0.0.1]
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
# An emulated processor is slow.
runtimeRequestTimeout: 10m
