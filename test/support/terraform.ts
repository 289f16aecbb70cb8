// Real OpenTofu, with only its built-in provider, and a real S3 server on loopback.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { freePort, scratchFolder, startDaemon } from './daemon.ts';
import { eventually } from './eventually.ts';
import { NO_AWS_METADATA, run, toolPath } from './tools.ts';

export const BUCKET = 'states';
const KEYS = { accessKeyId: 'testbed', secretAccessKey: 'testbed-secret-key' };
export const AWS_KEYS = { AWS_ACCESS_KEY_ID: KEYS.accessKeyId, AWS_SECRET_ACCESS_KEY: KEYS.secretAccessKey };

/** Writes the files into `folder` and applies them there. */
export async function applyTofu(folder: string, files: Record<string, string>, workspace?: string): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const env = { HOME: folder, CHECKPOINT_DISABLE: '1', ...NO_AWS_METADATA, ...AWS_KEYS };
  const tofu = (...args: string[]) => run(toolPath('tofu', 'tfstate'), args, { cwd: folder, env });
  await tofu('init', '-input=false');
  if (workspace) await tofu('workspace', 'select', '-or-create', workspace);
  await tofu('apply', '-auto-approve', '-input=false');
}

export interface S3Server {
  endpoint: string;
  /** The `terraform` block that keeps a state under `key` in `BUCKET`. */
  backend(key: string): string;
  put(key: string, body: string | Buffer): Promise<unknown>;
  stop(): Promise<void>;
}

const PARTS = ['master', 'volume', 'filer', 's3'];
const PORT_FLAGS = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

/** Starts SeaweedFS with the empty bucket `BUCKET`. It accepts only `AWS_KEYS`. */
export async function startS3(): Promise<S3Server> {
  const folder = scratchFolder('tazuna-s3-');
  const at = (name: string) => join(folder.path, name);
  const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
  writeFileSync(at('s3.json'), JSON.stringify({ identities: [{ name: 'testbed', credentials, actions: ['Admin'] }] }));
  const ports = new Map<string, number>();
  for (const flag of PORT_FLAGS) ports.set(flag, await freePort());
  const flags = {
    ...Object.fromEntries(ports),
    ...{ ip: '127.0.0.1', 'ip.bind': '127.0.0.1', 's3.ip.bind': '127.0.0.1', 's3.port.iceberg': 0 },
    ...{ 'master.telemetry': false, 'master.peers': 'none', 'master.volumeSizeLimitMB': 128, 'volume.max': 32 },
    ...{ dir: folder.path, 'filer.localSocket': at('filer.sock'), 's3.localSocket': at('s3.sock') },
    ...{ s3: true, 's3.config': at('s3.json') },
  };
  const variables = Object.entries({ HOME: folder.path, ...NO_AWS_METADATA }).map((pair) => pair.join('='));
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const daemon = startDaemon('env', [...variables, toolPath('weed', 'tfstate'), 'server', ...args], at('log'));

  const endpoint = `http://127.0.0.1:${ports.get('s3.port')}`;
  const client = new S3Client({ endpoint, region: 'us-east-1', forcePathStyle: true, credentials: KEYS });
  const put = (Key: string, Body: string | Buffer) => client.send(new PutObjectCommand({ Bucket: BUCKET, Key, Body }));
  await eventually('the S3 server', async () => {
    daemon.assertRunning();
    await client.send(new CreateBucketCommand({ Bucket: BUCKET })).catch(() => {});
    return put('ready', 'yes').catch(() => false);
  });
  const backend = (key: string) => `terraform {
    backend "s3" {
      bucket = "${BUCKET}"
      key = "${key}"
      region = "us-east-1"
      endpoints = { s3 = "${endpoint}", sts = "${endpoint}", iam = "${endpoint}" }
      use_path_style = true
      skip_metadata_api_check = true
      skip_credentials_validation = true
      skip_requesting_account_id = true
    }
  }\n`;
  const stop = async () => {
    client.destroy();
    await daemon.stop();
    await folder.remove();
    // No flag moves these sockets.
    for (const part of PARTS)
      rmSync(`/tmp/seaweedfs-${part}-grpc-${ports.get(`${part}.port.grpc`)}.sock`, { force: true });
  };
  return { endpoint, backend, put, stop };
}
