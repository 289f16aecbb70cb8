// What apply, rollback and destroy print.
import { type Deployment, deploy } from '../engine/deploy.ts';
import type { Site } from '../engine/session/session.ts';
import { resultMarkdown } from '../report/markdown/result.ts';
import { planText } from '../report/text/plan.ts';
import { resultText } from '../report/text/result.ts';
import type { WriteFlags } from './run-flags.ts';
import type { Session } from './terminal.ts';

type Details = Pick<Deployment, 'command' | 'goalOf'> & Partial<Deployment>;

/** Throws what stopped the run, once its result is shown. */
export async function runDeployment(session: Session, site: Site, flags: WriteFlags, details: Details): Promise<void> {
  const isText = session.output === 'text';
  const { timeout: timeoutMs, actor, overrideReason, allowDestructive = false } = flags;
  const destructiveAllowed = (details.allowDestructive ?? allowDestructive) || overrideReason !== undefined;
  const announce: Deployment['announce'] = (plan) => {
    if (!isText) return;
    session.show(plan, {
      text: (shown, options) => `${planText(shown, { ...options, destructiveAllowed })}\n`,
      markdown: () => '',
    });
  };
  const deployment = {
    timeoutMs,
    actor,
    overrideReason,
    allowDestructive,
    wait: true,
    autoRollback: false,
    announce,
    ...details,
  };
  const { result, error, stdout } = await deploy(site, deployment);
  if (result.outcome === 'refused') announce(result.plan);
  session.show(result, { text: resultText, markdown: resultMarkdown });
  if (error !== undefined) throw error;
  if (stdout && isText) session.printUnredacted(stdout);
  else if (stdout) session.log.warn("A GenesisSecret's stdout output is printed only with --output text.");
}
