import { expect, test } from 'vitest';
import { readinessOf } from '../../../src/objects/health/readiness.ts';

/** Each is `Type`, `Type=Status` or `Type=Status:Reason`. */
const said = (text: string, more: object = {}) => ({
  conditions: text.split(' ').map((one) => {
    const [type, status = 'True', reason] = one.split(/[=:]/);
    return { type, status, reason, ...more };
  }),
});

function judge(groupKind: string, status?: object, spec: object = {}, annotations = {}) {
  const [name, version = 'v1'] = groupKind.split('/');
  const [kind, ...group] = name.split('.');
  const metadata = { name: 'x', namespace: 'shop', generation: 2, annotations };
  return readinessOf({ apiVersion: `${group.join('.')}/${version}`, kind, metadata, spec, status });
}

const ROLLOUT = 'Rollout.argoproj.io';
const ROUTE = 'HTTPRoute.gateway.networking.k8s.io';
const pausing = (pause: object) => ({ strategy: { canary: { steps: [{ pause }] } } });
const parent = (name: string, text: string, more = {}) => ({ parentRef: { name }, ...said(text, more) });
const toEdge = { parentRefs: [{ name: 'edge' }] };

test.each([
  [ROLLOUT, 'ready', { phase: 'Healthy', observedGeneration: '2' }],
  [ROLLOUT, 'waiting', { phase: 'Degraded', observedGeneration: '1' }],
  [ROLLOUT, 'failed', { phase: 'Degraded', ...said('Available') }],
  [ROLLOUT, 'paused', { phase: 'Paused', currentStepIndex: 0 }, pausing({})],
  [ROLLOUT, 'waiting', { phase: 'Paused', currentStepIndex: 0 }, pausing({ duration: '1m' })],
  [ROLLOUT, 'waiting', undefined],
  [ROLLOUT, 'waiting', { phase: 'Paused', controllerPause: true, currentStepIndex: 0 }, pausing({})],
  [
    ROLLOUT,
    'paused',
    { phase: 'Paused', currentStepIndex: 0, pauseConditions: [{ reason: 'InconclusiveAnalysisRun' }] },
    pausing({ duration: '1m' }),
  ],
  ['CommitStatus.promoter.argoproj.io', 'ready', { phase: 'failure', ...said('Ready') }],
  ['PromotionStrategy.promoter.argoproj.io', 'waiting', undefined],
  ['Canary.flagger.app', 'paused', { phase: 'WaitingPromotion' }],
  ['Gateway.gateway.networking.k8s.io', 'ready', said('Accepted Programmed')],
  ['Gateway.gateway.networking.k8s.io', 'waiting', said('Accepted')],
  [
    'Gateway.gateway.networking.k8s.io',
    'waiting',
    { ...said('Accepted Programmed'), listeners: [said('ResolvedRefs=False')] },
  ],
  ['ReferenceGrant.gateway.networking.k8s.io', 'ready', undefined],
  [ROUTE, 'ready', { parents: [parent('edge', 'Accepted ResolvedRefs'), parent('former', 'Accepted=False')] }, toEdge],
  [ROUTE, 'waiting', { parents: [parent('edge', 'Accepted ResolvedRefs=False')] }, toEdge],
  [ROUTE, 'waiting', { parents: [parent('edge', 'Accepted', { observedGeneration: 1 })] }, toEdge],
  [ROUTE, 'waiting', { parents: [parent('former', 'Accepted')] }, toEdge],
  ['CertificateRequest.cert-manager.io', 'failed', said('Ready=False:Denied')],
  ['CertificateRequest.cert-manager.io', 'waiting', said('Ready=False:Pending')],
  ['Order.acme.cert-manager.io', 'waiting', { state: 'ready' }],
  ['Order.acme.cert-manager.io', 'failed', { state: 'errored' }],
  ['ExternalSecret.external-secrets.io', 'waiting', { syncedResourceVersion: '1-abc', ...said('Ready') }],
  ['ExternalSecret.external-secrets.io', 'ready', { syncedResourceVersion: '2-abc', ...said('Ready') }],
  ['SealedSecret.bitnami.com', 'waiting', said('Synced=False')],
  ['Bucket.s3.aws.upbound.io', 'waiting', said('Ready Synced=False:ReconcileError'), { forProvider: {} }],
  ['Bucket.s3.aws.upbound.io', 'waiting', undefined, { forProvider: {} }],
  ['ProviderConfig.aws.upbound.io', 'ready', undefined],
  ['Database.example.com', 'waiting', undefined, { compositeDeletePolicy: 'Background' }],
  ['Database.example.com', 'paused', said('Ready Synced=False:ReconcilePaused'), { crossplane: {} }],
  ['Provider.pkg.crossplane.io', 'waiting', said('Installed')],
  ['ScaledObject.keda.sh', 'ready', said('Ready Active=False')],
  ['Service.serving.knative.dev', 'failed', said('ConfigurationsReady=False:RevisionFailed Ready=False')],
  ['Service.serving.knative.dev', 'waiting', said('Ready=Unknown')],
  ['PingSource.sources.knative.dev', 'waiting', undefined],
  ['HelmRelease.helm.toolkit.fluxcd.io', 'failed', said('Stalled Ready=False')],
  ['HelmRepository.source.toolkit.fluxcd.io', 'ready', { observedGeneration: -1 }, { type: 'oci' }],
  ['Prometheus.monitoring.coreos.com', 'waiting', said('Available=Degraded Reconciled')],
  ['Prometheus.monitoring.coreos.com', 'waiting', said('Available Reconciled=Unknown')],
  ['Prometheus.monitoring.coreos.com', 'paused', said('Available Reconciled'), { paused: true }],
  ['GrafanaDashboard.grafana.integreatly.org', 'waiting', said('NoMatchingInstance')],
  ['GrafanaDashboard.grafana.integreatly.org', 'ready', said('DashboardSynchronized')],
  ['ServiceMonitor.monitoring.coreos.com', 'ready', undefined],
  ['Kafka.kafka.strimzi.io', 'failed', said('NotReady=True:InvalidResourceException')],
  ['Kafka.kafka.strimzi.io', 'paused', said('ReconciliationPaused')],
  ['KafkaTopic.kafka.strimzi.io', 'ready', said('Unmanaged')],
  ['KafkaRebalance.kafka.strimzi.io', 'paused', said('ProposalReady')],
  ['KafkaRebalance.kafka.strimzi.io', 'ready', undefined],
  ['RabbitmqCluster.rabbitmq.com', 'waiting', said('AllReplicasReady ClusterAvailable ReconcileSuccess=False')],
  ['Elasticsearch.elasticsearch.k8s.elastic.co', 'waiting', { phase: 'ApplyingChanges', health: 'green' }],
  ['Cluster.postgresql.cnpg.io', 'ready', { phase: 'Cluster in healthy state' }],
  ['Cluster.postgresql.cnpg.io', 'failed', { phase: 'Invalid cluster definition' }],
  [
    'Cluster.postgresql.cnpg.io',
    'failed',
    { phase: 'Cluster is in an unrecoverable state, needs manual intervention' },
  ],
  ['Backup.postgresql.cnpg.io', 'waiting', { phase: 'running' }],
  ['Database.postgresql.cnpg.io', 'ready', { applied: true, observedGeneration: 2 }],
  ['Database.postgresql.cnpg.io', 'ready', { message: 'waiting for the cluster to become primary' }],
  ['Logstash.logstash.k8s.elastic.co', 'waiting', undefined],
  ['Cluster.cluster.x-k8s.io', 'waiting', { phase: 'Provisioned', ...said('Available RollingOut') }],
  ['Cluster.cluster.x-k8s.io/v1beta2', 'waiting', { phase: 'Provisioned' }],
  ['Cluster.cluster.x-k8s.io/v1beta2', 'ready', { phase: 'Provisioned', ...said('Available') }],
  ['Cluster.cluster.x-k8s.io/v1beta1', 'ready', { phase: 'Provisioned', ...said('Ready') }],
  ['MachinePool.cluster.x-k8s.io', 'ready', { phase: 'Scaling', ...said('InfrastructureReady') }],
  ['MachinePool.cluster.x-k8s.io', 'waiting', { phase: 'ScalingUp', ...said('InfrastructureReady') }],
  ['SQLInstance.sql.cnrm.cloud.google.com', 'waiting', undefined],
  ['ConfigConnectorContext.core.cnrm.cloud.google.com', 'ready', undefined],
  ['Bucket.s3.services.k8s.aws', 'failed', said('ACK.Terminal')],
  ['FieldExport.services.k8s.aws', 'ready', undefined],
  ['ResourceGroup.resources.azure.com/v1api20200601', 'failed', said('Ready=False', { severity: 'Error' })],
  ['ResourceGroup.resources.azure.com/v1api20200601', 'waiting', said('Ready=False', { severity: 'Warning' })],
  ['Settings.other.azure.com', 'ready', undefined],
  ['Subscription.operators.coreos.com', 'paused', said('InstallPlanPending=True:RequiresApproval')],
  [
    'Subscription.operators.coreos.com',
    'ready',
    { installedCSV: 'a.v1', ...said('InstallPlanPending=True:RequiresApproval') },
  ],
  ['InstallPlan.operators.coreos.com', 'paused', { phase: 'RequiresApproval' }],
  ['ClusterExtension.olm.operatorframework.io', 'ready', said('Installed Progressing=True:Succeeded')],
  ['ClusterExtension.olm.operatorframework.io', 'waiting', said('Installed Progressing=True:Retrying')],
  ['ClusterExtension.olm.operatorframework.io', 'failed', said('Installed Progressing=False:Blocked')],
  ['HTTPProxy.projectcontour.io', 'waiting', { currentStatus: 'NotReconciled' }],
  [
    'FlinkDeployment.flink.apache.org',
    'failed',
    { lifecycleState: 'ROLLED_BACK', jobManagerDeploymentStatus: 'READY' },
  ],
  ['FlinkDeployment.flink.apache.org', 'waiting', { lifecycleState: 'DEPLOYED', jobManagerDeploymentStatus: 'READY' }],
  ['FlinkDeployment.flink.apache.org', 'ready', { lifecycleState: 'STABLE', jobManagerDeploymentStatus: 'READY' }],
  [
    'FlinkDeployment.flink.apache.org',
    'ready',
    { jobManagerDeploymentStatus: 'MISSING' },
    { job: { state: 'suspended' } },
  ],
  ['KongPlugin.configuration.konghq.com', 'ready', undefined],
])('%s is %s with the status %j', (groupKind, state, status, spec = {}) => {
  expect(judge(groupKind, status, spec).state).toBe(state);
});

