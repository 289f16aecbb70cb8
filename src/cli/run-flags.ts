// The flags of the commands that render, plan or write, and their translation for the engine.

import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Selection } from '../config/selection.ts';
import type { ApplyRequest } from '../desired/desired-state.ts';
import type { BuildRequest } from '../engine/commands/build.ts';
import { durationMs, positiveInteger, withOutput, withPolicyFiles, withSelection } from './flags.ts';

function imageAssignment(text: string, earlier: ReadonlyMap<string, string> = new Map()): Map<string, string> {
  const [, name, ref] = /^([^=\s]+)=(\S+)$/.exec(text.trim()) ?? [];
  if (!name || !ref) throw new InvalidArgumentError('Write NAME=REF, such as api=ghcr.io/acme/api:1.5.0.');
  return new Map(earlier).set(name, ref);
}

export interface RenderFlags {
  image?: Map<string, string>;
  offline?: boolean;
  cache: boolean;
}

export function withRenderFlags(command: Command): Command {
  return withSelection(command)
    .option('--image <name=ref>', 'set an image, named by its repository or container; repeatable', imageAssignment)
    .addOption(new Option('--offline', 'use only cached OCI artifacts').conflicts('cache'))
    .option('--no-cache', 'pull OCI artifacts afresh');
}

export function buildRequestOf(flags: RenderFlags): BuildRequest {
  const cache = flags.offline ? 'offline' : flags.cache ? 'use' : 'refresh';
  return { images: flags.image ?? new Map(), cache };
}

export function withConcurrency(command: Command): Command {
  return command.option('--concurrency <n>', 'the most requests in flight (default: 64)', positiveInteger);
}

export function withNoWait(command: Command): Command {
  return command.option('--no-wait', 'do not wait for rollouts, except where order needs it');
}

export interface PlanFlags extends RenderFlags {
  sync?: boolean;
  prune?: boolean;
  forceAdoption?: boolean;
  skipUninstallHooks?: boolean;
  optionalImages?: boolean;
  commit?: string;
  policyFile?: string[];
  wait: boolean;
  concurrency?: number;
}

export function withPlanFlags(command: Command): Command {
  withPolicyFiles(withConcurrency(withOutput(withRenderFlags(command))))
    .option('--sync', 'leave a manifest alone when nothing in it differs from the cluster')
    .option('--prune', 'delete what is no longer rendered')
    .option('--skip-uninstall-hooks', 'prune a manifest that left the file without running its uninstall hooks')
    .option('--force-adoption', 'take objects that belong to another project or Helm release')
    .option('--optional-images', 'let an --image match nothing, as when several targets are given the same')
    .option('--commit <sha>', 'the commit that is being deployed; an apply records it');
  return withNoWait(command);
}

export function applyRequestOf(selection: Selection, flags: Omit<PlanFlags, 'wait'>): ApplyRequest {
  const { sync = false, prune = false, forceAdoption = false, commit, skipUninstallHooks, optionalImages } = flags;
  return {
    ...selection,
    ...buildRequestOf(flags),
    sync,
    prune,
    forceAdoption,
    commit,
    skipUninstallHooks,
    optionalImages,
  };
}

export interface WriteFlags {
  timeout?: number;
  actor?: string;
  overrideReason?: string;
  allowDestructive?: boolean;
  concurrency?: number;
}

export function withWriteFlags(command: Command): Command {
  return command
    .option(
      '--timeout <duration>',
      'the deadline of each wait, unless its manifest sets one (default: 10m)',
      durationMs,
    )
    .option('--actor <name>', 'who to record as the deployer (default: the local user)')
    .option('--override-reason <text>', 'allow destructive changes and what the checks deny, and record why');
}

export function withGateFlags(command: Command): Command {
  return command.option('--allow-destructive', 'allow deleting namespaces, CRDs, volumes and protected kinds');
}
