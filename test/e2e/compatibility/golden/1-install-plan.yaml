deployedCommits: []
digest: 121d9345e49d203bc5b8
factsVersion: 2
formatVersion: 1
hasChanges: true
kind: plan
manifests:
  - changes:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,4 @@
          +apiVersion: v1
          +kind: Namespace
          +metadata:
          +  name: shop
        facts:
          - C6RB4Dwy4Tfw
          - 3CE1TGl1EbmR
          - nmm58EHnvwle
        fingerprint: OptYBidgGxUs
        highlights: []
        kind: Namespace
        name: shop
        notes: []
        outlines:
          - 9tE2tURCibDs:AvB-C8Ppj-sm
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,7 @@
          +apiVersion: v1
          +data:
          +  key: value
          +kind: ConfigMap
          +metadata:
          +  name: dropped
          +  namespace: shop
        facts:
          - EoTRz5tM6TAq
          - WAJWy2Bs_sAw
          - 3MMyi5qrLhwf
          - qxURWsaVFgMq
          - X9si0_SCyqfg
        fingerprint: KgvmJZKRwh9Y
        highlights: []
        kind: ConfigMap
        name: dropped
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - JmH3qEYv6Z4S:AvB-C8PpFtdKJpKwj-sm
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,7 @@
          +apiVersion: v1
          +data:
          +  edition: "1"
          +kind: ConfigMap
          +metadata:
          +  name: flags-97thmdhmt5
          +  namespace: shop
        facts:
          - YzjOVSoiO-F5
          - 9sY0HYIRoIo9
          - Tp3-vSdgomwc
          - 3W0q7Ade2SL-
          - c9IvF6N0UtBG
        fingerprint: 21SP5VXk6Ace
        highlights: []
        kind: ConfigMap
        name: flags-97thmdhmt5
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - rkWC4YT4pZPh:-4I1AvB-C8PpJpKwj-sm
          - 98WCHpjwYtdj:6HVs
        version1:
          facts:
            - FvsrVJkiVi0I
            - X8TtsyU4FQfZ
            - iStldS9HRuox
            - 1ajEA63f_cci
            - pyjU8_HGLA89
          fingerprint: r10zjLT_Pbum
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,12 @@
          +apiVersion: v1
          +kind: PersistentVolumeClaim
          +metadata:
          +  name: uploads
          +  namespace: shop
          +spec:
          +  accessModes:
          +  - ReadWriteOnce
          +  resources:
          +    requests:
          +      storage: 1Gi
          +  storageClassName: standard
        facts:
          - ueBUwEh77RO3
          - s7neyllouVeK
          - UTzB90jNCkJD
          - V5DCKIkMW8Bk
          - RU_3KrotabrY
          - hv4f1YY1s2x0
          - v9Q-AnmFqDbo
        fingerprint: K_8tlMty84Va
        highlights: []
        kind: PersistentVolumeClaim
        name: uploads
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - iVbutj8E7OPx:6Ogx9M15AvB-C8PpJpKwNJOLj-sm
      - action: create
        apiVersion: apps/v1
        diff: |
          @@ -0,0 +1,21 @@
          +apiVersion: apps/v1
          +kind: Deployment
          +metadata:
          +  name: worker
          +  namespace: shop
          +spec:
          +  selector:
          +    matchLabels:
          +      app: worker
          +  template:
          +    metadata:
          +      labels:
          +        app: worker
          +    spec:
          +      containers:
          +      - image: app:1
          +        name: main
          +      volumes:
          +      - configMap:
          +          name: flags-97thmdhmt5
          +        name: flags
        facts:
          - lcqWA5NKE-nJ
          - vCH5gds5gibS
          - 5UNCxhBoyfzA
          - afwbGKb0Nkmn
          - 0-8bNYxotZPd
          - XKrgP0mDbjaK
          - 5ejWQMbG7bxO
          - 68mRT8Gq7Jm3
          - c-kt53wHQu49
          - CBSfS2hoNIg1
        fingerprint: 4b8UFhOzfJfd
        highlights:
          - subject: worker
            text: image app:1
            topic: image
        kind: Deployment
        name: worker
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - F6Yq0xV2TRV_:79ulAvB-C8PpF5H2HocpJpKwbhmpffsrj-smvLw2
        version1:
          facts:
            - lcqWA5NKE-nJ
            - vCH5gds5gibS
            - 5UNCxhBoyfzA
            - afwbGKb0Nkmn
            - 0-8bNYxotZPd
            - XKrgP0mDbjaK
            - 5ejWQMbG7bxO
            - 68mRT8Gq7Jm3
            - D0SSrDm-Jx96
            - CBSfS2hoNIg1
          fingerprint: aaqqq9onoQRD
    deployType: install
    fingerprint: Z7hm8pwjM-rn
    held: []
    name: base
    notes: []
    status: deploy
    type: kustomize
    unchanged: 0
    version1:
      fingerprint: G33rpCqk5kiK
  - changes:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,7 @@
          +apiVersion: v1
          +data:
          +  edition: "1"
          +kind: ConfigMap
          +metadata:
          +  name: policies
          +  namespace: shop
        facts:
          - b8hRfLQZKv38
          - 1ylz72y4XVl_
          - YteeC8UqdJZD
          - pOVdHrIzLTyb
          - wSX6MGaStgU_
        fingerprint: 6dVlQq2xs6fb
        highlights: []
        kind: ConfigMap
        name: policies
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - kHzHrEh53XND:-4I1AvB-C8PpJpKwj-sm
    deployType: install
    fingerprint: 6dVlQq2xs6fb
    held: []
    name: policies
    notes: []
    origin: LOOPBACK/policies:1@sha256:bd0a33904d057b4b8b3b8bb763e2dd86b4e45a84d83e2608f08d91cde15618d2
    status: deploy
    type: oras
    unchanged: 0
  - changes:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,8 @@
          +apiVersion: v1
          +data:
          +  API_KEY: (hidden)
          +kind: Secret
          +metadata:
          +  name: payments
          +  namespace: shop
          +type: Opaque
        facts:
          - XPrpNZYzt3QZ
          - byGYHIi4LyxI
          - 6d2tgOvLRmLb
          - Em4hSkusN3CJ
          - d8b1BbHkH61q
          - 3G7nWSVBhR28
        fingerprint: HKG5XjuARLWG
        highlights: []
        kind: Secret
        name: payments
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - rQYF42mXavGs:0pm-AvB-C8PpJpKwMwPLj-sm
    deployType: install
    fingerprint: HKG5XjuARLWG
    held: []
    name: credentials
    notes: []
    status: deploy
    type: genesissecret
    unchanged: 0
  - changes:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,7 @@
          +apiVersion: v1
          +data:
          +  megabytes: "64"
          +kind: ConfigMap
          +metadata:
          +  name: cache
          +  namespace: shop
        facts:
          - LjOtNMw-Z-U9
          - RWkmtX4NtuC5
          - qk6kD1SR9YNY
          - 2i8UaVO53m_f
          - m7di7BI8LmxD
        fingerprint: LWxo36O6oHRZ
        highlights: []
        kind: ConfigMap
        name: cache
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - jwQiHegjtDIK:AvB-C8PpJpKwWk88j-sm
    deployType: install
    fingerprint: LWxo36O6oHRZ
    held: []
    name: cache
    notes:
      - message: "Installs: release shop/cache."
        severity: info
        topic: lifecycle
    status: deploy
    type: helmfile
    unchanged: 0
  - changes:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,7 @@
          +apiVersion: v1
          +data:
          +  password: (hidden)
          +kind: Secret
          +metadata:
          +  name: web
          +  namespace: shop
        facts:
          - h4hvqUzru4ut
          - V4qyLECHhhFx
          - 7wU3Jva7d3xv
          - 1FEf-USJDM5R
          - amhXAUoEvKgl
        fingerprint: 2avXhZ3T6VSw
        highlights: []
        kind: Secret
        name: web
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - oqAl5COzHeZ7:AvB-C8PpJpKwVKe9j-sm
      - action: create
        apiVersion: apps/v1
        diff: |
          @@ -0,0 +1,18 @@
          +apiVersion: apps/v1
          +kind: Deployment
          +metadata:
          +  name: web
          +  namespace: shop
          +spec:
          +  replicas: 1
          +  selector:
          +    matchLabels:
          +      app: web
          +  template:
          +    metadata:
          +      labels:
          +        app: web
          +    spec:
          +      containers:
          +      - image: web:1
          +        name: main
        facts:
          - ktcPZ7ZAEc5n
          - ykX4fS8Rx99B
          - BWBv-hSeG-NQ
          - 5gShe2dZodxT
          - U6DHolYyZcEl
          - 6ywEq_2MFjpE
          - yqFw-CDUT_9-
          - ewLpqXlIsKfA
          - GvQd_T8ZNGjc
        fingerprint: 6Lkig57MwPg0
        highlights:
          - subject: web
            text: image web:1
            topic: image
        kind: Deployment
        name: web
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - qm6AU7T65KM7:79ul8hC2AvB-C8PpJpKwbhmpffsrj-smvLw2
      - action: create
        apiVersion: batch/v1
        diff: |
          @@ -0,0 +1,19 @@
          +apiVersion: batch/v1
          +kind: Job
          +metadata:
          +  annotations:
          +    helm.sh/hook: pre-install,pre-upgrade
          +    helm.sh/hook-delete-policy: hook-succeeded
          +  name: migrate
          +  namespace: shop
          +spec:
          +  backoffLimit: 0
          +  template:
          +    metadata:
          +      labels:
          +        app: migrate
          +    spec:
          +      containers:
          +      - image: app:1
          +        name: main
          +      restartPolicy: Never
        facts:
          - P6lXkxcivMD4
          - mH7nYtGQBpVK
          - SdVvJFbxInwe
          - cnVeY3S_HY3f
          - 8FlUG4Fh22qT
          - ASlYjfIClR-R
          - YL_n-6v0TR7t
          - BtqFyIBJDOuK
          - ZdO3QkK72OU3
          - gscz6c6om6yc
          - b_tG98H_beBU
        fingerprint: bGaBJEnz9Jzz
        highlights:
          - subject: migrate
            text: image app:1
            topic: image
        kind: Job
        name: migrate
        namespace: shop
        notes:
          - message: A hook, made anew for this run.
            severity: info
            topic: lifecycle
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
          - message: It is deleted after it has succeeded.
            severity: info
            topic: lifecycle
        outlines:
          - DZ3iYqucVurZ:-o9M79ulAvB-C8PpJpKwffsrig0vj-smncCmqRumvLw2
    chart:
      name: web
      version: 1.0.0
    deletions:
      - apiVersion: batch/v1
        causes:
          - succeeded
        kind: Job
        name: migrate
        namespace: shop
    deployType: install
    fingerprint: SnSqg0yEDgCU
    held: []
    name: web
    notes: []
    status: deploy
    stored:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,9 @@
          +apiVersion: v1
          +data:
          +  key: value
          +kind: ConfigMap
          +metadata:
          +  annotations:
          +    helm.sh/hook: post-rollback
          +  name: on-rollback
          +  namespace: shop
        facts:
          - Z78Neue1OMvp
          - VSczpz9ppH0G
          - GrOXFNUpkmTO
          - p4gJXxfiBY_Z
          - PLNloiSzW8DH
          - vTbGgFZzhcpf
        fingerprint: -spZeqr8Vx5K
        highlights: []
        kind: ConfigMap
        name: on-rollback
        namespace: shop
        notes:
          - message: Not applied now. It is stored, and applied on rollback.
            severity: info
            topic: lifecycle
        outlines:
          - gA5BQKKP4Bna:AvB-C8PpFtdKJpKwj-smqRum
        version1:
          facts: []
          fingerprint: nFwvbgLv1vtP
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,9 @@
          +apiVersion: v1
          +data:
          +  key: value
          +kind: ConfigMap
          +metadata:
          +  annotations:
          +    helm.sh/hook: pre-delete
          +  name: on-delete
          +  namespace: shop
        facts:
          - VJLEhDzzMbMe
          - A2fiEKHarSyy
          - sXtNAgOWHOBm
          - jTFyBIKS8ypJ
          - vx90jFwYqN9H
          - UayFtQKumLtN
        fingerprint: tcTgnPNt_4VC
        highlights: []
        kind: ConfigMap
        name: on-delete
        namespace: shop
        notes:
          - message: Not applied now. It is stored, and applied on uninstall.
            severity: info
            topic: lifecycle
        outlines:
          - lzJF2TsKfqxO:AvB-C8PpFtdKJpKwj-smqRum
        version1:
          facts: []
          fingerprint: nFwvbgLv1vtP
    type: helm
    unchanged: 0
    version1:
      fingerprint: slW2Xfnj4b3b
  - changes:
      - action: create
        apiVersion: apps/v1
        diff: |
          @@ -0,0 +1,22 @@
          +apiVersion: apps/v1
          +kind: Deployment
          +metadata:
          +  name: forum
          +  namespace: shop
          +spec:
          +  selector:
          +    matchLabels:
          +      app: forum
          +  template:
          +    metadata:
          +      labels:
          +        app: forum
          +    spec:
          +      containers:
          +      - env:
          +        - name: LEVEL
          +          value: info
          +        - name: THEME
          +          value: theme-1
          +        image: forum:1
          +        name: main
        facts:
          - qEfPgYDauCcp
          - YMyhlsjhvmdZ
          - 34-hffzC-ffG
          - Mf1nTcQhGjDi
          - iJyqbtRoYDLh
          - UeMsWUdkfGdh
          - FO_HiCo3SwOr
          - dRwF3mUFl7AP
          - iAbjmxnCmNWv
          - ME1u0WE6GFQT
          - wCz8-7wfSEnJ
          - 2H7I-FytBlAa
          - 3Fyd-m1_kGY_
        fingerprint: 6AGcj1YP3oYl
        highlights:
          - subject: forum
            text: image forum:1
            topic: image
        kind: Deployment
        name: forum
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - a_VaepN7Cf9R:4blz79ulAvB-BCJoC8PpJpKwbhmpdFFOffsrj-smvLw2vmf2
    deployType: install
    fingerprint: 6AGcj1YP3oYl
    held: []
    name: vendor
    notes: []
    status: deploy
    type: kustomize
    unchanged: 0
  - changes:
      - action: create
        apiVersion: v1
        diff: |
          @@ -0,0 +1,7 @@
          +apiVersion: v1
          +data:
          +  key: value
          +kind: ConfigMap
          +metadata:
          +  name: legacy
          +  namespace: shop
        facts:
          - bKhjQStubGP7
          - HDET9b3Y7Apf
          - Pgt9ryJe8eM9
          - AsVgpWaWzeCv
          - UyhR8jnnkCtd
        fingerprint: -EY1wSD_hulH
        highlights: []
        kind: ConfigMap
        name: legacy
        namespace: shop
        notes:
          - message: "Not checked by the server: this run creates namespace shop."
            severity: info
            topic: not-checked
        outlines:
          - GODKIxCmjoxY:AvB-C8PpFtdKJpKwj-sm
    deployType: install
    fingerprint: -EY1wSD_hulH
    held: []
    name: legacy
    notes: []
    status: deploy
    type: kustomize
    unchanged: 0
