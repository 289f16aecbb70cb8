apiVersion: v1
kind: Config
current-context: testbed
contexts:
  - name: testbed
    context: { cluster: testbed, user: kubelet }
clusters:
  - name: testbed
    # qemu forwards this address to the API server on the host's loopback.
    cluster: { server: "https://10.0.2.100:6443", tls-server-name: localhost, certificate-authority: ca.crt }
users:
  - name: kubelet
    user: { tokenFile: token }
