import { groupBy } from '../../base/group-by.ts';
import { type KubeObject, type ObjectRef, refId } from '../../objects/object.ts';
import type { Cluster, Scope } from '../cluster.ts';
import { failedWith, ignoring } from '../kube-error.ts';
import type { Listing } from './watch.ts';

interface Reader extends Pick<Cluster, 'get' | 'discovery'> {
  listUpTo(scope: Scope, budget: number): Promise<Listing>;
}

const FEWEST_WORTH_A_LIST = 3;
/** A list is cheaper than gets as long as it returns at most this many objects for each one that is wanted. */
const LISTED_PER_WANTED = 4;

export async function getMany(reader: Reader, refs: ObjectRef[]): Promise<Map<string, KubeObject>> {
  const groups = groupBy(refs, ({ apiVersion, kind, namespace = '' }) => `${apiVersion}/${kind}/${namespace}`);
  const found = await Promise.all([...groups.values()].map((group) => readGroup(reader, group)));
  return new Map(found.flat());
}

/** `refs` share their type and namespace. */
async function readGroup(reader: Reader, refs: [ObjectRef, ...ObjectRef[]]): Promise<[string, KubeObject][]> {
  const [{ apiVersion, kind, namespace }] = refs;
  const scope = { apiVersion, kind, namespace };
  try {
    const listing = await listIfCheaper(reader, scope, refs.length);
    const listed = new Map(listing?.objects.map((object) => [object.metadata.name, object]));
    const objects = await Promise.all(
      refs.map((ref) => listed.get(ref.name) ?? (listing?.complete ? undefined : reader.get(ref))),
    );
    return refs.flatMap((ref, index) => (objects[index] ? [[refId(ref), objects[index]]] : []));
  } catch (thrown) {
    // A kind that is not served at all has no objects. One that is served at another version may have.
    if (failedWith(thrown, 'unknown-type') && !(await reader.discovery()).findAnyVersion(scope)) return [];
    throw thrown;
  }
}

async function listIfCheaper(reader: Reader, scope: Scope, wanted: number): Promise<Listing | undefined> {
  if (wanted < FEWEST_WORTH_A_LIST) return undefined;
  const resource = (await reader.discovery()).find(scope);
  if (!resource?.verbs.includes('list') || (resource.namespaced && !scope.namespace)) return undefined;
  // A list fails if any object in it cannot be converted, even an unrelated one, so fall back to gets.
  return reader.listUpTo(scope, wanted * LISTED_PER_WANTED).catch(ignoring('forbidden', 'webhook-down'));
}
