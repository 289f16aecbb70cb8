/** Quoted wherever YAML could take it for something other than this text. */
function scalar(text: string): string {
  return /^[a-z][\w./-]+$/i.test(text) && !/^(true|false|null)$/i.test(text) ? text : JSON.stringify(text);
}

/** A workflow that plans pull requests and applies merges. `file` is relative to the repository's root. */
export function starterWorkflow(file: string, environments: string[]): string {
  const matrix = `    strategy:
      fail-fast: false
      matrix:
        include:
${environments
  .map(
    (name) =>
      `          - environment: ${scalar(name)}\n            secret: KUBECONFIG_${name.toUpperCase().replace(/\W/g, '_')}\n`,
  )
  .join('')}`;
  const several = environments.length > 0;
  const inputs = [
    ...(file === 'tazuna.yaml' ? [] : [`file: ${scalar(file)}`]),
    ...(several ? [`environment: \${{ matrix.environment }}`] : []),
    `kubeconfig: \${{ ${several ? 'secrets[matrix.secret]' : 'secrets.KUBECONFIG'} }}`,
  ];
  return `name: Tazuna
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
  pull-requests: write
  statuses: write
  deployments: write
jobs:
  tazuna:
    runs-on: ubuntu-latest
${several ? matrix : ''}    steps:
      - uses: actions/checkout@v5
      - uses: org/tazuna-action@v1
        with:
${inputs.map((input) => `          ${input}\n`).join('')}`;
}
