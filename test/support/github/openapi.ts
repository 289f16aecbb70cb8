// Checks REST requests against GitHub's published description of its API.
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

interface Operation {
  parameters?: { $ref?: string; name?: string }[];
  requestBody?: { content: Record<string, { schema: object }> };
}

interface Description {
  paths: Record<string, Record<string, Operation>>;
  components: { parameters: Record<string, { name: string }>; schemas: Record<string, object> };
}

const DESCRIPTION = new URL('../../../node_modules/@octokit/openapi/generated/api.github.com.json', import.meta.url);
const ajv = new Ajv({ strict: false, validateFormats: false });
const bodySchemas = new Map<string, object>();
let description: Description | undefined;

/** Allows no unknown field, and no null: Ajv does not read OpenAPI's `nullable` everywhere. */
function strictly(schema: object, { schemas }: Description['components']): object {
  const text = JSON.stringify(schema, (key, value) => {
    if (key === 'nullable') return undefined;
    return value?.$ref ? schemas[value.$ref.split('/').at(-1)] : value;
  });
  return { ...JSON.parse(text), additionalProperties: false };
}

/** What is wrong with a request for `route`, such as `GET /repos/{owner}/{repo}`; undefined if nothing is. */
export function requestFault(route: string, query: URLSearchParams, body: unknown): string | undefined {
  description ??= JSON.parse(readFileSync(DESCRIPTION, 'utf8')) as Description;
  const { paths, components } = description;
  const [method = '', path = ''] = route.split(' ');
  const operation = paths[path]?.[method.toLowerCase()];
  if (!operation) return 'GitHub has no such route';

  const known = (operation.parameters ?? []).map(
    ({ $ref, name }) => name ?? components.parameters[$ref?.split('/').at(-1) ?? '']?.name,
  );
  const unknown = [...query.keys()].find((name) => !known.includes(name));
  if (unknown) return `unknown parameter ${unknown}`;

  const schema = operation.requestBody?.content['application/json']?.schema;
  if (!schema) return undefined;
  const strictSchema = bodySchemas.get(route) ?? strictly(schema, components);
  bodySchemas.set(route, strictSchema);
  return ajv.validate(strictSchema, body) ? undefined : ajv.errorsText();
}
