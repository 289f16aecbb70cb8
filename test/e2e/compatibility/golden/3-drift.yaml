formatVersion: 1
hasDrift: true
kind: drift
manifests:
  - name: base
    notes: []
    objects:
      - apiVersion: v1
        diff: ""
        drift: missing
        kind: ConfigMap
        managers: []
        name: added
        namespace: shop
    revision: 2
  - name: policies
    notes: []
    objects: []
    revision: 2
  - name: credentials
    notes: []
    objects: []
    revision: 2
  - name: cache
    notes: []
    objects:
      - apiVersion: v1
        diff: |
          @@ -1,6 +1,6 @@ data
           apiVersion: v1
           data:
          -  megabytes: "128"
          +  megabytes: "1"
           kind: ConfigMap
           metadata:
             annotations:
        drift: modified
        kind: ConfigMap
        managers:
          - testbed
        name: cache
        namespace: shop
    revision: 2
  - name: web
    notes: []
    objects: []
    revision: 2
  - name: vendor
    notes: []
    objects: []
    revision: 2
target:
  clusterUid: 00000000-0000-4000-8000-000000000001
  context: testbed
  id: a08f4d61c7260cb8
  project: shop
  stateNamespace: shop-state
