chunks: 7
goTazuna:
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      base____v1__ConfigMap__shop__dropped: '{"contentHash":"a62b662bce84423d62028045a964a08b7a28e74d62f0f1dd0220a1cba1ef4d54"}'
      base____v1__ConfigMap__shop__flags-97thmdhmt5: '{"contentHash":"ce03c8599a7a644fdced70ee78eca78bc3544c7f3e3c88ee370f8e10401b5597"}'
      base____v1__Namespace__shop: '{"contentHash":"8f2a7754342e0046b9ba0fe257b5db874a705fa9dd3acd70ab078431d049a542"}'
      base____v1__PersistentVolumeClaim__shop__uploads: '{"contentHash":"f4570073aa47fee1b80b88197bb8ae6627d61fd956a0902dd173ad127568be87"}'
      base__apps__v1__Deployment__shop__worker: '{"contentHash":"2aec1ba28c3d28a5fbf57a46f7c7fbed47ad438548720f68f6ba5627f2690494"}'
    name: tazuna-state-base
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      cache____v1__ConfigMap__shop__cache: '{"contentHash":"1296fdc2343591b45aef6ffec022e03de6101733f8f8680da329a0891bf32c5c"}'
    name: tazuna-state-cache
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      credentials____v1__Secret__shop__payments: '{"contentHash":"d3aa8bd8c39038c8f7cad772d434b9156448c6e8778df6e510edba29964ad273"}'
    name: tazuna-state-credentials
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      legacy____v1__ConfigMap__shop__legacy: '{"contentHash":"cdfccfa6b7df1348e8a7c4a0ddcbfc1d71efff824203eb8f5a86a4a2443c9b9c"}'
    name: tazuna-state-legacy
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      policies____v1__ConfigMap__shop__policies: '{"contentHash":"0314856f0815a67f815392188f0accd710a36670cdc31f5473550fe37facdabc"}'
    name: tazuna-state-policies
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      vendor__apps__v1__Deployment__shop__forum: '{"contentHash":"dbcfcb383190ac84d0125edb92c1ad8a1dac7b2c9964c7e594585b33c6a575b2"}'
    name: tazuna-state-vendor
  - data:
      _metadata: '{"gitCommitHash":"e74ec615d6cbd420c830a129e283b1c6fa5ab6da","lastSyncedAt":"TIME"}'
      web____v1__Secret__shop__web: '{"contentHash":"8c12e6bc483f1080a95fa45d6d74750bf09a704684ab0babc3e33d082bfb59c5"}'
      web__apps__v1__Deployment__shop__web: '{"contentHash":"94932c873f0f79af2aaff5dd81731f574c75c808ec3aac4185c6df3ea8a979e0"}'
    name: tazuna-state-web
