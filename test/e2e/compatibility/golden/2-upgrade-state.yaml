chunks: 12
goTazuna:
  - data:
      _metadata: '{"gitCommitHash":"c7a995235d1d07eaea9302bdd83d6ccfccfd50f9","lastSyncedAt":"TIME"}'
      base____v1__ConfigMap__shop__added: '{"contentHash":"b99ba8651ea44278a6d2c42ccfb16eaaaf8e55073a676e8e29fe7d0bb2f8c7a8"}'
      base____v1__ConfigMap__shop__flags-65d854mh64: '{"contentHash":"970edf20109f95f92a5dceacb7d5ef905fe1a3c9d343475c62db8aeff03414fe"}'
      base____v1__Namespace__shop: '{"contentHash":"8f2a7754342e0046b9ba0fe257b5db874a705fa9dd3acd70ab078431d049a542"}'
      base____v1__PersistentVolumeClaim__shop__uploads: '{"contentHash":"f4570073aa47fee1b80b88197bb8ae6627d61fd956a0902dd173ad127568be87"}'
      base__apps__v1__Deployment__shop__worker: '{"contentHash":"03de79d06ba7d96dcdaf30bcd82686f2d5c2196a2f3ca69e66a4d456300fb028"}'
    name: tazuna-state-base
  - data:
      _metadata: '{"gitCommitHash":"c7a995235d1d07eaea9302bdd83d6ccfccfd50f9","lastSyncedAt":"TIME"}'
      cache____v1__ConfigMap__shop__cache: '{"contentHash":"30426d6eadc774b2b8eee70ead88966bccc3f5026f4d0abcf7c2197ca9e00def"}'
    name: tazuna-state-cache
  - data:
      _metadata: '{"gitCommitHash":"c7a995235d1d07eaea9302bdd83d6ccfccfd50f9","lastSyncedAt":"TIME"}'
      credentials____v1__Secret__shop__payments: '{"contentHash":"d3aa8bd8c39038c8f7cad772d434b9156448c6e8778df6e510edba29964ad273"}'
    name: tazuna-state-credentials
  - data:
      _metadata: '{"gitCommitHash":"c7a995235d1d07eaea9302bdd83d6ccfccfd50f9","lastSyncedAt":"TIME"}'
      policies____v1__ConfigMap__shop__policies: '{"contentHash":"25690e4d37cfcad24041d0ce3411810218c04a79eb5261a2b9664ba939d231d3"}'
    name: tazuna-state-policies
  - data:
      _metadata: '{"gitCommitHash":"c7a995235d1d07eaea9302bdd83d6ccfccfd50f9","lastSyncedAt":"TIME"}'
      vendor__apps__v1__Deployment__shop__forum: '{"contentHash":"5dd4aaa06c975ce36de57140648d167100f23fc239675c5412861cf46f79b053"}'
    name: tazuna-state-vendor
  - data:
      _metadata: '{"gitCommitHash":"c7a995235d1d07eaea9302bdd83d6ccfccfd50f9","lastSyncedAt":"TIME"}'
      web____v1__Secret__shop__session: '{"contentHash":"a713cbb10972152df0b3bf2b5f8ed814dc51512daa63a3bdc84523d33b428168"}'
      web____v1__Secret__shop__web: '{"contentHash":"8c12e6bc483f1080a95fa45d6d74750bf09a704684ab0babc3e33d082bfb59c5"}'
      web__apps__v1__Deployment__shop__web: '{"contentHash":"cd4e11677b17d63e3da26ed8442be89f3f87594c919a7c8ecdde4420c0c372af"}'
    name: tazuna-state-web
