import type { Findings } from '../reader/findings.ts';

/** What every step from a file's values to a project needs. */
export interface Resolving {
  /** The root file's directory. */
  directory: string;
  requirePaths: boolean;
  /** The declared environments, when none was chosen: a templated path is then likely to be incomplete. */
  unchosen: string[];
  findings: Findings;
}