heads:
  - content:
      createNamespaces: []
      images: []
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
              name: dropped
              namespace: shop
        - object:
            apiVersion: v1
            data:
              edition: "1"
            kind: ConfigMap
            metadata:
              name: flags-97thmdhmt5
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
                    - image: app:1
                      name: main
                  volumes:
                    - configMap:
                        name: flags-97thmdhmt5
                      name: flags
      secretPaths: {}
      secretValues: []
      sourceHash: 85140f0f1aa59cbc4fe0c31385fbc276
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
          name: dropped
          namespace: shop
          sentHash: 0049f526700dbc716487e0c8ab8ae0d3
          uid: UID
        - apiVersion: v1
          kind: ConfigMap
          liveHash: ANY
          name: flags-97thmdhmt5
          namespace: shop
          sentHash: 8c1cdf04760cbbb1ad3062ad5ca3a2ae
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
          sentHash: 46eb78a713b7f40a817317b8f20b81ec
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
              megabytes: "64"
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
            version: 1.0.0
          name: cache
          namespace: shop
          needs: []
          reads: {}
      secretPaths: {}
      secretValues: []
      sourceHash: 9ea3053fd6c0661851cc4092a88eef3b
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
          sentHash: 2b391ce275907ca01a16c8427ad203ff
          uid: UID
      name: cache
      origin:
        path: tazuna.yaml
        repository: acme/platform
      project: shop
      releases:
        - helmRevision: 1
          installed: true
          name: cache
          namespace: shop
          revision: 1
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
      type: helmfile
  - content:
      createNamespaces: []
      images: []
      keepsNulls: true
      objects:
        - object:
            apiVersion: v1
            data:
              API_KEY: c2FtcGxlLWFwaS1rZXktMQ==
            kind: Secret
            metadata:
              name: payments
              namespace: shop
            type: Opaque
      secretPaths:
        /Secret/shop/payments:
          - data.API_KEY
      secretValues:
        - sample-api-key-1
      sourceHash: 9aaaf48ba6e5650f21a0f13079d260dd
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
          sentHash: cd62bba92ffdfcf16d975eeb9cb8b871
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
      type: genesissecret
  - content:
      createNamespaces: []
      images: []
      keepsNulls: true
      objects:
        - object:
            apiVersion: v1
            data:
              key: value
            kind: ConfigMap
            metadata:
              name: legacy
              namespace: shop
      secretPaths: {}
      secretValues: []
      sourceHash: a3b19f7788d118f494fdd748b9200114
      unstablePaths: {}
    name: tazuna.manifest.legacy-e4c13c4401d4
    record:
      dependsOn:
        - base
        - policies
        - credentials
        - cache
        - web
        - vendor
      inventory:
        - apiVersion: v1
          kind: ConfigMap
          liveHash: ANY
          name: legacy
          namespace: shop
          sentHash: ff36f140216c1ea23cdad99edc8c0b61
          uid: UID
      name: legacy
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
      type: kustomize
  - content:
      createNamespaces: []
      images: []
      keepsNulls: true
      objects:
        - object:
            apiVersion: v1
            data:
              edition: "1"
            kind: ConfigMap
            metadata:
              name: policies
              namespace: shop
      origin: LOOPBACK/policies:1@sha256:bd0a33904d057b4b8b3b8bb763e2dd86b4e45a84d83e2608f08d91cde15618d2
      secretPaths: {}
      secretValues: []
      sourceHash: 38fc41f226b7d8b5631df0032762c2f3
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
          sentHash: 0e22b5be0cdb844daab5f3aac7b59186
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
                          value: info
                        - name: THEME
                          value: theme-1
                      image: forum:1
                      name: main
      secretPaths: {}
      secretValues: []
      sourceHash: ff8ad857b9bdb0f2de54af30f23ee148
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
          liveHash: ANY
          name: forum
          namespace: shop
          sentHash: 679f7338fa243dffc760899091aa1250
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
              - digest: df7261d15f9fe314
                key: main
                parts:
                  - digest: a1d227892398c772
                    key: env[LEVEL]
                    row: env
                  - digest: e2cf7f9c02ec0d08
                    key: env[THEME]
                    row: env
                  - digest: 504abca038bdcd55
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
          version: 1.0.0
        name: web
        namespace: shop
        values: {}
      createNamespaces:
        - shop
      images: []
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
                    - image: app:1
                      name: main
                  restartPolicy: Never
          release:
            name: web
            namespace: shop
      secretPaths:
        /Secret/shop/web:
          - data.password
      secretValues:
        - sample-password
      sourceHash: 480be2d760c09c31bfc30894a1e1b031
      unstablePaths: {}
    name: tazuna.manifest.web-bde1489624c3
    record:
      dependsOn:
        - base
        - policies
        - credentials
        - cache
      helmRevision: 1
      inventory:
        - apiVersion: v1
          kind: Secret
          liveHash: ANY
          name: web
          namespace: shop
          sentHash: a3f3eb937ff0871a431aa68f631b59d1
          uid: UID
        - apiVersion: apps/v1
          kind: Deployment
          liveHash: ANY
          name: web
          namespace: shop
          sentHash: 47a81dcde20cab97849abf6f58c5915b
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
          sentHash: 3bb261e9eb42da281e1f4b3f6def1fc2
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
      type: helm
  - name: tazuna.project
    record:
      deployedCommits:
        base: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
        cache: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
        credentials: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
        legacy: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
        policies: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
        vendor: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
        web: e74ec615d6cbd420c830a129e283b1c6fa5ab6da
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
      status: deployed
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
