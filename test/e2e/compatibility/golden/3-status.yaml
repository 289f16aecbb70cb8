formatVersion: 1
kind: status
manifests:
  - name: base
    objects:
      - apiVersion: v1
        kind: ConfigMap
        name: added
        namespace: shop
        status: Missing
      - apiVersion: v1
        kind: ConfigMap
        name: flags-65d854mh64
        namespace: shop
        status: Ready
      - apiVersion: v1
        kind: Namespace
        name: shop
        status: Ready
      - apiVersion: v1
        kind: PersistentVolumeClaim
        name: uploads
        namespace: shop
        status: Ready
      - apiVersion: apps/v1
        kind: Deployment
        name: worker
        namespace: shop
        status: Ready
    revision: 2
  - name: policies
    objects:
      - apiVersion: v1
        kind: ConfigMap
        name: policies
        namespace: shop
        status: Ready
    revision: 2
  - name: credentials
    objects:
      - apiVersion: v1
        kind: Secret
        name: payments
        namespace: shop
        status: Ready
    revision: 2
  - name: cache
    objects:
      - apiVersion: v1
        kind: ConfigMap
        name: cache
        namespace: shop
        status: Ready
    revision: 2
  - name: web
    objects:
      - apiVersion: v1
        kind: Secret
        name: session
        namespace: shop
        status: Ready
      - apiVersion: v1
        kind: Secret
        name: web
        namespace: shop
        status: Ready
      - apiVersion: apps/v1
        kind: Deployment
        name: web
        namespace: shop
        status: Ready
    revision: 2
  - name: vendor
    objects:
      - apiVersion: apps/v1
        kind: Deployment
        name: forum
        namespace: shop
        status: Ready
    revision: 2
target:
  clusterUid: 00000000-0000-4000-8000-000000000001
  context: testbed
  id: a08f4d61c7260cb8
  project: shop
  stateNamespace: shop-state
