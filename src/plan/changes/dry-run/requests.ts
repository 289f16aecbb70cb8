// Asks the server what a write would do. Every request here carries `dryRun`.

import { setTimeout as sleep } from 'node:timers/promises';
import { hashJson, type Json, jsonEqual } from '../../../base/json.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { failedWith, type KubeError } from '../../../kube/kube-error.ts';
import { appliedFields, managersOf, unionOf, withoutFields } from '../../../objects/managed-fields.ts';
import { type KubeObject, refOf, withoutServerFields } from '../../../objects/object.ts';
import { predecessorsOf } from '../../../objects/ownership.ts';
import type { DryRun, Write } from '../../change.ts';
import type { ManifestContext } from '../../manifest-context.ts';

type Answer = { result: KubeObject; rejection?: undefined } | { result?: undefined; rejection: KubeError };

/** Long enough for a webhook to restart. Waiting longer is useless if this run has yet to start the webhook. */
const WEBHOOK_RETRIES_MS = [500, 1000, 2000];
const WEBHOOK_PATIENCE_MS = 10_000;

async function withWebhookRetries(request: () => Promise<KubeObject>): Promise<KubeObject> {
  const deadline = Date.now() + WEBHOOK_PATIENCE_MS;
  for (const delay of WEBHOOK_RETRIES_MS) {
    try {
      return await request();
    } catch (error) {
      if (!failedWith(error, 'webhook-down') || Date.now() > deadline) throw error;
      await sleep(delay);
    }
  }
  return request();
}

async function attempt(request: () => Promise<KubeObject>): Promise<Answer> {
  try {
    return { result: await withWebhookRetries(request) };
  } catch (error) {
    const isAnswer = failedWith(error, 'forbidden', 'not-found', 'conflict', 'immutable', 'webhook-down', 'rejected');
    if (isAnswer) return { rejection: error };
    throw error;
  }
}

/** Dry-runs a replacement as a JSON patch, so that planning needs no permission but `patch`. */
function previewReplacement(
  cluster: Cluster,
  live: KubeObject,
  target: KubeObject,
  manager: string,
): Promise<KubeObject> {
  const { labels = {}, annotations = {}, finalizers = [] } = target.metadata;
  const fields = Object.keys({ ...live, ...target }).filter(
    (field) => !['apiVersion', 'kind', 'metadata', 'status'].includes(field),
  );
  const set = (path: string, value: Json | undefined): Json =>
    value === undefined ? { op: 'remove', path } : { op: 'add', path, value };
  const patch = [
    ...Object.entries({ labels, annotations, finalizers }).map(([field, value]) => set(`/metadata/${field}`, value)),
    ...fields.map((field) => set(`/${field}`, target[field])),
  ];
  return cluster.patch(refOf(live), 'json', patch, { manager, dryRun: true });
}

/** Removes the previous tool's fields that the source lacks. The real takeover does that, but a dry run does not. */
function afterTakeover(applied: KubeObject, manager: string): KubeObject {
  const { names, fields } = predecessorsOf(applied, manager);
  const others = managersOf(applied).filter((entry) => entry.subresource || !names.includes(entry.manager));
  const kept = unionOf([appliedFields(applied, manager), ...others.map((entry) => entry.fields)]);
  return withoutFields(applied, fields, { 'f:metadata': {}, ...kept }) as KubeObject;
}

export function dryRunWrite(
  { write: { body, replacement }, live, takeover }: { write: Write; live?: KubeObject; takeover?: boolean },
  { cluster, manager }: ManifestContext,
): Promise<Answer> {
  return attempt(async () => {
    if (live && replacement) return previewReplacement(cluster, live, replacement, manager);
    const applied = await cluster.apply(withoutServerFields(body), { manager, dryRun: true });
    const target = takeover ? afterTakeover(applied, manager) : applied;
    // Some of the removed fields were only defaults. A second dry run lets the server put those back.
    return live && !jsonEqual(target, applied) ? previewReplacement(cluster, live, target, manager) : applied;
  });
}

/** Checks the object that a recreate will make, so that nothing is deleted for a replacement that is invalid. */
export async function dryRunRecreate(body: KubeObject, { cluster, manager }: ManifestContext): Promise<DryRun> {
  const { rejection } = await attempt(() => cluster.create(withoutServerFields(body), { manager, dryRun: true }));
  // The name, and any address, port or quota, are taken until the old object is gone.
  const isTaken =
    rejection?.failure === 'conflict' || /already allocated|exceeded quota/.test(rejection?.message ?? '');
  return !rejection || isTaken || rejection.failure === 'forbidden' ? 'passed' : rejection;
}

/** What the server would make of `body` if the object did not exist yet. Undefined if it will not say. */
export async function dryRunAsNew(
  body: KubeObject,
  { cluster, manager }: ManifestContext,
): Promise<KubeObject | undefined> {
  const metadata = { ...body.metadata, name: `dry-run-${hashJson(body.metadata.name).slice(0, 12)}` };
  const { result } = await attempt(() =>
    cluster.create(withoutServerFields({ ...body, metadata }), { manager, dryRun: true }),
  );
  return result;
}
