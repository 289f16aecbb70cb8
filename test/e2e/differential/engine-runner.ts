import { pathWithTools } from '../../support/tools.ts';
import { RELEASE, type Runner, writeChart } from './runner.ts';

export const runEngine: Runner = (sandbox, { action, chart, revision }, { helm }) => {
  sandbox.project({ manifests: [writeChart(sandbox, chart)] });
  const deploy = ['apply', '--sync'];
  const args = {
    install: deploy,
    upgrade: deploy,
    rollback: ['rollback', RELEASE, `${revision}`],
    uninstall: ['destroy', '--force'],
  }[action];
  const env = { PATH: pathWithTools(helm === 3 ? 'helm3' : 'main'), TAZUNA_DESTROY_EXECUTABLE: 'true' };
  return sandbox.tazuna(args, { env });
};