heads:
  - content:
      createNamespaces: []
      images:
        - name: app
          ref: app:built
          sourceValues:
            - app:1
      keepsNulls: true
      objects:
        - object:
            apiVersion: v1
            kind: Namespace
            metadata:
              name: shop
        - object:
            apiVersion: v1
            data:
              key: value
            kind: ConfigMap
            metadata:
              name: added
              namespace: shop
        - object:
            apiVersion: v1
            data:
              edition: "2"
            kind: ConfigMap
            metadata:
              name: flags-65d854mh64
              namespace: shop
        - object:
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata:
              name: uploads
              namespace: shop
            spec:
              accessModes:
                - ReadWriteOnce
              resources:
                requests:
                  storage: 1Gi
              storageClassName: standard
        - object:
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: worker
              namespace: shop
            spec:
              selector:
                matchLabels:
                  app: worker
              template:
                metadata:
                  labels:
                    app: worker
                spec:
                  containers:
                    - image: app:built
                      name: main
                  volumes:
                    - configMap:
                        name: flags-65d854mh64
                      name: flags
          overriddenImages:
            spec.template.spec.containers[name=main].image:
              given: app=app:built
              name: app
              sourceValue: app:1
      secretPaths: {}
      secretValues: []
      sourceHash: 58b3bdd59bfa2457f686d0ee2dcabfea
      unstablePaths: {}
    name: tazuna.manifest.base-751bbc009e4c
    record:
      dependsOn: []
      inventory:
        - apiVersion: v1
          kind: Namespace
          liveHash: ANY
          name: shop
          sentHash: 040f42e402389cde48b540153e0ea5d0
          uid: UID
        - apiVersion: v1
          kind: ConfigMap
          liveHash: ANY
          name: added
          namespace: shop
          sentHash: 031c1f3e07427aa43420e31b3a29d3c1
          uid: UID
        - apiVersion: v1
          kind: ConfigMap
          liveHash: ANY
          name: flags-65d854mh64
          namespace: shop
          sentHash: 510c56f46bb76bab0f3bbc7d53fbb887
          uid: UID
        - apiVersion: v1
          kind: PersistentVolumeClaim
          liveHash: ANY
          name: uploads
          namespace: shop
          sentHash: 38ebdf9c09e0806121d578419bfa44d5
          uid: UID
        - apiVersion: apps/v1
          kind: Deployment
          liveHash: ANY
          name: worker
          namespace: shop
          sentHash: 83ff1c6541206e8ac836d20754af15b9
          uid: UID
      name: base
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      revisions:
        - actor: alice
          commit: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
          content: ANY
          number: 1
          pullRequests:
            - 1
          startedAt: TIME
          status: succeeded
          type: install
        - actor: alice
          commit: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
          content: ANY
          number: 2
          startedAt: TIME
          status: succeeded
          type: upgrade
      type: kustomize
  - content:
      createNamespaces:
        - shop
      images: []
      keepsNulls: true
      objects:
        - defaultNamespace: shop
          object:
            apiVersion: v1
            data:
              megabytes: "128"
            kind: ConfigMap
            metadata:
              name: cache
              namespace: shop
          release:
            name: cache
            namespace: shop
      releases:
        - metadata:
            apiVersion: v2
            name: cache
            version: 2.0.0
          name: cache
          namespace: shop
          needs: []
          reads: {}
      secretPaths: {}
      secretValues: []
      sourceHash: 4257698969a0e188b8d5ddc8b4a62abb
      steadyHashes: {}
      unstablePaths: {}
    name: tazuna.manifest.cache-c87a83e09642
    record:
      dependsOn:
        - base
        - policies
        - credentials
      inventory:
        - apiVersion: v1
          kind: ConfigMap
          liveHash: ANY
          name: cache
          namespace: shop
          sentHash: e44ef84eb9ba5603a99ed81a77bf479a
          uid: UID
      name: cache
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      releases:
        - helmRevision: 2
          installed: true
          name: cache
          namespace: shop
          revision: 2
          status: deployed
      revisions:
        - actor: alice
          commit: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
          content: ANY
          number: 1
          pullRequests:
            - 1
          startedAt: TIME
          status: succeeded
          type: install
        - actor: alice
          commit: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
          content: ANY
          number: 2
          startedAt: TIME
          status: succeeded
          type: upgrade
      type: helmfile
  - content:
      createNamespaces: []
      images: []
      keepsNulls: true
      objects:
        - object:
            apiVersion: v1
            data:
              API_KEY: c2FtcGxlLWFwaS1rZXktMg==
            kind: Secret
            metadata:
              name: payments
              namespace: shop
            type: Opaque
      secretPaths:
        /Secret/shop/payments:
          - data.API_KEY
      secretValues:
        - sample-api-key-2
      sourceHash: 79af3a94af39c762e5b383affbbab2c6
      unstablePaths: {}
    name: tazuna.manifest.credentials-01760c3e2317
    record:
      dependsOn:
        - base
        - policies
      inventory:
        - apiVersion: v1
          kind: Secret
          liveHash: ANY
          name: payments
          namespace: shop
          sentHash: bcc31212fce7d52b35e7ddc33b37843b
          uid: UID
      name: credentials
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      revisions:
        - actor: alice
          commit: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
          content: ANY
          number: 1
          pullRequests:
            - 1
          startedAt: TIME
          status: succeeded
          type: install
        - actor: alice
          commit: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
          content: ANY
          number: 2
          startedAt: TIME
          status: succeeded
          type: upgrade
      type: genesissecret
  - content:
      createNamespaces: []
      images: []
      keepsNulls: true
      objects:
        - object:
            apiVersion: v1
            data:
              edition: "2"
            kind: ConfigMap
            metadata:
              name: policies
              namespace: shop
      origin: LOOPBACK/policies:2@sha256:a55138019bcf96b1274b364bc820f5ed68ad3fc7ae2c5211b9bfdd9aaa83e915
      secretPaths: {}
      secretValues: []
      sourceHash: a27b365c3a20d7f24f134978c42755a5
      unstablePaths: {}
    name: tazuna.manifest.policies-839c6db96632
    record:
      dependsOn:
        - base
      inventory:
        - apiVersion: v1
          kind: ConfigMap
          liveHash: ANY
          name: policies
          namespace: shop
          sentHash: 43fd052062ccfdedbe347766aa3a1ee8
          uid: UID
      name: policies
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      revisions:
        - actor: alice
          commit: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
          content: ANY
          number: 1
          pullRequests:
            - 1
          startedAt: TIME
          status: succeeded
          type: install
        - actor: alice
          commit: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
          content: ANY
          number: 2
          startedAt: TIME
          status: succeeded
          type: upgrade
      type: oras
  - content:
      createNamespaces: []
      images: []
      keepsNulls: true
      objects:
        - object:
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: forum
              namespace: shop
            spec:
              selector:
                matchLabels:
                  app: forum
              template:
                metadata:
                  labels:
                    app: forum
                spec:
                  containers:
                    - env:
                        - name: LEVEL
                          value: warn
                        - name: THEME
                          value: theme-2
                      image: forum:2
                      name: main
      secretPaths: {}
      secretValues: []
      sourceHash: 0ddef09fb5fdf5293549fb1f5a433015
      unstablePaths: {}
      upgradePolicy:
        accept: []
        components: {}
        governanceMode: kubernetes-native
        rules: {}
    name: tazuna.manifest.vendor-119cf409dd60
    record:
      dependsOn:
        - base
        - policies
        - credentials
        - cache
        - web
      inventory:
        - apiVersion: apps/v1
          kind: Deployment
          name: forum
          namespace: shop
          sentHash: e7a91c6e159345e95a208dbc971f3558
          uid: UID
      name: vendor
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      revisions:
        - actor: alice
          commit: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
          content: ANY
          number: 1
          pullRequests:
            - 1
          startedAt: TIME
          status: succeeded
          type: install
        - actor: alice
          commit: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
          content: ANY
          number: 2
          startedAt: TIME
          status: succeeded
          type: upgrade
      type: kustomize
      upgradeBaseline:
        formatVersion: 1
        objects:
          - component: forum
            connections: []
            edges: []
            id: apps/Deployment/shop/forum
            main: main
            row: components
            stableId: apps/Deployment/shop/forum
            units:
              - digest: f4fa3c4c44a6f0cc
                key: main
                parts:
                  - digest: a1d227892398c772
                    key: env[LEVEL]
                    row: env
                  - digest: e2cf7f9c02ec0d08
                    key: env[THEME]
                    row: env
                  - digest: ece3cafd500e663f
                    key: image
                    row: image
                  - digest: 148f74ffe8f1b122
                    key: name
                    row: k8sAttributes
                row: components
              - digest: 40da57e1cec146db
                key: metadata.annotations["tazuna.pepabo.com/owner"]
                row: k8sAttributes
              - digest: 8f2f91ac50610e26
                key: spec.selector
                row: k8sAttributes
              - digest: 26cf798b97e0d3ef
                key: spec.template.metadata.labels.app
                row: labels
  - content:
      chart:
        defaults: {}
        metadata:
          apiVersion: v2
          name: web
          version: 2.0.0
        name: web
        namespace: shop
        values: {}
      createNamespaces:
        - shop
      images:
        - name: app
          ref: app:built
          sourceValues:
            - app:1
      keepsNulls: true
      objects:
        - defaultNamespace: shop
          object:
            apiVersion: v1
            data:
              password: c2FtcGxlLXBhc3N3b3Jk
            kind: Secret
            metadata:
              name: web
              namespace: shop
          release:
            name: web
            namespace: shop
        - defaultNamespace: shop
          object:
            apiVersion: v1
            data:
              key: c2FtcGxlLXNlc3Npb24ta2V5
            kind: Secret
            metadata:
              name: session
              namespace: shop
          release:
            name: web
            namespace: shop
        - defaultNamespace: shop
          object:
            apiVersion: apps/v1
            kind: Deployment
            metadata:
              name: web
              namespace: shop
            spec:
              replicas: 2
              selector:
                matchLabels:
                  app: web
              template:
                metadata:
                  labels:
                    app: web
                spec:
                  containers:
                    - image: web:2
                      name: main
          release:
            name: web
            namespace: shop
        - defaultNamespace: shop
          object:
            apiVersion: v1
            data:
              key: value
            kind: ConfigMap
            metadata:
              annotations:
                helm.sh/hook: post-rollback
              name: on-rollback
              namespace: shop
          release:
            name: web
            namespace: shop
        - defaultNamespace: shop
          object:
            apiVersion: v1
            data:
              key: value
            kind: ConfigMap
            metadata:
              annotations:
                helm.sh/hook: pre-delete
              name: on-delete
              namespace: shop
          release:
            name: web
            namespace: shop
        - defaultNamespace: shop
          object:
            apiVersion: batch/v1
            kind: Job
            metadata:
              annotations:
                helm.sh/hook: pre-install,pre-upgrade
                helm.sh/hook-delete-policy: hook-succeeded
              name: migrate
              namespace: shop
            spec:
              backoffLimit: 0
              template:
                metadata:
                  labels:
                    app: migrate
                spec:
                  containers:
                    - image: app:built
                      name: main
                  restartPolicy: Never
          overriddenImages:
            spec.template.spec.containers[name=main].image:
              given: app=app:built
              name: app
              sourceValue: app:1
          release:
            name: web
            namespace: shop
      secretPaths:
        /Secret/shop/web:
          - data.password
      secretValues:
        - sample-password
      sourceHash: ce0067c9f14a5baaafcb93d0967a6706
      unstablePaths: {}
    name: tazuna.manifest.web-bde1489624c3
    record:
      dependsOn:
        - base
        - policies
        - credentials
        - cache
      helmRevision: 2
      inventory:
        - apiVersion: v1
          kind: Secret
          liveHash: ANY
          name: web
          namespace: shop
          sentHash: a3f3eb937ff0871a431aa68f631b59d1
          uid: UID
        - apiVersion: v1
          kind: Secret
          liveHash: ANY
          name: session
          namespace: shop
          sentHash: b77a57fd0d46eb9aad1f740a5d278db6
          uid: UID
        - apiVersion: apps/v1
          kind: Deployment
          liveHash: ANY
          name: web
          namespace: shop
          sentHash: cbfec26494e9f37b27206b49d767c2e1
          uid: UID
        - annotations:
            helm.sh/hook: pre-install,pre-upgrade
            helm.sh/hook-delete-policy: hook-succeeded
          apiVersion: batch/v1
          completed: true
          kind: Job
          liveHash: ANY
          name: migrate
          namespace: shop
          sentHash: 649ff0041da5e21c354fd80abeea2797
          uid: UID
      name: web
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      revisions:
        - actor: alice
          commit: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
          content: ANY
          number: 1
          pullRequests:
            - 1
          startedAt: TIME
          status: succeeded
          type: install
        - actor: alice
          commit: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
          content: ANY
          number: 2
          startedAt: TIME
          status: succeeded
          type: upgrade
      type: helm
  - name: tazuna.project
    record:
      deployedCommits:
        base: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
        cache: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
        credentials: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
        policies: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
        vendor: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
        web: c7a995235d1d07eaea9302bdd83d6ccfccfd50f9
