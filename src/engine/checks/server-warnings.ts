import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import type { Note, ResultDocument } from '../../contract/documents.ts';
import { finding } from '../../contract/findings.ts';
import { describeRef, refId } from '../../objects/object.ts';
import type { ObjectWarning, WarningCollector } from '../../plan/server-warnings.ts';
import type { Plan } from '../planning.ts';
import type { PlanCheck } from './check.ts';

/** One note for each text, which names the objects that it is about. */
function notesOf(warnings: ObjectWarning[]): Note[] {
  return [...groupBy(warnings, ({ text }) => text)].map(([text, same]) => {
    const names = enumerate([...new Set(same.map(({ object }) => describeRef(object)))]);
    return finding('server-warning', { cause: `${names}: ${text}` });
  });
}

function warningsOf({ manifests }: Plan): ObjectWarning[] {
  return manifests.flatMap((manifest) => manifest.serverWarnings ?? []);
}

/** Shows what the server said in the plan's dry runs. It never refuses a deploy. */
export const serverWarnings: PlanCheck = (plan) => ({ notes: notesOf(warningsOf(plan)) });

/** The parts of the result that change if a real write gave a warning which its dry run did not. */
export function warningsOfWrites(
  collector: WarningCollector,
  plan: Plan,
): Partial<Pick<ResultDocument, 'plan' | 'serverWarnings'>> {
  const keyOf = ({ object, text }: ObjectWarning): string => `${refId(object)} ${text}`;
  const planned = new Set(warningsOf(plan).map(keyOf));
  const added = plan.manifests
    .flatMap(({ desired, objects }) =>
      collector.take(objects).map((one) => ({ ...one, manifest: desired.manifest.name })),
    )
    .filter((warning) => !planned.has(keyOf(warning)));
  collector.logOthers();
  if (added.length === 0) return {};
  return {
    plan: { ...plan.document, notes: [...plan.document.notes, ...notesOf(added)] },
    serverWarnings: added.map(({ manifest, object, text }) => ({ manifest, object, reason: text })),
  };
}
