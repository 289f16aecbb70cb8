/** Hints for what people type from habit with kubectl, Helm or Terraform, matched against commander's error. */
const HINTS: [RegExp, string][] = [
  [/unknown command '(diff|preview)'|unknown option '--dry-run/, '`tazuna plan` shows what would change.'],
  [/unknown command '(deploy|install|upgrade|sync)'/, '`tazuna apply` deploys.'],
  [/unknown command '(template|render)'/, '`tazuna build` prints the objects.'],
  [/unknown command '(lint|validate)'/, '`tazuna check` validates the file.'],
  [/unknown command '(encrypt|decrypt|edit)'/, 'Say of what: `tazuna secret values ...` or `tazuna secret file ...`.'],
  [/unknown option '--env(=.*)?'/, 'Choose an environment with -e.'],
  [/unknown option '(-n|--namespace|--set|--values)\b/, 'Namespaces and values are set in tazuna.yaml.'],
  [
    /too many arguments for 'apply'/,
    'Give an environment with -e, manifests with --only, and a saved plan with --plan.',
  ],
  [/too many arguments for '(plan|build|status|destroy)'/, 'Give an environment with -e, and manifests with --only.'],
];

export function withUsageHint(complaint: string): string {
  const hint = HINTS.find(([pattern]) => pattern.test(complaint))?.[1];
  return hint ? `${complaint.split('\n')[0]}\n  hint: ${hint}\n` : complaint;
}
