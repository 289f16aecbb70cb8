// How widely used operators report readiness. A deploy waits until an object of a listed kind has a status, so never
// list a kind that gets none, such as ServiceMonitor or Composition.
import type { KindRule, Signal } from './kind-rule.ts';

export const isTrue = (...types: string[]): Signal[] => types.map((condition) => ({ condition }));
const isFalse = (...types: string[]): Signal[] => types.map((condition) => ({ condition, is: 'False' }));
const falseFor = (condition: string, reason: RegExp): Signal[] => [{ condition, is: 'False', reason }];
const status = (path: string, ...is: string[]): Signal[] => [{ field: `status.${path}`, is }];
const phase = (...values: string[]): Signal[] => status('phase', ...values);

const READY: KindRule = { ready: isTrue('Ready') };
const BY_CONVENTION: KindRule = {};
/** For kinds that record a generation only once it has been reconciled without an error. */
const READY_ON_SUCCESS: KindRule = { generationNeedsSuccess: true, waiting: isFalse('Ready'), ready: isTrue('Ready') };
const FLUX: KindRule = { failed: isTrue('Stalled'), waiting: isTrue('Reconciling'), ready: isTrue('Ready') };
const ECK: KindRule = {
  failed: phase('Invalid'),
  waiting: phase('ApplyingChanges', 'MigratingData', 'Stalled'),
  ready: status('health', 'green'),
};
// Older versions write the state as a number: 0 is pending, 2 rejected and 3 a warning.
const GLOO: KindRule = { statusIsOptional: true, waiting: status('state', '0', '2', '3') };
const VELERO: KindRule = { failed: phase('Failed', 'FailedValidation', 'PartiallyFailed'), ready: phase('Completed') };

