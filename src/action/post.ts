// Its own entry point: if it were told from the main step by saved state, a run cancelled before saving any would
// deploy in its post step.
import { clearLeftovers } from './post-step.ts';

await clearLeftovers();
