// The way past an uninstall hook that cannot succeed.

import { warning } from '../contract/notes.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { describeObject } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import type { DesiredManifest } from './manifest.ts';

function runsAtUninstall({ object }: RenderedObject): boolean {
  return parseAnnotations(object, object.metadata.annotations).directives.stages.delete.length > 0;
}

/** A removal that deploys nothing, with a warning for each hook that it skips. The inventory still says what to delete. */
export function withoutUninstallHooks(removal: DesiredManifest): DesiredManifest {
  const { content, notes } = removal;
  const skipped = content.objects
    .filter(runsAtUninstall)
    .map(({ object }) => warning('lifecycle', `The uninstall hook ${describeObject(object)} is skipped.`));
  const objects = content.objects.filter((rendered) => !runsAtUninstall(rendered));
  return { ...removal, content: { ...content, objects }, notes: [...notes, ...skipped] };
}
