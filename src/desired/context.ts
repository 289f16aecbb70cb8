import type { Checkout } from '../config/checkout.ts';
import type { Project } from '../config/project.ts';
import type { Connection } from '../kube/connection.ts';
import type { Renderer, RendererContext } from '../render/renderer.ts';
import type { State } from '../state/state.ts';

/** What is needed to work out a desired state: the project, its cluster, and the state stored there. */
export interface DesiredContext extends Pick<Connection, 'cluster' | 'discovery' | 'target'>, State {
  runContext: RendererContext;
  project: Project;
  checkout?: Checkout;
  /** Present if rendering began while the session was being opened. */
  renderer?: Renderer;
}
