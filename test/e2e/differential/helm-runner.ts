import { toolPath } from '../../support/tools.ts';
import { RELEASE, type Runner, writeChart } from './runner.ts';

export const runHelm: Runner = (sandbox, { action, chart, revision }, { helm }) => {
  writeChart(sandbox, chart);
  // Validation would parse the cluster's OpenAPI document once for each object.
  const source = [RELEASE, `./${RELEASE}`, '--disable-openapi-validation'];
  const args = {
    install: ['install', ...source, '--replace'],
    upgrade: ['upgrade', ...source],
    rollback: ['rollback', RELEASE, `${revision}`],
    uninstall: ['uninstall', RELEASE],
  }[action];
  const flags = [`--namespace=${sandbox.namespace}`, '--qps=1000', '--timeout=2m'];
  return sandbox.start(toolPath('helm', helm === 3 ? 'helm3' : 'main'), [...args, ...flags]).done;
};
