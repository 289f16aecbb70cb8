// Denies a preview that would take traffic from an Ingress or a route in another namespace.
import { uniqBy } from 'es-toolkit';
import { enumerate } from '../../base/enumerate.ts';
import type { Preview } from '../../config/preview.ts';
import type { Note } from '../../contract/documents.ts';
import { finding } from '../../contract/findings.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ignoring } from '../../kube/kube-error.ts';
import { ANY_HOST, covers, hostsOf, routesTraffic } from '../../objects/hosts.ts';
import { describeObject, groupKindOf, type KubeObject, refOf, type TypeRef } from '../../objects/object.ts';
import { PREVIEW_NAMESPACES } from '../preview/inventory.ts';
import type { PlanCheck } from './check.ts';

const REMEDY = 'Give the preview a host of its own, with {{ .Preview }} in it.';

function describeHost(host: string): string {
  return host === ANY_HOST ? 'every host' : host;
}

function isNamedAfter({ name }: Preview, host: string): boolean {
  return new RegExp(`(^|[.-])${name}([.-]|$)`).test(host);
}

/** A wildcard elsewhere does not reserve a host that has the preview's name in it, since no one else asks for that. */
function collides(own: string, other: string, preview: Preview): boolean {
  return covers(own, other) || (covers(other, own) && !isNamedAfter(preview, own));
}

/** `hidden` are the kinds that `others` may lack. Then only a host that is named after the preview is allowed. */
export function hostFindings(own: KubeObject[], others: KubeObject[], preview: Preview, hidden: string[] = []): Note[] {
  const taken = others
    .filter(({ metadata }) => metadata.namespace !== preview.namespace)
    .flatMap((object) => hostsOf(object).map((host) => ({ object, host })));
  const unknown = `this identity may not list ${enumerate(hidden)} objects outside previews to see whether that is in use`;
  return own.flatMap((object) =>
    hostsOf(object).flatMap((host) => {
      const other = taken.find((each) => collides(host, each.host, preview));
      if (!other && hidden.length === 0) return [];
      const obstacle = other ? `${describeObject(other.object)} serves ${describeHost(other.host)}` : unknown;
      const cause = `It asks for ${describeHost(host)}, and ${obstacle}.`;
      const denies = other !== undefined || !isNamedAfter(preview, host);
      return finding('preview', { object: refOf(object), cause, ...(denies && { remedy: REMEDY, denies }) });
    }),
  );
}

/** An identity that may not list the whole cluster may still list the other previews. */
async function listVisible(cluster: Cluster, type: TypeRef): Promise<{ objects: KubeObject[]; hidden?: string }> {
  const { apiVersion, kind } = type;
  const all = await cluster.list({ apiVersion, kind }).catch(ignoring('forbidden'));
  if (all) return { objects: all };
  const namespaces = (await cluster.listMetadata(PREVIEW_NAMESPACES).catch(ignoring('forbidden'))) ?? [];
  const lists = namespaces.map(({ metadata }) =>
    cluster.list({ apiVersion, kind, namespace: metadata.name }).catch(ignoring('forbidden')),
  );
  return { objects: (await Promise.all(lists)).flatMap((list) => list ?? []), hidden: kind };
}

export const previewHosts: PlanCheck = async ({ manifests }, { project: { preview }, cluster, discovery }) => {
  if (!preview) return { notes: [] };
  const own = manifests
    .flatMap(({ desired }) => (desired.kind === 'uninstall' ? [] : desired.content.objects))
    .flatMap(({ object }) => (hostsOf(object).length > 0 ? object : []));
  if (own.length === 0) return { notes: [] };
  const types = uniqBy<TypeRef, string>([...own, ...discovery.resources.filter(routesTraffic)], groupKindOf);
  const lists = await Promise.all(types.map((type) => listVisible(cluster, type)));
  const others = lists.flatMap(({ objects }) => objects);
  const hidden = lists.flatMap((list) => list.hidden ?? []);
  return { notes: hostFindings(own, others, preview, hidden) };
};
