import { firstLines } from '../../base/excerpts.ts';
import { type JsonMap, mapsAt, stringAt } from '../../base/json.ts';
import { KubeError, type KubeFailure } from '../kube-error.ts';

/** What a request was for, in the words of its error message. */
export interface Purpose {
  /** `get`, `list`, `apply`... */
  verb: string;
  /** `Deployment shop/api`. */
  subject: string;
  /** The object's name. A 404 means "not found" only if it names the object; a proxy's 404 does not. */
  name?: string;
}

const ADMISSION_DENIAL = /admission webhook .* denied the request|ValidatingAdmissionPolicy .* denied request/;
const WEBHOOK_DOWN = /failed calling webhook|conversion webhook for/;
const RBAC_DENIAL = /cannot \w+ (?:resource|path)|attempting to grant RBAC permissions/;
/** Faults in the object that the server reports with status 500. */
const BAD_OBJECT =
  /failed to create typed \w+ object|duplicate entries for key|failed to create manager for existing fields|failed to convert new object|failed to prune fields|unrecognized type:|request is too large|message larger than max/;
const IMMUTABLE =
  /\bimmutable\b|updates to .* are forbidden|pod updates may not|cannot change roleRef|may not change once set|self == oldSelf|oldSelf == self|(?:may not|can ?not|can't) be (?:changed|updated|modified)/i;
const LONGEST_DETAIL = 2000;

interface Diagnosis {
  failure: KubeFailure;
  detail: string;
  remedy?: string;
  fields?: string[];
}

/**
 * Turns an unsuccessful response into an error. `body` is undefined unless it is JSON. The failure is `unreachable`
 * when the response says nothing about the object, because the same request may then still succeed.
 */
export function refusalOf(status: number, body: JsonMap | undefined, purpose: Purpose): KubeError {
  const { failure, detail, remedy, fields } = diagnose(status, body, purpose);
  const message = `Cannot ${purpose.verb} ${purpose.subject}: ${firstLines(detail, LONGEST_DETAIL)}`;
  return new KubeError(failure, message, { status, remedy, fields });
}

function diagnose(status: number, body: JsonMap | undefined, purpose: Purpose): Diagnosis {
  const said = body?.kind === 'Status' ? (stringAt(body, 'message') ?? '') : undefined;
  if (said && ADMISSION_DENIAL.test(said)) return { failure: 'rejected', detail: said };
  if (status === 401) {
    const remedy = 'They may have expired. Log in again, or renew those in the kubeconfig.';
    return { failure: 'unauthorized', detail: 'the cluster does not accept the credentials.', remedy };
  }
  if (status === 403) return diagnoseForbidden(said, purpose);
  if (status === 413) return { failure: 'rejected', detail: said || 'it is larger than the server accepts.' };
  if (said === undefined) {
    return { failure: 'unreachable', detail: `the answer (HTTP ${status}) is not from a Kubernetes API.` };
  }
  if (status === 404 && namesWhatIsMissing(body, purpose)) return { failure: 'not-found', detail: said };
  return status === 422 ? diagnoseInvalid(said, causesOf(body), purpose) : diagnoseOther(status, said);
}

function diagnoseForbidden(said: string | undefined, { verb }: Purpose): Diagnosis {
  const failure = 'forbidden';
  if (said === undefined) return { failure, detail: 'a proxy or gateway in front of the cluster forbids it.' };
  const isRead = ['get', 'list', 'watch', 'read'].includes(verb);
  if (!isRead && !RBAC_DENIAL.test(said)) return { failure: 'rejected', detail: said };
  const remedy =
    'Grant that permission to the identity in the kubeconfig. `tazuna rbac` prints a role that can plan, but not apply.';
  return { failure, detail: said, remedy };
}

function diagnoseInvalid(said: string, causes: Cause[], { verb }: Purpose): Diagnosis {
  const detail = causes.map(({ field, fault }) => `${field}: ${fault}`).join('; ') || said;
  const fields = [...new Set(causes.map(({ field }) => field))];
  // Every cause must be an immutable field. Otherwise a recreate would delete the object and fail to create it.
  const immutable = verb !== 'create' && causes.length > 0 && causes.every((cause) => cause.immutable);
  return { failure: immutable ? 'immutable' : 'rejected', detail, fields };
}

function diagnoseOther(status: number, detail: string): Diagnosis {
  if (status === 404) return { failure: 'unreachable', detail };
  // A conflict on a ResourceQuota means that admission lost a race to update its usage, so a retry can succeed.
  const lostQuotaRace = detail.includes('fulfilled on resourcequotas');
  if (status === 409) return { failure: lostQuotaRace ? 'unreachable' : 'conflict', detail };
  if (WEBHOOK_DOWN.test(detail)) {
    const remedy = 'Check the pods behind that webhook, and run again once it answers.';
    return { failure: 'webhook-down', detail, remedy };
  }
  const isTransient = status === 408 || status === 429 || (status >= 500 && !BAD_OBJECT.test(detail));
  if (isTransient) return { failure: 'unreachable', detail: `${detail} (HTTP ${status})` };
  return { failure: 'rejected', detail };
}

function namesWhatIsMissing(status: JsonMap | undefined, { verb, name }: Purpose): boolean {
  const missing = stringAt(status, 'details', 'name');
  if (!missing || status?.reason !== 'NotFound') return false;
  return missing === name || (verb !== 'get' && stringAt(status, 'details', 'kind') === 'namespaces');
}

interface Cause {
  field: string;
  fault: string;
  immutable: boolean;
}

function causesOf(status: JsonMap | undefined): Cause[] {
  return mapsAt(status, 'details', 'causes').flatMap((cause) => {
    const field = stringAt(cause, 'field');
    // Further lines hold a diff of the whole spec.
    const [message = ''] = (stringAt(cause, 'message') ?? '').split('\n');
    if (!field) return [];
    const { value, reason } = splitValue(message);
    const immutable = IMMUTABLE.test(reason);
    return { field, immutable, fault: immutable || value.length > 100 ? reason : message };
  });
}

/** Takes `Invalid value: <value>: <reason>` apart. The value is quoted text, JSON or a Go literal of any size. */
function splitValue(message: string): { value: string; reason: string } {
  const prefix = /^(?:Invalid|Unsupported) value: /.exec(message)?.[0];
  if (!prefix) return { value: '', reason: message.replace(/^Forbidden: /, '') };
  const rest = message.slice(prefix.length);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}()]|: /g)) {
    if ('[{('.includes(token)) depth++;
    else if (']})'.includes(token)) depth--;
    else if (token === ': ' && depth === 0) return { value: rest.slice(0, index), reason: rest.slice(index + 2) };
  }
  return { value: '', reason: rest };
}
