// Takes examples/shop through a pull request and its merge, on a local control plane and the GitHub stand-in.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import colors from 'picocolors';
import type { Files, PullRequest, WorkflowEvent } from '../support/github/repository.ts';
import { runAction, writeFiles } from '../support/github/runner.ts';
import { GitHub } from '../support/github/server.ts';
import { Sandbox } from '../support/sandbox.ts';
import { startTestbed } from '../support/testbed.ts';
import { REPO_ROOT, toolPath } from '../support/tools.ts';
import { commentPage } from './comment-page.ts';

const OUTPUT = join(REPO_ROOT, '.cache', 'demo');

const INGRESS = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
spec:
  rules:
    - host: shop.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: api
                port:
                  number: 80
`;

function readFiles(folder: string): Files {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}

function release(files: Files): Files {
  return {
    'app/ingress.yaml': INGRESS,
    'app/settings.toml': files['app/settings.toml'].replace('gift_cards = false', 'gift_cards = true'),
    'app/kustomization.yaml': files['app/kustomization.yaml']
      .replace('1.4.1', '1.5.0')
      .replace('count: 2', 'count: 3')
      .replace('  - api.yaml\n', '  - api.yaml\n  - ingress.yaml\n'),
  };
}

function heading(text: string): void {
  console.log(`\n${colors.bold(colors.cyan(`== ${text}`))}\n`);
}

/** Without its hidden first line. */
function lastComment({ comments }: PullRequest): string {
  return comments.at(-1)?.body.replace(/^.*\n/, '') ?? '';
}

async function tour(sandbox: Sandbox, github: GitHub, kubeconfig: string): Promise<void> {
  const { repository } = github;
  const run = async (event: WorkflowEvent): Promise<string> => {
    const { code, log } = await runAction(sandbox, github, event, { inputs: { kubeconfig } });
    if (code !== 0) throw new Error(`The action failed:\n${log}`);
    return (colors.isColorSupported ? log : stripVTControlCharacters(log))
      .replace(/^::.*\n/gm, '')
      .replace(/\n{3,}/g, '\n\n');
  };

  heading('A first pull request installs the shop');
  const shop = readFiles(join(REPO_ROOT, 'examples', 'shop'));
  const install = repository.open(shop);
  await run(repository.pullRequestEvent(install));
  await run(repository.merge(install));
  console.log(await sandbox.kubectl(['get', 'deployments,services,persistentvolumeclaims', '--namespace=shop']));

  heading('A second one releases 1.5.0, and gets this comment');
  const pull = repository.open(release(shop));
  await run(repository.pullRequestEvent(pull));
  const comment = lastComment(pull);
  console.log(comment);
  writeFiles(OUTPUT, { 'comment.md': comment, 'comment.html': commentPage(comment) });

  heading('Its merge applies that plan, and waits for the rollout');
  console.log((await run(repository.merge(pull, 'squash'))).trim());

  heading('The pull request is told');
  console.log(lastComment(pull));
  console.log(await sandbox.kubectl(['get', 'deployments,pods,ingresses', '--namespace=shop']));
  console.log(`The plan comment is saved as ${join(OUTPUT, 'comment.md')}, and as comment.html beside it.`);
}

async function stayUp(sandbox: Sandbox, github: GitHub, kubeconfig: string): Promise<void> {
  writeFiles(sandbox.dir, github.repository.tip().files);
  heading('The cluster stays up until you press Ctrl-C. In another terminal:');
  console.log(`export KUBECONFIG='${kubeconfig}' PATH='${join(toolPath('kubectl'), '..')}':"$PATH"`);
  console.log(`alias tazuna="node '${join(sandbox.testbed.actionFolder, 'dist', 'tazuna.js')}'"`);
  console.log(`cd '${sandbox.dir}'`);
  console.log('tazuna status    # then edit app/, and run: tazuna plan');
  // The listeners stay: npm and tsx pass Ctrl-C on again, which must not cut the cleanup short.
  await new Promise((done) => process.on('SIGINT', done).on('SIGTERM', done));
}

const { keep } = parseArgs({ options: { keep: { type: 'boolean' } } }).values;
heading('Building the action and starting a Kubernetes control plane');
const { testbed, stop } = await startTestbed();
const [sandbox, github] = await Promise.all([Sandbox.create(testbed), GitHub.start()]);
try {
  const kubeconfig = sandbox.writeKubeconfig({ context: 'shop-production', namespace: 'shop' });
  await tour(sandbox, github, kubeconfig);
  if (keep) await stayUp(sandbox, github, kubeconfig);
} finally {
  await Promise.all([github.stop(), sandbox.dispose()]);
  await stop();
}
