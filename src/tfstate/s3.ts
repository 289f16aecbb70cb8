// Downloads a state through the AWS SDK. Only this file imports the SDK, and it is loaded on first use.
import type { Readable } from 'node:stream';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { type ErrorCode, messageOf, TazunaError } from '../base/errors.ts';
import { MAX_STATE_BYTES, type S3Backend } from './backend.ts';

const CONNECT_TIMEOUT_MS = 3000;
const TIMEOUT_MS = 30_000;

type Explanation = [code: ErrorCode, fault: string, remedy: string];

const REJECTED: Explanation = [
  'secret',
  'S3 rejects the AWS credentials',
  'Check them, and that they have not expired.',
];
const OTHER_REGION: Explanation = ['config', 'the bucket is in another region', "Set s3.region to the bucket's."];

/** By the error's name. The code `secret` means that the run lacks access, and not that the file is wrong. */
const EXPLANATIONS: Record<string, Explanation> = {
  NoSuchBucket: ['config', 'the bucket does not exist', 'Check s3.bucket.'],
  NoSuchKey: ['config', 'the bucket has no such key', 'Check s3.key, s3.workspace and s3.workspaceKeyPrefix.'],
  AccessDenied: [
    'secret',
    'access is denied',
    'Allow s3:GetObject, and kms:Decrypt for a KMS key. Without s3:ListBucket, a wrong key looks like this too.',
  ],
  InvalidAccessKeyId: REJECTED,
  SignatureDoesNotMatch: REJECTED,
  ExpiredToken: REJECTED,
  PermanentRedirect: OTHER_REGION,
  AuthorizationHeaderMalformed: OTHER_REGION,
};

function explain(error: unknown, timedOut: boolean): Explanation {
  const {
    name = '',
    code = '',
    $metadata,
  } = error as NodeJS.ErrnoException & { $metadata?: { httpStatusCode?: number } };
  // Later lines may be the output of a credential program.
  const [detail = ''] = (messageOf(error) || code).split('\n', 1);
  if (name === 'CredentialsProviderError') {
    const remedy = 'Give the run AWS credentials, as aws-actions/configure-aws-credentials does, or set s3.profile.';
    return ['secret', `there are no AWS credentials (${detail})`, remedy];
  }
  if (/region is missing/i.test(detail)) return ['secret', 'no AWS region is set', 'Set s3.region, or AWS_REGION.'];
  const status = $metadata?.httpStatusCode;
  const failure = status ? `the server answered with status ${status}` : 'the request failed';
  const fault = timedOut ? `S3 did not send it within ${TIMEOUT_MS / 1000} seconds` : `${failure} (${detail})`;
  return EXPLANATIONS[name] ?? ['secret', fault, 'Check the network, s3.endpoint and s3.usePathStyle.'];
}

function checkSize(bytes: number): void {
  if (bytes <= MAX_STATE_BYTES) return;
  throw new TazunaError('config', `it is larger than the limit of ${MAX_STATE_BYTES / 2 ** 20} MiB`, {
    remedy: 'Check that this is the right object, or split the state.',
  });
}

export async function downloadState(backend: S3Backend, cancelled: AbortSignal): Promise<Buffer> {
  const { bucket: Bucket, key: Key, region, profile, endpoint, usePathStyle: forcePathStyle } = backend;
  const agent = { keepAlive: false, proxyEnv: process.env };
  const requestHandler = { connectionTimeout: CONNECT_TIMEOUT_MS, httpAgent: agent, httpsAgent: agent };
  // The SDK warns that its later versions need a newer Node, which does not concern users of a bundle.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const client = new S3Client({ region, profile, endpoint, forcePathStyle, requestHandler });
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const abortSignal = AbortSignal.any([cancelled, timeout]);
  try {
    const { Body, ContentLength = 0 } = await client.send(new GetObjectCommand({ Bucket, Key }), { abortSignal });
    checkSize(ContentLength);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of Body as Readable) {
      size += chunk.length;
      checkSize(size);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (cause) {
    cancelled.throwIfAborted();
    if (cause instanceof TazunaError) throw cause;
    const [code, fault, remedy] = explain(cause, timeout.aborted);
    throw new TazunaError(code, fault, { remedy, cause });
  } finally {
    client.destroy();
  }
}