test.each([
  ['waiting', said('Ready Synced=False')],
  ['waiting', said('Available Degraded')],
  ['ready', said('Available Degraded=False Progressing=False:AsExpected')],
  ['waiting', said('Available Progressing=True:Updating')],
  ['ready', said('Available Progressing=True:NewReplicaSetAvailable')],
  ['waiting', said('Available Progressing=False:ProgressDeadlineExceeded')],
  ['waiting', said('DatabaseReady=False')],
  ['ready', said('Ready BackupReady=False')],
  ['ready', said('BackupReady=False:Disabled')],
  ['ready', said('NoErrors ProvisioningSucceeded')],
  ['waiting', said('NotReady')],
  ['waiting', said('ReconcileFailed')],
  ['failed', said('Failed')],
  ['waiting', said('Complete=True:JobFailed')],
  ['ready', said('Ready=False Ready')],
  ['waiting', { ancestors: [said('Accepted=False')] }],
  ['ready', { history: [said('Ready=False')] }],
  ['waiting', { members: { east: { state: 'Rejected' } } }],
  ['failed', { phase: 'CREATE_FAILED' }],
  ['waiting', { phase: 'Error' }],
  ['waiting', { clusterState: 'Upgrading' }],
  ['paused', { phase: 'Paused' }],
  ['waiting', { error: { message: 'quota' } }],
  ['ready', { error: '', errors: [] }],
  ['waiting', { ready: false }],
  ['waiting', { applied: false }],
  ['waiting', { errMsg: 'refused' }],
  ['waiting', { ready: '1/3' }],
  ['ready', { ready: '3/3', backupsKept: '1/7' }],
  ['waiting', { scale: { statusReplicas: '0/1' } }],
  ['waiting', { phase: 'RolledBack' }],
  ['waiting', { phase: 'Cancelled' }],
  ['waiting', said('Available Remediating')],
  ['ready', said('WorkersPaused WorkersHealthy=Unknown')],
  ['ready', { backupState: 'NotConfigured' }],
  ['ready', { observedGeneration: 0, phase: 'Ready' }],
  ['waiting', { observedGeneration: 0 }],
  ['waiting', { observedGeneration: '1', phase: 'Failed' }],
  ['ready', { observedGeneration: '7c9f5d8b6', phase: 'Ready' }],
  ['waiting', said('Failed', { observedGeneration: 1 })],
])('an unknown kind is %s with the status %j', (state, status) => {
  expect(judge('Widget.example.com', status).state).toBe(state);
});

test("a verdict carries the object's own message", () => {
  expect(judge(ROLLOUT, { phase: 'Degraded', message: 'aborted' }).reason).toBe('status.phase is Degraded (aborted)');
});

test('a kind that records a generation only on success shows its error', () => {
  const status = { syncedResourceVersion: '1-abc', ...said('Ready=False:SecretSyncedError') };
  expect(judge('ExternalSecret.external-secrets.io', status).reason).toBe('Ready is False (SecretSyncedError)');
});

test.each([
  ['3', 'waiting'],
  ['4', 'ready'],
])('a Rollout that has seen generation %s of its Deployment, out of 4, is %s', (workloadObservedGeneration, state) => {
  const annotations = { 'rollout.argoproj.io/workload-generation': '4' };
  expect(judge(ROLLOUT, { phase: 'Healthy', workloadObservedGeneration }, {}, annotations).state).toBe(state);
});
