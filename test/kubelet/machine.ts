import { join } from 'node:path';
import { type Api, ApiError, type Loose } from '../support/api.ts';
import { type ControlPlane, type ControlPlaneInfo, startControlPlane } from '../support/control-plane.ts';
import { type Daemon, freePort, startDaemon } from '../support/daemon.ts';
import { eventually } from '../support/eventually.ts';
import { base64 } from '../support/kubeconfig.ts';
import { object } from '../support/objects.ts';
import { REPO_ROOT, toolPath } from '../support/tools.ts';

/** Filled by scripts/setup-kubelet.sh. */
const MACHINE = join(REPO_ROOT, '.cache', 'kubelet');
const BOOT_DEADLINE_MS = 600_000;
const POLICY = 'loopback-nodes';

export const NODE = object('v1', 'Node', 'guest');

const addressed = (address: string): Loose => ({ addresses: [{ type: 'InternalIP', address }] });

/**
 * The API server dials a Node's address to read logs. The guest's own address would lead it into the host's network,
 * so the Node gets the address of the forwarded port, and a policy refuses any other.
 */
async function registerOnLoopback(api: Api): Promise<void> {
  await api.create(NODE);
  await api.patchStatus(NODE, addressed('127.0.0.1'));

  const version = 'admissionregistration.k8s.io/v1';
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['nodes', 'nodes/status'] };
  const validations = [{ expression: "object.status.addresses.all(each, each.address == '127.0.0.1')" }];
  const policy = { matchConstraints: { resourceRules: [rule] }, validations };
  await api.create(object(version, 'ValidatingAdmissionPolicy', POLICY, {}, { spec: policy }));
  const binding = { policyName: POLICY, validationActions: ['Deny'] };
  await api.create(object(version, 'ValidatingAdmissionPolicyBinding', POLICY, {}, { spec: binding }));

  const dryRun = `${await api.path(NODE)}/status?dryRun=All`;
  await eventually('the policy to refuse another address', () =>
    api.request('PATCH', dryRun, { status: addressed('127.0.0.2') }, 'application/merge-patch+json').then(
      () => false,
      (error) => error instanceof ApiError && error.message.includes(POLICY),
    ),
  );
}

/** `port` is the kubelet's, both in the guest and on the host's loopback. */
function qemuArguments({ url, ca, tokens }: ControlPlaneInfo, port: number): string[] {
  const network = [
    // `restrict` drops all that the guest sends, except through the two forwardings.
    'user,model=virtio-net-pci,restrict=on,ipv6=off',
    `hostfwd=tcp:127.0.0.1:${port}-10.0.2.15:${port}`,
    // A forwarding to a port would carry only one connection. A command runs once for each.
    `guestfwd=tcp:10.0.2.100:6443-cmd:'${join(MACHINE, 'busybox')}' nc 127.0.0.1 ${new URL(url).port}`,
  ];
  const kernel = 'console=ttyS0 quiet panic=-1 mitigations=off root=/dev/nvme0n1 rootwait rw init=/init';
  return [
    ...'-nodefaults -no-reboot -display none -serial file:/dev/stdout -accel tcg -smp 1 -m 1024'.split(' '),
    ...['-kernel', join(MACHINE, 'kernel')],
    ...['-append', `${kernel} AUTHORITY=${base64(ca)} TOKEN=${tokens.kubelet} PORT=${port}`],
    ...['-drive', `file=${join(MACHINE, 'disk')},format=raw,if=none,id=disk,snapshot=on`],
    ...['-device', 'nvme,drive=disk,serial=disk'],
    ...['-nic', network.join(',')],
  ];
}

/** A control plane and a scheduler on loopback, with one node: a real kubelet and containerd in a qemu machine. */
export async function startClusterWithMachine(): Promise<Pick<ControlPlane, 'info' | 'stop'>> {
  const plane = await startControlPlane();
  const { api, info } = plane;
  const daemons: Daemon[] = [];
  const stop = async (): Promise<void> => {
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    await plane.stop();
  };
  try {
    await registerOnLoopback(api);
    const scheduler = [`--kubeconfig=${info.kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
    daemons.push(startDaemon(toolPath('kube-scheduler'), scheduler, join(info.folder, 'kube-scheduler.log')));
    const qemu = ['qemu-system-x86_64', ...qemuArguments(info, await freePort())];
    daemons.push(startDaemon('nice', qemu, join(info.folder, 'guest.log')));
    const isReady = async (): Promise<boolean> => {
      for (const daemon of daemons) daemon.assertRunning();
      const { conditions = [] } = (await api.get(NODE)).status;
      return conditions.some(({ type, status }: Loose) => type === 'Ready' && status === 'True');
    };
    await eventually('the guest to be a ready node', isReady, BOOT_DEADLINE_MS);
    return { info, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