helm:
  - apply_method: ssa
    chart:
      metadata:
        apiVersion: v2
        name: cache
        version: 1.0.0
      templates: []
      values: {}
    config: {}
    hooks: []
    info:
      description: install by tazuna succeeded
      first_deployed: TIME
      last_deployed: TIME
      status: superseded
    manifest: |
      ---
      # Source: cache/templates/configmap-cache.yaml
      apiVersion: v1
      data:
        megabytes: "64"
      kind: ConfigMap
      metadata:
        name: cache
        namespace: shop
    name: cache
    namespace: shop
    version: 1
  - apply_method: ssa
    chart:
      metadata:
        apiVersion: v2
        name: cache
        version: 2.0.0
      templates: []
      values: {}
    config: {}
    hooks: []
    info:
      description: upgrade by tazuna succeeded
      first_deployed: TIME
      last_deployed: TIME
      status: deployed
    manifest: |
      ---
      # Source: cache/templates/configmap-cache.yaml
      apiVersion: v1
      data:
        megabytes: "128"
      kind: ConfigMap
      metadata:
        name: cache
        namespace: shop
    name: cache
    namespace: shop
    version: 2
  - apply_method: ssa
    chart:
      metadata:
        apiVersion: v2
        name: web
        version: 1.0.0
      templates: []
      values: {}
    config: {}
    hooks:
      - delete_policies: []
        events:
          - post-rollback
        kind: ConfigMap
        last_run:
          phase: Unknown
        manifest: |
          apiVersion: v1
          data:
            key: value
          kind: ConfigMap
          metadata:
            annotations:
              helm.sh/hook: post-rollback
            name: on-rollback
            namespace: shop
        name: on-rollback
        path: web/templates/configmap-on-rollback.yaml
        weight: 0
      - delete_policies: []
        events:
          - pre-delete
        kind: ConfigMap
        last_run:
          phase: Unknown
        manifest: |
          apiVersion: v1
          data:
            key: value
          kind: ConfigMap
          metadata:
            annotations:
              helm.sh/hook: pre-delete
            name: on-delete
            namespace: shop
        name: on-delete
        path: web/templates/configmap-on-delete.yaml
        weight: 0
      - delete_policies:
          - hook-succeeded
        events:
          - pre-install
          - pre-upgrade
        kind: Job
        last_run:
          phase: Unknown
        manifest: |
          apiVersion: batch/v1
          kind: Job
          metadata:
            annotations:
              helm.sh/hook: pre-install,pre-upgrade
              helm.sh/hook-delete-policy: hook-succeeded
            name: migrate
            namespace: shop
          spec:
            backoffLimit: 0
            template:
              metadata:
                labels:
                  app: migrate
              spec:
                containers:
                - image: app:1
                  name: main
                restartPolicy: Never
        name: migrate
        path: web/templates/job-migrate.yaml
        weight: 0
    info:
      description: install by tazuna succeeded
      first_deployed: TIME
      last_deployed: TIME
      status: superseded
    manifest: |
      ---
      # Source: web/templates/secret-web.yaml
      apiVersion: v1
      data:
        password: c2FtcGxlLXBhc3N3b3Jk
      kind: Secret
      metadata:
        name: web
        namespace: shop
      ---
      # Source: web/templates/deployment-web.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
        namespace: shop
      spec:
        replicas: 1
        selector:
          matchLabels:
            app: web
        template:
          metadata:
            labels:
              app: web
          spec:
            containers:
            - image: web:1
              name: main
    name: web
    namespace: shop
    version: 1
  - apply_method: ssa
    chart:
      metadata:
        apiVersion: v2
        name: web
        version: 2.0.0
      templates: []
      values: {}
    config: {}
    hooks:
      - delete_policies: []
        events:
          - post-rollback
        kind: ConfigMap
        last_run:
          phase: Unknown
        manifest: |
          apiVersion: v1
          data:
            key: value
          kind: ConfigMap
          metadata:
            annotations:
              helm.sh/hook: post-rollback
            name: on-rollback
            namespace: shop
        name: on-rollback
        path: web/templates/configmap-on-rollback.yaml
        weight: 0
      - delete_policies: []
        events:
          - pre-delete
        kind: ConfigMap
        last_run:
          phase: Unknown
        manifest: |
          apiVersion: v1
          data:
            key: value
          kind: ConfigMap
          metadata:
            annotations:
              helm.sh/hook: pre-delete
            name: on-delete
            namespace: shop
        name: on-delete
        path: web/templates/configmap-on-delete.yaml
        weight: 0
      - delete_policies:
          - hook-succeeded
        events:
          - pre-install
          - pre-upgrade
        kind: Job
        last_run:
          phase: Unknown
        manifest: |
          apiVersion: batch/v1
          kind: Job
          metadata:
            annotations:
              helm.sh/hook: pre-install,pre-upgrade
              helm.sh/hook-delete-policy: hook-succeeded
            name: migrate
            namespace: shop
          spec:
            backoffLimit: 0
            template:
              metadata:
                labels:
                  app: migrate
              spec:
                containers:
                - image: app:built
                  name: main
                restartPolicy: Never
        name: migrate
        path: web/templates/job-migrate.yaml
        weight: 0
    info:
      description: upgrade by tazuna succeeded
      first_deployed: TIME
      last_deployed: TIME
      status: deployed
    manifest: |
      ---
      # Source: web/templates/secret-web.yaml
      apiVersion: v1
      data:
        password: c2FtcGxlLXBhc3N3b3Jk
      kind: Secret
      metadata:
        name: web
        namespace: shop
      ---
      # Source: web/templates/secret-session.yaml
      apiVersion: v1
      data:
        key: c2FtcGxlLXNlc3Npb24ta2V5
      kind: Secret
      metadata:
        name: session
        namespace: shop
      ---
      # Source: web/templates/deployment-web.yaml
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
        namespace: shop
      spec:
        replicas: 2
        selector:
          matchLabels:
            app: web
        template:
          metadata:
            labels:
              app: web
          spec:
            containers:
            - image: web:2
              name: main
    name: web
    namespace: shop
    version: 2
