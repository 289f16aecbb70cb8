import { ANNOTATION_PREFIX, type KubeObject } from '../../objects/object.ts';
import { CONNECTS_TO, isOwnershipKey } from '../classify/marks.ts';
import { leafUnits, type Traits, type TraitsAt, type Unit } from '../units/unit.ts';

const VERSION_LABELS = ['app.kubernetes.io/version', 'helm.sh/chart'];
/** These tell the engine how to deploy, and are no part of the application. */
const INSTRUCTION = /^(?:[\w.-]+\.)?(?:werf\.io|helm\.sh)\//;
const NOT_CONTENT = ['apiVersion', 'kind', 'status'];

export function labelTraits(key: string): Traits {
  return { row: 'labels', item: key, exempt: VERSION_LABELS.includes(key) };
}

/**
 * The leaves of an object. `own` is for its annotations, and for its labels too if it is an aspect:
 * that is how an object is frozen as a whole. `contentAt` is asked about all but the metadata.
 */
export function objectUnits(object: KubeObject, own: Traits, contentAt: TraitsAt): Unit[] {
  const container: Traits = { row: own.row };
  return leafUnits(object, (path) => {
    const [top = '', section, key] = path;
    if (top !== 'metadata') return NOT_CONTENT.includes(top) ? undefined : contentAt(path);
    if (section === undefined) return container;
    if (section !== 'labels' && section !== 'annotations') return undefined;
    if (key === undefined) return container;
    if (isOwnershipKey(key)) return { ...container, exempt: true, enforced: () => true };
    if (section === 'labels') return own.aspect ? { ...own, quiet: VERSION_LABELS.includes(key) } : labelTraits(key);
    if (key === CONNECTS_TO && own.row === 'k8sAttributes') return undefined;
    return { ...own, exempt: key.startsWith(ANNOTATION_PREFIX) || INSTRUCTION.test(key) };
  });
}
