apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-own-namespace-and-ingress
spec:
  podSelector: {}
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: ingress