/** Each key is an API group, then the kinds that share the rule. */
const TABLE: Record<string, KindRule> = {
  // Argo
  'argoproj.io: Rollout': {
    failed: [...phase('Degraded'), ...isTrue('InvalidSpec')],
    // A pause with a duration ends by itself: see `rolloutRule`.
    paused: phase('Paused'),
    ready: phase('Healthy'),
  },
  'argoproj.io: AnalysisRun Experiment': {
    failed: phase('Failed', 'Error'),
    paused: phase('Inconclusive'),
    ready: phase('Successful'),
  },
  'argoproj.io: Workflow': { failed: phase('Failed', 'Error'), ready: phase('Running', 'Succeeded') },
  'argoproj.io: Application': {
    failed: status('health.status', 'Degraded'),
    paused: status('health.status', 'Suspended'),
    ready: status('health.status', 'Healthy'),
  },
  'argoproj.io: ApplicationSet': {
    waiting: isTrue('ErrorOccurred', 'RolloutProgressing'),
    ready: isTrue('ResourcesUpToDate'),
  },
  'promoter.argoproj.io: PromotionStrategy ChangeTransferPolicy PullRequest GitRepository ScmProvider ClusterScmProvider':
    READY_ON_SUCCESS,
  // The phase of these kinds is about a commit, not about the object.
  'promoter.argoproj.io: CommitStatus ArgoCDCommitStatus GitCommitStatus TimedCommitStatus WebRequestCommitStatus':
    READY_ON_SUCCESS,
  'flagger.app: Canary': {
    failed: phase('Failed'),
    paused: phase('Waiting', 'WaitingPromotion'),
    ready: phase('Initialized', 'Succeeded'),
  },

  // Gateway API. "Not accepted" is never a failure: it clears when a missing Secret or ReferenceGrant arrives.
  'gateway.networking.k8s.io: GatewayClass': { ready: isTrue('Accepted') },
  'gateway.networking.k8s.io: Gateway': { ready: isTrue('Accepted', 'Programmed'), conventions: true },
  'gateway.networking.k8s.io: HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute': {
    perParent: true,
    waiting: [...isFalse('ResolvedRefs', 'Programmed'), ...isTrue('PartiallyInvalid')],
    ready: isTrue('Accepted'),
  },

  // Certificates and secrets
  'cert-manager.io: Certificate': {
    // This counts as failed because cert-manager does not retry for at least an hour.
    failed: falseFor('Issuing', /^Failed$/),
    ready: isTrue('Ready'),
  },
  'cert-manager.io: CertificateRequest': {
    failed: [...falseFor('Ready', /^(Failed|Denied)$/), ...isTrue('InvalidRequest', 'Denied')],
    ready: isTrue('Ready'),
  },
  'cert-manager.io: Issuer ClusterIssuer': READY,
  // The state `ready` only means that the order can now be finalized.
  'acme.cert-manager.io: Order Challenge': {
    failed: status('state', 'invalid', 'expired', 'errored'),
    ready: status('state', 'valid'),
  },
  'trust.cert-manager.io: Bundle': { ready: isTrue('Synced') },
  'external-secrets.io: ExternalSecret PushSecret': READY_ON_SUCCESS,
  'external-secrets.io: ClusterExternalSecret ClusterPushSecret SecretStore ClusterSecretStore': READY,
  'onepassword.com: OnePasswordItem': READY,
  'bitnami.com: SealedSecret': { ready: isTrue('Synced') },

  // Crossplane. Managed resources, composite resources and claims are found by their spec: see `knownKindOf`.
  'pkg.crossplane.io: Provider Configuration Function': { ready: isTrue('Installed', 'Healthy') },
  'apiextensions.crossplane.io: CompositeResourceDefinition': {
    waiting: isFalse('Offered'),
    ready: isTrue('Established'),
  },

  // Scaling and serving
  'keda.sh: ScaledObject ScaledJob': { paused: isTrue('Paused'), waiting: isTrue('Fallback'), ready: isTrue('Ready') },
  'serving.knative.dev: Service Configuration Revision': {
    // A Route is briefly false while its first Revision starts, so only the Revision's own failure is final.
    failed: [
      ...falseFor('ConfigurationsReady', /^RevisionFailed$/),
      ...falseFor('Ready', /^(RevisionFailed|ContainerMissing|ProgressDeadlineExceeded|ExitCode\d+)$/),
    ],
    ready: isTrue('Ready'),
  },
  'serving.knative.dev: Route DomainMapping': READY,
  'eventing.knative.dev: Broker Trigger': READY,
  'sources.knative.dev: ApiServerSource ContainerSource PingSource SinkBinding': READY,
  'messaging.knative.dev: Channel Subscription': READY,
  'flows.knative.dev: Parallel Sequence': READY,
  'core.spinkube.dev: SpinApp': { ready: isTrue('Available'), conventions: true },
  'serving.kserve.io: InferenceService': {
    waiting: status('modelStatus.transitionStatus', 'InProgress', 'BlockedByFailedLoad', 'InvalidSpec'),
    ready: isTrue('Ready'),
  },
  'karpenter.sh: NodeClaim': READY,

  // Flux
  'helm.toolkit.fluxcd.io: HelmRelease': FLUX,
  'kustomize.toolkit.fluxcd.io: Kustomization': FLUX,
  'source.toolkit.fluxcd.io: GitRepository OCIRepository Bucket HelmChart': FLUX,
  'source.toolkit.fluxcd.io: HelmRepository': { ...FLUX, exempt: [{ field: 'spec.type', is: ['oci'] }] },
  'image.toolkit.fluxcd.io: ImageRepository ImagePolicy ImageUpdateAutomation': FLUX,
  'notification.toolkit.fluxcd.io: Receiver': FLUX,

  // Monitoring and policy
  'monitoring.coreos.com: Prometheus PrometheusAgent Alertmanager ThanosRuler': {
    paused: [{ field: 'spec.paused', is: ['true'] }],
    ready: isTrue('Reconciled', 'Available'),
  },
  'grafana.integreatly.org: GrafanaDashboard GrafanaDatasource GrafanaFolder': {
    waiting: [...status('NoMatchingInstances', 'true'), ...isTrue('NoMatchingInstance')],
  },
  'kyverno.io: Policy ClusterPolicy': BY_CONVENTION,

  // Messaging and databases
  'kafka.strimzi.io: Kafka KafkaTopic KafkaUser KafkaConnect KafkaConnector KafkaBridge KafkaMirrorMaker2': {
    exempt: isTrue('Unmanaged'),
    failed: [{ condition: 'NotReady', reason: /^Invalid(Resource|Configuration)Exception$/ }],
    paused: isTrue('ReconciliationPaused'),
    waiting: isTrue('NotReady'),
    ready: isTrue('Ready'),
  },
  'kafka.strimzi.io: KafkaRebalance': {
    // One that only serves as a template gets no status.
    statusIsOptional: true,
    paused: isTrue('ProposalReady', 'Stopped', 'ReconciliationPaused'),
    waiting: isTrue('NotReady', 'PendingProposal', 'Rebalancing'),
    ready: isTrue('Ready'),
  },
  'rabbitmq.com: RabbitmqCluster': {
    generationNeedsSuccess: true,
    waiting: isFalse('ReconcileSuccess'),
    ready: isTrue('ReconcileSuccess', 'AllReplicasReady', 'ClusterAvailable'),
  },
  'rabbitmq.com: Binding Exchange Federation Permission Policy Queue Shovel User Vhost': READY_ON_SUCCESS,
  'rabbitmq.com: OperatorPolicy SchemaReplication SuperStream TopicPermission': READY_ON_SUCCESS,
  // A yellow cluster serves every shard, and one of a single node is never green.
  'elasticsearch.k8s.elastic.co: Elasticsearch': {
    ...ECK,
    ready: [...phase('Ready'), ...status('health', 'green', 'yellow')],
  },
  'kibana.k8s.elastic.co: Kibana': ECK,
  'apm.k8s.elastic.co: ApmServer': ECK,
  'beat.k8s.elastic.co: Beat': ECK,
  'agent.k8s.elastic.co: Agent': ECK,
  'logstash.k8s.elastic.co: Logstash': ECK,
  'postgresql.cnpg.io: Cluster': {
    exempt: [{ condition: 'cnpg.io/hibernation', reason: /^Hibernated$/ }],
    failed: [{ field: 'status.phase', is: /^(Cluster is (in an )?unrecoverable|Invalid cluster definition)/ }],
    paused: phase('Waiting for user action'),
    waiting: isFalse('Ready'),
    ready: phase('Cluster in healthy state'),
  },
  'postgresql.cnpg.io: Backup': { failed: phase('failed'), ready: phase('completed') },
  'postgresql.cnpg.io: Database Publication Subscription': {
    // In a replica cluster, these are not applied until it is promoted.
    exempt: status('message', 'waiting for the cluster to become primary'),
    generationNeedsSuccess: true,
    waiting: status('applied', 'false'),
    ready: status('applied', 'true'),
  },
  'acid.zalan.do: postgresql': {
    failed: status('PostgresClusterStatus', 'CreateFailed', 'UpdateFailed', 'DeleteFailed', 'Invalid'),
    ready: status('PostgresClusterStatus', 'Running'),
  },

  // Cluster API. The conditions differ between v1beta1 and v1beta2, and both follow the conventions.
  'cluster.x-k8s.io: Cluster Machine MachineSet MachineDeployment MachinePool': {
    failed: phase('Failed'),
    paused: [{ field: 'spec.paused', is: ['true'] }, ...isTrue('Paused')],
  },
  'controlplane.cluster.x-k8s.io: KubeadmControlPlane': BY_CONVENTION,

  // Operator Lifecycle Manager
  'operators.coreos.com: ClusterServiceVersion': { failed: phase('Failed'), ready: phase('Succeeded') },
  'operators.coreos.com: InstallPlan': {
    failed: phase('Failed'),
    paused: phase('RequiresApproval'),
    ready: phase('Complete'),
  },
  'operators.coreos.com: Subscription': {
    failed: isTrue('InstallPlanFailed'),
    paused: [{ condition: 'InstallPlanPending', reason: /^RequiresApproval$/ }],
    // Resolution also fails while the catalog, often of the same deploy, is starting.
    waiting: isTrue('ResolutionFailed', 'InstallPlanPending', 'CatalogSourcesUnhealthy'),
    ready: status('state', 'AtLatestKnown'),
  },
  'olm.operatorframework.io: ClusterExtension': {
    failed: falseFor('Progressing', /^(Blocked|InvalidConfiguration)$/),
    ready: isTrue('Installed'),
    conventions: true,
  },
  'operators.coreos.com: CatalogSource': { ready: status('connectionState.lastObservedState', 'READY') },

  // Ingress and meshes
  'projectcontour.io: HTTPProxy': {
    statusIsOptional: true,
    ready: status('currentStatus', 'valid'),
  },
  'gloo.solo.io: Proxy Settings Upstream UpstreamGroup': GLOO,
  'gateway.solo.io: Gateway MatchableHttpGateway RouteOption RouteTable VirtualHostOption VirtualService': GLOO,
  // The CRD's default status says `Pending`, and no controller replaces it.
  'configuration.konghq.com: KongPlugin KongClusterPlugin': {
    statusIsOptional: true,
    exempt: [{ field: 'plugin', is: /./ }],
  },
  'networking.gke.io: ManagedCertificate': {
    statusIsOptional: true,
    failed: status('certificateStatus', 'ProvisioningFailedPermanently'),
  },

  // Data processing
  'sparkoperator.k8s.io: SparkApplication': {
    failed: status('applicationState.state', 'FAILED'),
    ready: status('applicationState.state', 'RUNNING', 'SUCCEEDING', 'COMPLETED'),
  },
  'flink.apache.org: FlinkDeployment FlinkSessionJob': {
    exempt: [{ field: 'spec.job.state', is: ['suspended'] }],
    failed: status('lifecycleState', 'FAILED', 'ROLLED_BACK'),
    // A job that is deployed but not yet stable can still be rolled back.
    waiting: status('lifecycleState', 'CREATED', 'SUSPENDED', 'DEPLOYED'),
  },
  'minio.min.io: Tenant': { ready: status('currentState', 'Initialized') },

  // Kinds that always get a status, and follow the conventions
  'addons.cluster.x-k8s.io: ClusterResourceSet': BY_CONVENTION,
  'capabilities.3scale.net: ActiveDoc Application Backend CustomPolicyDefinition DeveloperAccount DeveloperUser OpenAPI Product':
    BY_CONVENTION,
  'core.humio.com: HumioAction HumioAlert HumioCluster HumioIngestToken HumioParser HumioRepository HumioView':
    BY_CONVENTION,
  'datadoghq.com: DatadogAgent': BY_CONVENTION,
  'infra.contrib.fluxcd.io: Terraform': BY_CONVENTION,
  'numaflow.numaproj.io: InterStepBufferService MonoVertex Pipeline': BY_CONVENTION,
  'opentelemetry.io: OpenTelemetryCollector': BY_CONVENTION,
  'pulumi.com: Stack': BY_CONVENTION,
  'apps.kruise.io: CloneSet StatefulSet DaemonSet': BY_CONVENTION,
  'apps.openshift.io: DeploymentConfig': BY_CONVENTION,
  'argoproj.io: EventBus EventSource Sensor': BY_CONVENTION,
  'camel.apache.org: Integration': BY_CONVENTION,
  'cdi.kubevirt.io: DataVolume': { exempt: phase('WaitForFirstConsumer', 'PendingPopulation') },
  'ceph.rook.io: CephCluster CephBlockPool CephFilesystem CephObjectStore': BY_CONVENTION,
  'clickhouse.altinity.com: ClickHouseInstallation': BY_CONVENTION,
  'clickhouse-keeper.altinity.com: ClickHouseKeeperInstallation': BY_CONVENTION,
  'grafana.integreatly.org: Grafana': BY_CONVENTION,
  'jaegertracing.io: Jaeger': BY_CONVENTION,
  'k8s.keycloak.org: Keycloak': READY,
  'k8s.mariadb.com: MariaDB Database User Grant': READY,
  'kiali.io: Kiali': BY_CONVENTION,
  'kubevirt.io: VirtualMachineInstance': BY_CONVENTION,
  'kubevirt.io: VirtualMachine': { exempt: status('printableStatus', 'Stopped') },
  'mongodbcommunity.mongodb.com: MongoDBCommunity': BY_CONVENTION,
  'nmstate.io: NodeNetworkConfigurationPolicy': BY_CONVENTION,
  'operator.victoriametrics.com: VMAgent VMAlert VMAlertmanager VMAuth VMCluster VMSingle': BY_CONVENTION,
  'pgv2.percona.com: PerconaPGCluster': BY_CONVENTION,
  'psmdb.percona.com: PerconaServerMongoDB': BY_CONVENTION,
  'pxc.percona.com: PerconaXtraDBCluster': BY_CONVENTION,
  'postgres-operator.crunchydata.com: PostgresCluster': BY_CONVENTION,
  'ray.io: RayCluster RayService': BY_CONVENTION,
  'services.cloud.sap.com: ServiceInstance ServiceBinding': {
    failed: isTrue('Failed'),
    ready: isTrue('Ready'),
    conventions: true,
  },
  'snapshot.storage.k8s.io: VolumeSnapshot': BY_CONVENTION,

  // Storage, backups and pipelines
  'longhorn.io: Volume': { waiting: status('robustness', 'faulted'), ready: status('state', 'attached', 'detached') },
  'longhorn.io: Backup': { failed: status('state', 'Error'), ready: status('state', 'Completed') },
  'velero.io: Backup Restore': VELERO,
  'velero.io: Schedule': { failed: phase('FailedValidation'), ready: phase('Enabled') },
  'tekton.dev: PipelineRun TaskRun': { failed: isFalse('Succeeded'), ready: isTrue('Succeeded') },
};

