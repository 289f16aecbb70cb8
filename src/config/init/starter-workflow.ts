import { slugOf } from '../resolve/names.ts';

/** Quoted wherever YAML could take it for something other than this text. */
function scalar(text: string): string {
  return /^[a-z][\w./-]+$/i.test(text) && !/^(true|false|null)$/i.test(text) ? text : JSON.stringify(text);
}

/**
 * A workflow that plans pull requests and applies merges: examples/workflows/single-cluster.yml, less its gates.
 * `file` is relative to the repository's root.
 */
export function starterWorkflow(file: string, environments: string[]): string {
  const several = environments.length > 0;
  // CI cannot reach a developer's own cluster.
  const chosen = environments.includes('local') ? '*, !local' : '*';
  // A concurrency group spans the repository, so two projects in one group would cancel each other's runs.
  const group = file === 'tazuna.yaml' ? '' : `-${slugOf(file)}`;
  const steps = (secret: string): string =>
    [
      '    steps:',
      '      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2',
      '        with:',
      '          persist-credentials: false',
      '      - uses: org/tazuna-action@v1',
      '        with:',
      ...(file === 'tazuna.yaml' ? [] : [`          file: ${scalar(file)}`]),
      ...(several ? [`          environments: '${chosen}'`] : []),
      `          kubeconfig: \${{ secrets.${secret} }}`,
    ].join('\n');
  const contexts = several ? '\n# Each holds the `context` of every environment in tazuna.yaml.' : '';
  return `# Plan on the pull request, apply on merge.
# PLAN_KUBECONFIG is a secret of the environment \`plan\`: the identity that \`tazuna rbac\` prints, which cannot write.
# DEPLOY_KUBECONFIG is a secret of the environment \`production\`, which only \`main\` may use.${contexts}
name: Deploy

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions: {}

jobs:
  plan:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    environment:
      name: plan
      deployment: false
    concurrency:
      group: plan${group}-\${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write
      statuses: write
${steps('PLAN_KUBECONFIG')}

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    concurrency: deploy${group}
    permissions:
      contents: read
      pull-requests: write
${steps('DEPLOY_KUBECONFIG')}
`;
}
