import { join } from 'node:path';
import type { RenderContext } from './render-context.ts';

/** Encryption keys, and settings that would point a renderer at another cluster, namespace or environment. */
const WITHHELD =
  /^((NELM|WERF)_\w*SECRET_KEY|HELM_(KUBE\w+|NAMESPACE|DRIVER|DEBUG)|HELMFILE_(ENVIRONMENT|KUBE_CONTEXT|NAMESPACE|DEBUG))$/;

/** The environment for kustomize, Helm and helmfile. They see the checked context, or no cluster at all. */
export function rendererEnv({ env, cluster, scratch }: RenderContext): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !WITHHELD.test(name))),
    KUBECONFIG: cluster?.kubeconfigPath ?? join(scratch, 'no-kubeconfig'),
    KUBECACHEDIR: join(scratch, 'kube-cache'),
    TMPDIR: scratch,
  };
}
