import type { Node, ScalarLayout } from 'js-yaml';
import { DEFAULT_SCALAR_STYLE_RULES, DUMP_SCHEMA, defineScalarTag, dump, NOT_RESOLVED, visit } from 'js-yaml';
import { resolvePlainScalar } from './scalar.ts';

function integerTag(): ReturnType<typeof defineScalarTag> {
  return defineScalarTag('tag:yaml.org,2002:int', {
    implicit: true,
    resolve: (source) => (/^-?\d+$/.test(source) ? BigInt(source) : NOT_RESOLVED),
    // Besides YAML's own integers, quote whatever kubectl would not read as a string.
    checkPattern: (source) => {
      const standard = DUMP_SCHEMA.checkImplicitScalarTag(source);
      if (standard !== DUMP_SCHEMA.defaultScalarTag) return standard.tagName.endsWith(':int');
      return typeof resolvePlainScalar(source) !== 'string';
    },
    identify: (value) => typeof value === 'bigint' || (Number.isInteger(value) && Math.abs(value) < 1e21),
  });
}

let dumpSchema: typeof DUMP_SCHEMA | undefined;

function sortKeys(node: Node): void {
  const nameOf = ({ key }: { key: Node }): string => (key.kind === 'scalar' ? key.value : '');
  if (node.kind === 'mapping') node.items.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}

/**
 * Keeps multi-line text with tabs as a block, so that it diffs line by line. Text that starts with a tab is quoted,
 * because kubectl refuses such a block.
 */
function quoteInvisiblesOutsideBlocks(layout: ScalarLayout): void {
  const { value } = layout.node;
  const suitsBlock = value.includes('\n') && !/^\s*\t|[\u0085\u2028\u2029\ufeff]/.test(value);
  if (!suitsBlock) DEFAULT_SCALAR_STYLE_RULES.doubleQuoteForInvisibles(layout);
}

/** One document that kubectl reads back as `value`: sorted keys, block scalars, no folding and no anchors. */
export function toYaml(value: unknown): string {
  dumpSchema ??= DUMP_SCHEMA.withTags(integerTag());
  return dump(value, {
    schema: dumpSchema,
    lineWidth: -1,
    noRefs: true,
    seqNoIndent: true,
    skipInvalid: true,
    quoteStyle: 'double',
    scalarStyleRules: Object.values({
      ...DEFAULT_SCALAR_STYLE_RULES,
      doubleQuoteForInvisibles: quoteInvisiblesOutsideBlocks,
    }),
    transform: (documents) => visit(documents, sortKeys),
  });
}
