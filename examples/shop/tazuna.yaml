apiVersion: tazuna.pepabo.com/v1
kind: Tazuna
metadata:
  name: shop
spec:
  context_matches: ["shop-.*"]
  manifests:
    - name: storage
      type: kustomize
      path: storage
    - name: app
      type: kustomize
      path: app
      dependsOn: [storage]
