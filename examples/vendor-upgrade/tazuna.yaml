apiVersion: tazuna.pepabo.com/v1
kind: Tazuna
metadata:
  name: vendor-upgrade
spec:
  manifests:
    - name: shop
      type: kustomize
      path: shop
      upgradePolicy:
        components:
          web:
            connectsTo: [db]
