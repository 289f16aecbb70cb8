// The pull request comment of one target.

import type { OrderGraph, PlanDocument } from '../../contract/documents.ts';
import { manifestOrder, orderMermaid } from '../mermaid.ts';
import { shownPlanCounts } from '../shown-actions.ts';
import { storedCount } from '../stored.ts';
import { plural } from '../wording.ts';
import { type Block, fitMarkdown, whole } from './fit.ts';
import { details, fence } from './markup.ts';
import { nameCode, targetMarkdown } from './phrases.ts';
import { planContent } from './plan-content.ts';
import { type PlanMarkdownOptions, planParts } from './plan-parts.ts';
import { isActive, planTable } from './plan-table.ts';

const MOST_DRAWN_STEPS = 24;
const MOST_DRAWN_MANIFESTS = 60;
/** Mermaid refuses to draw more. */
const MOST_DRAWN_EDGES = 500;

function countsLine(plan: PlanDocument): string {
  const counts = shownPlanCounts(plan);
  const manifests = plural(plan.manifests.length, 'manifest');
  const active = plan.manifests.filter(isActive).length;
  if (counts) return `**${counts}** in ${active} of ${manifests}`;
  const stored = storedCount(plan);
  if (stored) return `**No object changes now**, but ${stored}`;
  if (plan.hasChanges) return `**No object changes**, but an apply would deploy ${active} of ${manifests}`;
  // A manifest that is suspended after a rollback is not compared with the cluster.
  const suspended = plan.manifests.filter(({ status }) => status === 'held').length;
  const compared = plan.manifests.length - suspended;
  const scope = ` to ${plural(plan.summary.unchanged, 'object')} in ${plural(compared, 'manifest')}`;
  if (suspended === 0) return `**No changes**${scope}`;
  return `**No changes**${compared > 0 ? scope : ''}, with ${plural(suspended, 'manifest')} held`;
}

function orderBlock(order: OrderGraph): Block {
  const graph = order.nodes.length > MOST_DRAWN_STEPS ? manifestOrder(order) : order;
  const { nodes, edges } = graph;
  const drawable = edges.length > 0 && edges.length <= MOST_DRAWN_EDGES && nodes.length <= MOST_DRAWN_MANIFESTS;
  return whole(drawable ? details('Order of deployment', fence(orderMermaid(graph), 'mermaid')) : '');
}

/** Without a footer, the digest ends the text. */
export function planMarkdown(plan: PlanDocument, options: PlanMarkdownOptions): string {
  const footer = options.footer ?? (plan.hasChanges ? `Digest ${nameCode(plan.digest)}` : '');

  return fitMarkdown(
    `### Tazuna plan for ${targetMarkdown(plan.target)}\n${countsLine(plan)}`,
    [
      ...planParts(planContent(plan), [{ block: planTable(plan), rank: 6, share: 0.15 }], options),
      { block: orderBlock(plan.order), rank: 10, share: 0.05 },
    ],
    { ...options, footer },
  );
}
