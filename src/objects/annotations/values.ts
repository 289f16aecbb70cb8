// Parsers for the values of Nelm's annotations. Each throws `InvalidValue` with what it would accept.

import parseJsonPath from 'jsonpath-rfc9535/parser';
import { RE2JS } from 're2js';
import { parseBoolean } from '../../base/boolean.ts';
import { DURATION_FORM, parseDuration } from '../../base/duration.ts';
import { groupOf, versionOf } from '../object.ts';
import type { Dependency, ObjectSelector } from './directives.ts';

export class InvalidValue extends Error {}

export type ValueParser<T> = (text: string) => T;

function refuse(allowed: string): never {
  throw new InvalidValue(allowed);
}

export function oneOf<T extends string>(words: readonly T[]): ValueParser<T> {
  return (text) => words.find((word) => word === text) ?? refuse(`one of ${words.join(', ')}`);
}

export function listOf<T extends string>(words: readonly T[]): ValueParser<T[]> {
  const allowed = `a comma-separated list of ${words.join(', ')}`;
  return (text) => text.split(',').map((item) => words.find((word) => word === item.trim()) ?? refuse(allowed));
}

export function names(text: string): string[] {
  return text.split(',').map((item) => item.trim() || refuse('a comma-separated list of names'));
}

export function word(text: string): string {
  return text || refuse('a name');
}

export function integer(text: string): number {
  return /^[+-]?\d{1,15}$/.test(text) ? Number(text) : refuse('a whole number, such as "-10"');
}

export function count(text: string): number {
  return /^\+?\d{1,9}$/.test(text) ? Number(text) : refuse('a whole number, 0 or more');
}

export function flag(text: string): boolean {
  return parseBoolean(text) ?? refuse('"true" or "false"');
}

export function duration(text: string): number {
  return parseDuration(text) ?? refuse(DURATION_FORM);
}

export function pattern(text: string): string {
  try {
    if (text) return RE2JS.compile(text).pattern();
  } catch {}
  return refuse('an RE2 regular expression');
}

/** Nelm's paths may leave out the leading `$`, and name keys that RFC 9535 would want quoted. */
export function jsonPaths(text: string): string[] {
  return text.split(/(?<!\\),/).map((item) => {
    const path = item.trim().replaceAll('\\,', ',');
    const rooted = path.startsWith('$') ? path : `$${/^[.[]/.test(path) ? '' : '.'}${path}`;
    const quoted = rooted.replace(/\[[^\]]*\]|(\.?)\.([\w/]+-[\w/-]*)/g, (whole, deep: string, key?: string) =>
      key ? `${deep ? '..' : ''}['${key}']` : whole,
    );
    try {
      parseJsonPath(quoted);
      return quoted;
    } catch {
      return refuse('a comma-separated list of JSONPath queries, such as $.spec.password');
    }
  });
}

const SELECTOR_KEYS = ['name', 'namespace', 'kind', 'group', 'version'] as const;

export function dependency(states: Dependency['state'][]): ValueParser<Omit<Dependency, 'annotation'>> {
  const allowed = `state=${states.join('|')} and at least one of ${SELECTOR_KEYS.map((key) => `${key}=`).join(', ')}`;
  return (text) => {
    const selector: ObjectSelector = {};
    let state: Dependency['state'] | undefined;
    for (const property of text.split(',')) {
      const equals = property.indexOf('=');
      const name = property.slice(0, Math.max(equals, 0)).trim().toLowerCase();
      const value = property
        .slice(equals + 1)
        .trim()
        .replace(/^(["'])(.*)\1$/, '$2');
      const key = SELECTOR_KEYS.find((known) => known === name);
      if (name === 'state') state = states.find((known) => known === value) ?? refuse(allowed);
      else if (key && (value || key === 'group')) selector[key] = value;
      else refuse(allowed);
    }
    return state && Object.keys(selector).length > 0 ? { state, selector } : refuse(allowed);
  };
}

/** The older form, `apiVersion:kind[:namespace]:name`. */
export function coordinates(text: string): ObjectSelector & { kind: string; name: string } {
  const [, apiVersion = '', kind = '', namespace, name = ''] =
    /^([^:]+):([^:]+)(?::([^:]+))?:([^:]+)$/.exec(text) ?? refuse('apiVersion:kind[:namespace]:name');
  const type = { apiVersion, kind };
  return { group: groupOf(type), version: versionOf(type), kind, ...(namespace ? { namespace } : {}), name };
}

export function typeAndName(text: string): { type: string; name: string } {
  const allowed = '<kind>[.<version>.<group>]/<name>, such as secret/tls or certificates.v1.cert-manager.io/tls';
  const [, type = '', name = ''] = /^([^/\s]+)\/([^/\s]+)$/.exec(text) ?? refuse(allowed);
  return type === 'all' ? refuse(allowed) : { type, name };
}
