apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - api.yaml
images:
  - name: registry.example/shop/api
    newTag: 1.4.1
replicas:
  - name: api
    count: 2
configMapGenerator:
  - name: api-settings
    files: [settings.toml]
