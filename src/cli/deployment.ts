import { type DeployOptions, deploy } from '../engine/deploy.ts';
import type { Session } from '../engine/session/session.ts';
import { resultMarkdown } from '../report/markdown/result.ts';
import { planText } from '../report/text/plan.ts';
import { resultText } from '../report/text/result.ts';
import type { WriteFlags } from './run-flags.ts';
import type { Terminal } from './terminal.ts';

type Details = Pick<DeployOptions, 'command' | 'desiredStateOf'> & Partial<DeployOptions>;

/** Deploys, prints the plan and the result, and then throws the error that stopped the run, if any. */
export async function runDeployment(
  terminal: Terminal,
  session: Session,
  flags: WriteFlags,
  details: Details,
): Promise<void> {
  const isText = terminal.output === 'text';
  const { timeout: timeoutMs, actor, overrideReason, allowDestructive } = flags;
  const isWaived = overrideReason !== undefined || session.previewNamespace !== undefined;
  const destructiveAllowed = (details.allowDestructive ?? allowDestructive) || isWaived;
  const announce: DeployOptions['announce'] = (plan) => {
    if (!isText) return;
    terminal.show(plan, {
      text: (shown, { color }) => `${planText(shown, { color, destructiveAllowed })}\n`,
      markdown: () => '',
    });
  };
  const options = { timeoutMs, actor, overrideReason, allowDestructive, wait: true, announce, ...details };
  const { result, error, stdout } = await deploy(session, options);
  if (result.outcome === 'refused') announce(result.plan);
  terminal.show(result, { text: resultText, markdown: resultMarkdown });
  if (error !== undefined) throw error;
  if (stdout && isText) terminal.printUnredacted(stdout);
  else if (stdout) terminal.log.warn("A GenesisSecret's stdout output is printed only with --output text.");
}
