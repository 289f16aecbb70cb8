import { ANNOTATION_PREFIX, type KubeObject } from '../../objects/object.ts';
import { CONNECTS_TO, isOwnershipKey } from '../classify/annotations.ts';
import { leafUnits, type Traits, type TraitsAt, type Unit } from '../units/unit.ts';

const VERSION_LABELS = ['app.kubernetes.io/version', 'helm.sh/chart'];
/** These tell the engine how to deploy, and are no part of the application. */
const INSTRUCTION = /^(?:[\w.-]+\.)?(?:werf\.io|helm\.sh)\//;
const NOT_CONTENT = ['apiVersion', 'kind', 'status'];

export function labelTraits(key: string): Traits {
  return { row: 'labels', item: key, exempt: VERSION_LABELS.includes(key) };
}

function metadataTraits(section: 'labels' | 'annotations', key: string | undefined, own: Traits): Traits | undefined {
  if (key === undefined) return { row: own.row };
  if (isOwnershipKey(key)) return { row: own.row, exempt: true, enforced: () => true };
  if (section === 'labels') return own.aspect ? { ...own, quiet: VERSION_LABELS.includes(key) } : labelTraits(key);
  if (key === CONNECTS_TO && own.row === 'k8sAttributes') return undefined;
  return { ...own, exempt: key.startsWith(ANNOTATION_PREFIX) || INSTRUCTION.test(key) };
}

/**
 * A unit for each field of an object. `own` applies to its annotations, and with `aspect` to its labels too, so that
 * one rule holds the whole object. `contentAt` gives the traits outside the metadata.
 */
export function objectUnits(object: KubeObject, own: Traits, contentAt: TraitsAt): Unit[] {
  return leafUnits(object, (path) => {
    const [top = '', section, key] = path;
    if (top !== 'metadata') return NOT_CONTENT.includes(top) ? undefined : contentAt(path);
    if (section === undefined) return { row: own.row };
    return section === 'labels' || section === 'annotations' ? metadataTraits(section, key, own) : undefined;
  });
}
