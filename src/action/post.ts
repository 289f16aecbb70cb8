// The post step cleans up after a main step that was killed or could not reach GitHub. It has its own entry point: with
// a shared one that checks saved state, a run that was cancelled before saving any would deploy in its post step.
import { rm } from 'node:fs/promises';
import * as core from '@actions/core';
import { PRIVATE_FOLDER, UNFINISHED_DEPLOYMENT, warnOnFailure } from './workflow/log.ts';

const folder = core.getState(PRIVATE_FOLDER);
if (folder) await warnOnFailure(rm(folder, { recursive: true, force: true }));
for (const [name, saved] of Object.entries(process.env)) {
  if (!saved || !name.startsWith(`STATE_${UNFINISHED_DEPLOYMENT}`)) continue;
  await warnOnFailure(import('./publish/deployment.ts').then(({ finishSaved }) => finishSaved(saved)));
}
