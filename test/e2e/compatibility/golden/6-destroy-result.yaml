command: destroy
durationMs: ANY
formatVersion: 1
kind: result
outcome: succeeded
plan:
  deployedCommits:
    - c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
  digest: 54ccfbcf9a8038970d5d
  factsVersion: 2
  formatVersion: 1
  hasChanges: true
  kind: plan
  manifests:
    - changes:
        - action: delete
          apiVersion: v1
          destructive: Deletes Namespace shop and everything in it, including Secret shop/sh.helm.release.v1.cache.v1, Secret shop/sh.helm.release.v1.cache.v2, Secret shop/sh.helm.release.v1.web.v1, Secret shop/sh.helm.release.v1.web.v2, Secret shop/sh.helm.release.v1.web.v3, ConfigMap shop/on-rollback.
          diff: |
            @@ -1,4 +0,0 @@
            -apiVersion: v1
            -kind: Namespace
            -metadata:
            -  name: shop
          facts:
            - NvqfJmhm1IZT
          fingerprint: CHSaaKDHsbw3
          highlights: []
          kind: Namespace
          name: shop
          notes: []
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  edition: "2"
            -kind: ConfigMap
            -metadata:
            -  name: flags-65d854mh64
            -  namespace: shop
          facts:
            - x1g4cNoKtKAm
          fingerprint: lsx1NVl1vlhF
          highlights: []
          kind: ConfigMap
          name: flags-65d854mh64
          namespace: shop
          notes: []
        - action: delete
          apiVersion: v1
          destructive: Deletes PersistentVolumeClaim shop/uploads and its data.
          diff: |
            @@ -1,12 +0,0 @@
            -apiVersion: v1
            -kind: PersistentVolumeClaim
            -metadata:
            -  name: uploads
            -  namespace: shop
            -spec:
            -  accessModes:
            -  - ReadWriteOnce
            -  resources:
            -    requests:
            -      storage: 1Gi
            -  storageClassName: standard
          facts:
            - s-x8IiaOPg_w
          fingerprint: BwZ7QKamGra4
          highlights: []
          kind: PersistentVolumeClaim
          name: uploads
          namespace: shop
          notes: []
        - action: delete
          apiVersion: apps/v1
          diff: |
            @@ -1,21 +0,0 @@
            -apiVersion: apps/v1
            -kind: Deployment
            -metadata:
            -  name: worker
            -  namespace: shop
            -spec:
            -  selector:
            -    matchLabels:
            -      app: worker
            -  template:
            -    metadata:
            -      labels:
            -        app: worker
            -    spec:
            -      containers:
            -      - image: app:built
            -        name: main
            -      volumes:
            -      - configMap:
            -          name: flags-65d854mh64
            -        name: flags
          facts:
            - 2bnYV_MrBrH7
          fingerprint: QnnWo7aGGXna
          highlights: []
          kind: Deployment
          name: worker
          namespace: shop
          notes: []
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: Namespace
          name: shop
        - apiVersion: v1
          causes:
            - prune
          kind: ConfigMap
          name: flags-65d854mh64
          namespace: shop
        - apiVersion: v1
          causes:
            - prune
          kind: PersistentVolumeClaim
          name: uploads
          namespace: shop
        - apiVersion: apps/v1
          causes:
            - prune
          kind: Deployment
          name: worker
          namespace: shop
      deployType: delete
      fingerprint: ap6eHyPSmuxj
      held: []
      name: base
      notes: []
      status: removed
      type: kustomize
      unchanged: 0
    - changes:
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  edition: "2"
            -kind: ConfigMap
            -metadata:
            -  name: policies
            -  namespace: shop
          facts:
            - 3MpM_pkKDQwg
          fingerprint: RN5IEX88fAwG
          highlights: []
          kind: ConfigMap
          name: policies
          namespace: shop
          notes: []
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: ConfigMap
          name: policies
          namespace: shop
      deployType: delete
      fingerprint: RN5IEX88fAwG
      held: []
      name: policies
      notes: []
      origin: LOOPBACK/policies:2@sha256:a55138019bcf96b1274b364bc820f5ed68ad3fc7ae2c5211b9bfdd9aaa83e915
      status: removed
      type: oras
      unchanged: 0
    - changes:
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,8 +0,0 @@
            -apiVersion: v1
            -data:
            -  API_KEY: (hidden)
            -kind: Secret
            -metadata:
            -  name: payments
            -  namespace: shop
            -type: Opaque
          facts:
            - W3ukPHtjoljg
          fingerprint: wJ2hPNDXhOP5
          highlights: []
          kind: Secret
          name: payments
          namespace: shop
          notes: []
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: Secret
          name: payments
          namespace: shop
      deployType: delete
      fingerprint: wJ2hPNDXhOP5
      held: []
      name: credentials
      notes: []
      status: removed
      type: genesissecret
      unchanged: 0
    - changes:
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  megabytes: "128"
            -kind: ConfigMap
            -metadata:
            -  name: cache
            -  namespace: shop
          facts:
            - M9BI54aDL2CL
          fingerprint: TmUtrc9TtBCP
          highlights: []
          kind: ConfigMap
          name: cache
          namespace: shop
          notes: []
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: ConfigMap
          name: cache
          namespace: shop
      deployType: delete
      fingerprint: TmUtrc9TtBCP
      held: []
      name: cache
      notes:
        - message: "Uninstalls: release shop/cache."
          severity: info
          topic: lifecycle
      status: removed
      type: helmfile
      unchanged: 0
    - changes:
        - action: create
          apiVersion: v1
          diff: ""
          facts:
            - etdioYqCWWj-
          fingerprint: 1AurdCIALWJo
          highlights: []
          kind: ConfigMap
          name: on-delete
          namespace: shop
          notes:
            - message: Runs with each deploy of its manifest.
              severity: info
              topic: lifecycle
        - action: delete
          apiVersion: v1
          diff: |
            @@ -1,7 +0,0 @@
            -apiVersion: v1
            -data:
            -  password: (hidden)
            -kind: Secret
            -metadata:
            -  name: web
            -  namespace: shop
          facts:
            - 9rmakf4kLGom
          fingerprint: hOZsyER3R22g
          highlights: []
          kind: Secret
          name: web
          namespace: shop
          notes: []
        - action: delete
          apiVersion: apps/v1
          diff: |
            @@ -1,18 +0,0 @@
            -apiVersion: apps/v1
            -kind: Deployment
            -metadata:
            -  name: web
            -  namespace: shop
            -spec:
            -  replicas: 1
            -  selector:
            -    matchLabels:
            -      app: web
            -  template:
            -    metadata:
            -      labels:
            -        app: web
            -    spec:
            -      containers:
            -      - image: web:1
            -        name: main
          facts:
            - E9QhCGEyyiP3
          fingerprint: 7gt5AptXm8ZK
          highlights: []
          kind: Deployment
          name: web
          namespace: shop
          notes: []
      chart:
        name: web
        previousVersion: 1.0.0
        version: 1.0.0
      deletions:
        - apiVersion: v1
          causes:
            - prune
          kind: Secret
          name: web
          namespace: shop
        - apiVersion: apps/v1
          causes:
            - prune
          kind: Deployment
          name: web
          namespace: shop
      deployType: delete
      fingerprint: cnKxglTuBUCv
      held: []
      name: web
      notes: []
      status: removed
      type: helm
      unchanged: 0
    - changes:
        - action: delete
          apiVersion: apps/v1
          diff: |
            @@ -1,22 +0,0 @@
            -apiVersion: apps/v1
            -kind: Deployment
            -metadata:
            -  name: forum
            -  namespace: shop
            -spec:
            -  selector:
            -    matchLabels:
            -      app: forum
            -  template:
            -    metadata:
            -      labels:
            -        app: forum
            -    spec:
            -      containers:
            -      - env:
            -        - name: LEVEL
            -          value: warn
            -        - name: THEME
            -          value: theme-2
            -        image: forum:2
            -        name: main
          facts:
            - c2SbK4Xgbjqn
          fingerprint: laWB4-p60L_Z
          highlights: []
          kind: Deployment
          name: forum
          namespace: shop
          notes: []
      deletions:
        - apiVersion: apps/v1
          causes:
            - prune
          kind: Deployment
          name: forum
          namespace: shop
      deployType: delete
      fingerprint: laWB4-p60L_Z
      held: []
      name: vendor
      notes: []
      status: removed
      type: kustomize
      unchanged: 0
  notes: []
  order:
    edges:
      - from: n0
        to: n1
      - from: n1
        to: n2
      - from: n2
        to: n3
      - from: n3
        to: n4
      - from: n4
        to: n5
      - from: n5
        to: n6
      - from: n6
        to: n7
      - from: n7
        to: n8
      - from: n7
        to: n9
      - from: n8
        to: n10
      - from: n9
        to: n10
    nodes:
      - id: n0
        label: delete Deployment shop/forum
        manifest: vendor
      - id: n1
        label: ConfigMap shop/on-delete
        manifest: web
      - id: n2
        label: delete Deployment shop/web
        manifest: web
      - id: n3
        label: delete Secret shop/web
        manifest: web
      - id: n4
        label: delete ConfigMap shop/cache
        manifest: cache
      - id: n5
        label: delete Secret shop/payments
        manifest: credentials
      - id: n6
        label: delete ConfigMap shop/policies
        manifest: policies
      - id: n7
        label: delete Deployment shop/worker
        manifest: base
      - id: n8
        label: delete ConfigMap shop/flags-65d854mh64
        manifest: base
      - id: n9
        label: delete PersistentVolumeClaim shop/uploads
        manifest: base
      - id: n10
        label: delete Namespace shop
        manifest: base
  summary:
    create: 1
    delete: 10
    recreate: 0
    unchanged: 0
    update: 0
  target:
    clusterUid: 00000000-0000-4000-8000-000000000001
    context: testbed
    id: a08f4d61c7260cb8
    project: shop
    stateNamespace: shop-state
  unfinishedCommits: []
rollbacks: []
steps:
  - "base delete ConfigMap flags-65d854mh64: done"
  - "base delete Deployment worker: done"
  - "base delete Namespace shop: done"
  - "base delete PersistentVolumeClaim uploads: done"
  - "cache delete ConfigMap cache: done"
  - "credentials delete Secret payments: done"
  - "policies delete ConfigMap policies: done"
  - "vendor delete Deployment forum: done"
  - "web create ConfigMap on-delete: done"
  - "web delete Deployment web: done"
  - "web delete Secret web: done"
unreviewed: []
