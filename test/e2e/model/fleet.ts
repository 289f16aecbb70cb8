// A project with environments: what each target should hold, and the files that say so.
import type { Files } from '../../support/github/repository.ts';
import { type Environment, type Item, type Place, type Project, sourcesOf, tazunaFile } from './project.ts';

/** In the order of their waves. A fleet starts with the first two, or with all. */
export const ENVIRONMENT_NAMES = ['staging', 'europe', 'america'];
export const SOAK_MS = 1000;
/** The target whose cluster and sources previews use. */
export const PREVIEW_HOST = ENVIRONMENT_NAMES[0];

/** All tests' repositories have one name, so histories that shared this environment would remove each other's previews. */
export const previewEnvironmentOf = ({ id }: Pick<Place, 'id'>) => id;

export function placeOf({ id }: Pick<Place, 'id'>, name: string): Place {
  return { id, namespace: `${id}-${name}`, stateNamespace: `${id}-${name}-state` };
}

export function environmentOf({ environments }: Project, name?: string): Environment | undefined {
  return environments?.find((each) => each.name === name);
}

export function isFollowed({ environments = [] }: Project, name: string): boolean {
  return environments.some(({ after }) => after.includes(name));
}

/** The project as one target sees it. Without a name, that is the project itself. */
export function projectFor(project: Project, name = ''): Project {
  const resolve = (item: Item): Item => ({
    ...item,
    values: { ...item.values, ...item.ownValues?.[name] },
    broken: item.broken && (item.brokenIn ?? name) === name,
  });
  return name ? { ...project, items: project.items.map(resolve) } : project;
}

/** Each environment's vars choose its namespace and its folder of sources. */
export function filesOf(project: Project, place: Place): Files {
  if (!project.environments) return { ...tazunaFile(project, place), ...sourcesOf(project, place.namespace) };
  const varsOf = (name: string) => ({ folder: name, namespace: placeOf(place, name).namespace });
  const entries = project.environments.map(({ name, after, soaks, frozen }) => [
    name,
    {
      context: name,
      after,
      vars: varsOf(name),
      ...(soaks && { soak: SOAK_MS / 1000 }),
      ...(frozen && { freezes: [{ name: 'holidays', until: '2999-01-01' }] }),
    },
  ]);
  entries.push([previewEnvironmentOf(place), { context: PREVIEW_HOST, vars: varsOf(PREVIEW_HOST), preview: {} }]);
  const templated = { ...placeOf(place, '{{ .Environment }}'), namespace: '{{ .Vars.namespace }}' };
  return Object.assign(
    tazunaFile(project, templated, '{{ .Vars.folder }}/', Object.fromEntries(entries)),
    ...project.environments.map(({ name }) =>
      sourcesOf(projectFor(project, name), placeOf(place, name).namespace, `${name}/`),
    ),
  );
}
