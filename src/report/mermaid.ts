import { groupBy } from '../base/group-by.ts';
import { oneLine, shorten } from '../base/printable.ts';
import type { OrderGraph } from '../contract/documents.ts';

const LONGEST_LABEL = 100;

/** Escapes all but plain characters, since Mermaid reads HTML, Markdown and its own directives even inside quotes. */
function quoted(label: string): string {
  const text = shorten(oneLine(label), LONGEST_LABEL) || ' ';
  return `"${text.replace(/[^\p{L}\p{N} ,./-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

/** A flowchart with a box around each manifest's steps. Steps without a manifest are outside the boxes. */
export function orderMermaid({ nodes, edges }: OrderGraph): string {
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const boxes = [...groupBy(nodes, ({ manifest }) => manifest)].flatMap(([manifest, members], index) => {
    const steps = members.map(({ id, label }) => `  ${ids.get(id)}[${quoted(label)}]`);
    if (!manifest) return steps;
    return [`  subgraph m${index}[${quoted(manifest)}]`, ...steps.map((step) => `  ${step}`), '  end'];
  });
  const arrows = edges
    .filter(({ from, to }) => ids.has(from) && ids.has(to))
    .map(({ from, to }) => `  ${ids.get(from)} --> ${ids.get(to)}`);
  return `${['flowchart TD', ...boxes, ...arrows].join('\n')}\n`;
}

/** The graph with one node for each manifest. */
export function manifestOrder({ nodes, edges }: OrderGraph): OrderGraph {
  const manifestOf = new Map(nodes.map(({ id, manifest }) => [id, manifest]));
  const between = new Map<string, OrderGraph['edges'][number]>();
  for (const edge of edges) {
    const [from, to] = [manifestOf.get(edge.from), manifestOf.get(edge.to)];
    if (from && to && from !== to) between.set(JSON.stringify([from, to]), { from, to });
  }
  const names = [...new Set(manifestOf.values())].filter(Boolean);
  return { nodes: names.map((name) => ({ id: name, manifest: '', label: name })), edges: [...between.values()] };
}
