// What the main step saves for the post step, in case it is killed or cannot reach GitHub.
import type { DeploymentStatus } from '../github/statuses.ts';

/** Names of saved state. */
export const PRIVATE_FOLDER = 'privateFolder';

export const UNFINISHED_DEPLOYMENT = 'unfinishedDeployment';

export interface UnfinishedDeployment {
  id: number;
  /** The final status that it should get. */
  status: DeploymentStatus;
}