notes: []
order:
  edges:
    - from: n0
      to: n1
    - from: n0
      to: n2
    - from: n0
      to: n3
    - from: n2
      to: n4
    - from: n1
      to: n5
    - from: n3
      to: n5
    - from: n4
      to: n5
    - from: n5
      to: n6
    - from: n6
      to: n7
    - from: n7
      to: n8
    - from: n8
      to: n9
    - from: n8
      to: n10
    - from: n9
      to: n11
    - from: n10
      to: n11
    - from: n11
      to: n12
  nodes:
    - id: n0
      label: Namespace shop
      manifest: base
    - id: n1
      label: ConfigMap shop/dropped
      manifest: base
    - id: n2
      label: ConfigMap shop/flags-97thmdhmt5
      manifest: base
    - id: n3
      label: PersistentVolumeClaim shop/uploads
      manifest: base
    - id: n4
      label: Deployment shop/worker
      manifest: base
    - id: n5
      label: ConfigMap shop/policies
      manifest: policies
    - id: n6
      label: Secret shop/payments
      manifest: credentials
    - id: n7
      label: ConfigMap shop/cache
      manifest: cache
    - id: n8
      label: Job shop/migrate
      manifest: web
    - id: n9
      label: Secret shop/web
      manifest: web
    - id: n10
      label: Deployment shop/web
      manifest: web
    - id: n11
      label: Deployment shop/forum
      manifest: vendor
    - id: n12
      label: ConfigMap shop/legacy
      manifest: legacy
summary:
  create: 13
  delete: 0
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
