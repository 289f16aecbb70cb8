// The inputs of action.yml, read and checked once.
import { DURATION_FORM, parseDuration } from '../../base/duration.ts';
import { TazunaError } from '../../base/errors.ts';
import { suggestion } from '../../base/nearest.ts';

const COMMANDS = ['auto', 'check', 'plan', 'apply', 'drift', 'rollback', 'destroy'] as const;
export const TOOLS = ['kustomize', 'helm', 'helmfile', 'oras', 'sops'] as const;
export type InstallableTool = (typeof TOOLS)[number];

export interface Inputs {
  command: (typeof COMMANDS)[number];
  file: string;
  environment?: string;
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

  return {
    command,
    file: text('file') ?? 'tazuna.yaml',
    environment: text('environment'),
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
    instance: text('instance'),
    token: text('github-token'),
    toolVersions: Object.fromEntries(TOOLS.map((tool) => [tool, text(`${tool}-version`)])),
    toolsMirror: text('tools-mirror'),
    otlpEndpoint: text('otlp-endpoint'),
  };
}

function deploymentEnvironment(value: string, environment = 'production'): string | undefined {
  if (value.toLowerCase() === 'false') return undefined;
  return value.toLowerCase() === 'true' ? environment : value;
}