export const KNOWN_KINDS: ReadonlyMap<string, KindRule> = new Map(
  Object.entries(TABLE).flatMap(([key, rule]) => {
    const [group, ...kinds] = key.split(/:? /);
    return kinds.map((kind) => [`${kind}.${group}`, rule] as const);
  }),
);

/** Projects that have a group for each cloud service. The pattern is for the `apiVersion`. */
export const KNOWN_GROUPS: [RegExp, KindRule][] = [
  // Config Connector, but not its own settings.
  [/(?<!\bcore)\.cnrm\.cloud\.google\.com\//, READY],
  // Azure Service Operator. Its versions are dates, unlike those of other projects under azure.com.
  [
    /\.azure\.com\/v(1api)?\d{8}/,
    { failed: [{ condition: 'Ready', is: 'False', severity: 'Error' }], ready: isTrue('Ready') },
  ],
  // AWS Controllers for Kubernetes
  [
    /\.services\.k8s\.aws\//,
    { failed: isTrue('ACK.Terminal'), waiting: isTrue('ACK.Recoverable'), ready: isTrue('ACK.ResourceSynced') },
  ],
];

export const CROSSPLANE_RESOURCE: KindRule = {
  paused: falseFor('Synced', /^ReconcilePaused$/),
  waiting: isFalse('LastAsyncOperation'),
  ready: isTrue('Ready'),
  conventions: true,
};
