import type { Execution } from '../apply/executor.ts';
import { WaitError } from '../apply/wait/wait-error.ts';
import { messageOf, TazunaError } from '../base/errors.ts';
import type { StepDocument } from '../contract/documents.ts';
import { SKIP_UNINSTALL_HOOKS } from '../contract/notes.ts';
import { isChange } from '../plan/change.ts';
import type { Operation, OperationGraph } from '../plan/order/operation-graph.ts';

function subjectOf(operation: Operation): Pick<StepDocument, 'action' | 'object' | 'incidental'> | undefined {
  switch (operation.type) {
    case 'write': {
      const { object, repeat } = operation;
      return isChange(object)
        ? { action: object.action, object: object.ref, incidental: repeat || undefined }
        : undefined;
    }
    case 'command':
      return { action: 'create', object: operation.change.ref };
    case 'cleanup':
      return { action: 'delete', object: operation.object.ref, incidental: true };
    case 'delete':
      return { action: 'delete', object: operation.object.ref };
    case 'ready':
      return { action: 'wait', object: operation.object.ref };
    case 'external':
      return { action: 'wait', object: operation.target };
    case 'test': {
      const { resource, namespace, name } = operation.test;
      return { action: 'test', object: { ...resource, namespace, name } };
    }
    default:
      return undefined;
  }
}

/** The attempted steps in the order in which they ended, followed by those that were not attempted. */
export function stepsOf(graph: OperationGraph, { outcomes }: Execution): StepDocument[] {
  return [...new Set([...outcomes.keys(), ...graph.sorted()])].flatMap((operation) => {
    const subject = subjectOf(operation);
    if (!subject) return [];
    const { outcome = 'not-attempted', error } = outcomes.get(operation) ?? {};
    return {
      manifest: operation.manifest?.desired.manifest.name,
      ...subject,
      outcome,
      error: error === undefined ? undefined : messageOf(error),
      diagnosis: error instanceof WaitError ? error.diagnosis : undefined,
    } satisfies StepDocument;
  });
}

function isUninstallHook({ type, manifest, release }: Operation): boolean {
  return (release ?? manifest)?.status === 'removed' && (type === 'write' || type === 'ready' || type === 'external');
}

/** The run's error: its first failure, with the manifest's name and the number of other failures. */
export function failureOf({ failures }: Execution): unknown {
  const [first, ...others] = failures;
  if (!(first?.error instanceof TazunaError)) return first?.error;
  const { message, remedy = 'Correct the cause and run the command again: it goes on from here.' } = first.error;
  const manifest = first.operation.manifest?.desired.manifest.name;
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return new TazunaError('apply', `${manifest ? `manifest ${manifest}: ` : ''}${message}${more}`, {
    remedy: isUninstallHook(first.operation) ? `${remedy} ${SKIP_UNINSTALL_HOOKS}` : remedy,
    cause: first.error,
  });
}
