import { mapAt, numberAt, stringAt } from '../../base/json.ts';
import { explanationOf } from '../../objects/health/result.ts';
import type { KubeObject } from '../../objects/object.ts';

/** A Kubernetes Event, in one shape for the fields of the old and the new events API. */
export interface ClusterEvent {
  id: string;
  /** The UID of the object that it is about. */
  subject: string;
  container?: string;
  reason: string;
  message: string;
  count: number;
  /** When it last happened. */
  at: number;
  /** `Warning pod/api-0 BackOff: Back-off restarting failed container` */
  text: string;
}

export function readEvent(event: KubeObject): ClusterEvent {
  const subject = mapAt(event, 'involvedObject');
  const last = stringAt(event, 'series', 'lastObservedTime') ?? stringAt(event, 'lastTimestamp');
  const first = stringAt(event, 'eventTime') ?? stringAt(event.metadata, 'creationTimestamp');
  return {
    id: event.metadata.name,
    subject: stringAt(subject, 'uid') ?? '',
    container: /\{(.+)\}/.exec(stringAt(subject, 'fieldPath') ?? '')?.[1],
    reason: stringAt(event, 'reason') ?? '',
    message: stringAt(event, 'message') ?? '',
    count: numberAt(event, 'series', 'count') ?? numberAt(event, 'count') ?? 1,
    at: Date.parse(last ?? first ?? ''),
    text: `${event.type ?? 'Normal'} ${String(subject.kind).toLowerCase()}/${subject.name} ${explanationOf(event)}`,
  };
}
