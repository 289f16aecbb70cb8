// The inputs of action.yml, read and checked once.
import { DURATION_FORM, parseDuration } from '../../base/duration.ts';
import { TazunaError } from '../../base/errors.ts';
import { suggestion } from '../../base/nearest.ts';
import { filePatternsOf } from './files.ts';

const COMMANDS = ['auto', 'check', 'plan', 'apply', 'drift', 'rollback', 'destroy', 'preview'] as const;
export const TOOLS = ['kustomize', 'helm', 'helmfile', 'oras', 'sops'] as const;
export type InstallableTool = (typeof TOOLS)[number];

export interface Inputs {
  command: (typeof COMMANDS)[number];
  file: string;
  /** The lines of `file`, unless it is the path of one file. */
  filePatterns: string[];
  environment?: string;
  environments: string[];
  maxParallel: number;
  tags: string[];
  only: string[];
  images: string[];
  kubeconfig?: string;
  context?: string;
  secretKey?: string;
  deployBranch?: string;
  prune: boolean;
  forceAdoption: boolean;
  skipUninstallHooks: boolean;
  autoRollback: boolean;
  timeout?: string;
  revision?: string;
  requireReviewedPlan: boolean;
  requiredApprovals: number;
  destructiveLabel: string;
  policyFiles: string[];
  planDigest?: string;
  overrideReason?: string;
  comment: boolean;
  /** The GitHub environment to record deployments in. */
  deployment?: string;
  /** Whether the input gave that name, and was not just `true`. */
  deploymentIsNamed: boolean;
  instance?: string;
  token?: string;
  toolVersions: Partial<Record<InstallableTool, string>>;
  toolsMirror?: string;
  otlpEndpoint?: string;
}

function invalid(name: string, value: string, form: string, hint = ''): TazunaError {
  return new TazunaError('usage', `The input ${name} is "${value}".${hint}`, { remedy: `Give ${form}.` });
}

/** An empty input has its default, so that an unset variable in a workflow turns no gate off. */
export function readInputs(getInput: (name: string) => string): Inputs {
  const text = (name: string): string | undefined => getInput(name).trim() || undefined;
  const list = (name: string): string[] =>
    getInput(name)
      .split(/[,\n]/)
      .map((item) => item.trim())
      .filter(Boolean);
  const checked = (name: string, isValid: (value: string) => boolean, form: string): string | undefined => {
    const value = text(name);
    if (value !== undefined && !isValid(value)) throw invalid(name, value, form);
    return value;
  };
  const flag = (name: string, fallback: boolean): boolean => {
    const value = checked(name, (given) => /^(true|false)$/i.test(given), 'true or false');
    return value === undefined ? fallback : value.toLowerCase() === 'true';
  };
  const isCount = (value: string): boolean => /^\d{1,9}$/.test(value);

  const word = text('command') ?? 'auto';
  const command = COMMANDS.find((known) => known === word);
  if (!command) throw invalid('command', word, `one of ${COMMANDS.join(', ')}`, suggestion(word, COMMANDS));
  const images = list('images');
  const badImage = images.find((image) => !/^[^=\s]+=\S+$/.test(image));
  if (badImage) throw invalid('images', badImage, 'NAME=REF, such as shop/api=shop/api:1.5.0');

  const file = text('file') ?? 'tazuna.yaml';
  const isPositive = (value: string): boolean => isCount(value) && Number(value) > 0;

  return {
    command,
    file,
    filePatterns: filePatternsOf(file),
    environment: text('environment'),
    environments: list('environments'),
    maxParallel: Number(checked('max-parallel', isPositive, 'a whole number, 1 or more') ?? 4),
    tags: list('tags'),
    only: list('only'),
    images,
    kubeconfig: text('kubeconfig'),
    context: text('context'),
    secretKey: text('secret-key'),
    deployBranch: text('deploy-branch')?.replace(/^refs\/heads\//, ''),
    prune: flag('prune', true),
    forceAdoption: flag('force-adoption', false),
    skipUninstallHooks: flag('skip-uninstall-hooks', false),
    autoRollback: flag('auto-rollback', false),
    timeout: checked('timeout', (value) => isCount(value) || parseDuration(value) !== undefined, DURATION_FORM),
    revision: checked('revision', isCount, 'a revision number that `tazuna history` lists'),
    requireReviewedPlan: flag('require-reviewed-plan', true),
    requiredApprovals: Number(checked('required-approvals', isCount, 'a whole number') ?? 0),
    destructiveLabel: text('destructive-label') ?? 'tazuna:allow-destructive',
    policyFiles: list('policy-file'),
    planDigest: text('plan-digest'),
    overrideReason: text('override-reason'),
    comment: flag('comment', true),
    deployment: deploymentEnvironment(text('deployment') ?? 'false', text('environment')),
    deploymentIsNamed: !/^(true|false)$/i.test(text('deployment') ?? 'false'),
    instance: text('instance'),
    token: text('github-token'),
    toolVersions: Object.fromEntries(TOOLS.map((tool) => [tool, text(`${tool}-version`)])),
    toolsMirror: text('tools-mirror'),
    otlpEndpoint: text('otlp-endpoint'),
  };
}

/** Whether the step is written for several targets, even if it finds only one. */
export function isFleet({ environments, filePatterns }: Pick<Inputs, 'environments' | 'filePatterns'>): boolean {
  return environments.length + filePatterns.length > 0;
}

/** Throws for inputs that make sense only for one target. */
export function assertFitsFleet({ command, environments, environment, context, revision }: Inputs): void {
  const other = (environment && 'environment') || (context && 'context');
  if (environments.length > 0 && other) {
    throw new TazunaError('usage', `The inputs environments and ${other} cannot be used together.`, {
      remedy: 'Remove one of them. Under environments, each takes its context from spec.environments.NAME.context.',
    });
  }
  const single = command === 'destroy' || command === 'preview' ? command : revision && 'The input revision';
  if (!single) return;
  throw new TazunaError('usage', `${single} takes one target.`, {
    remedy: 'Give one path in file, and use environment in place of environments.',
  });
}

function deploymentEnvironment(value: string, environment = 'production'): string | undefined {
  if (value.toLowerCase() === 'false') return undefined;
  return value.toLowerCase() === 'true' ? environment : value;
}
