// A Grafana dashboard, as the JSON text of one key.
import {
  canonicalJson,
  dig,
  type Json,
  type JsonMap,
  mapAt,
  mapsAt,
  numberAt,
  parseJsonMap,
  stringAt,
  stringifyJson,
} from '../../base/json.ts';
import {
  byFields,
  ensureList,
  fieldsUnit,
  fieldUnit,
  listUnits,
  type Parts,
  type Traits,
  type Unit,
  withDistinctKeys,
} from '../units/unit.ts';

const QUERIES_ONLY = 'Only the queries of a dashboard are updated.';

function parseDashboard(text: string): JsonMap | undefined {
  const dashboard = parseJsonMap(text);
  return (dashboard?.panels ?? dashboard?.rows) === undefined ? undefined : dashboard;
}

function titleOf(panel: Json): string {
  return stringAt(panel, 'title') || `#${numberAt(panel, 'id') ?? ''}`;
}

function settingTraits(item: string): Traits {
  return { row: 'monitoringGraphs', item, aspect: true, verbatim: true, limit: () => QUERIES_ONLY };
}

/** All that holds panels: the dashboard, its collapsed rows, and the rows of the older format. */
function panelHolders(holder: JsonMap): JsonMap[] {
  const inner = [...mapsAt(holder, 'rows'), ...mapsAt(holder, 'panels')].filter((row) => Array.isArray(row.panels));
  return [holder, ...inner.flatMap(panelHolders)];
}

function panelParts(panel: JsonMap): Unit[] {
  const item = titleOf(panel);
  const queries = listUnits(panel, ['targets'], {
    identify: byFields('refId'),
    describe: (entry) => {
      const holder = mapAt(entry);
      const units = [
        ...fieldUnit(holder, ['expr'], { ...settingTraits(item), limit: undefined }),
        ...fieldsUnit(holder, [], 'settings', (field) => field !== 'expr' && field !== 'refId', settingTraits(item)),
      ];
      return { row: 'monitoringGraphs', item, parts: { holder, units } };
    },
  });
  const isSetting = (field: string): boolean => !['id', 'title', 'targets', 'panels'].includes(field);
  return [...queries, ...fieldsUnit(panel, [], 'settings', isSetting, settingTraits(item))];
}

/** Adds a panel with an unused id. A row is added empty, because its panels are separate units. */
function addPanel(dashboard: JsonMap, panel: JsonMap, list: string, row: JsonMap | undefined): void {
  const holders = panelHolders(dashboard);
  const ids = holders.flatMap((holder) => mapsAt(holder, 'panels')).flatMap((other) => numberAt(other, 'id') ?? []);
  const added = { ...panel, ...(Array.isArray(panel.panels) && { panels: [] }) };
  const free = ids.some((id) => id === panel.id) ? { ...added, id: Math.max(...ids) + 1 } : added;
  const parent = row && holders.slice(1).find((holder) => titleOf(holder) === titleOf(row));
  // An expanded row keeps its panels beside itself, not inside.
  ensureList(parent && !(parent.type === 'row' && parent.collapsed === false) ? parent : dashboard, [list]).push(free);
}

/** Panels are identified by title alone, because collapsing or expanding a row moves them. */
function panelUnits(dashboard: JsonMap): Unit[] {
  const units = panelHolders(dashboard).flatMap((holder) =>
    ['rows', 'panels'].flatMap((list) =>
      listUnits(holder, [list], {
        identify: titleOf,
        describe: (panel) => ({
          row: 'monitoringGraphs',
          parts: { holder: mapAt(panel), units: panelParts(mapAt(panel)) },
        }),
      }).map(
        (unit): Unit => ({
          ...unit,
          key: `${list === 'rows' || dig(unit.value, 'type') === 'row' ? 'row' : 'panel'}[${unit.item}]`,
          insertInto: (target) => addPanel(target, mapAt(unit.value), list, holder === dashboard ? undefined : holder),
        }),
      ),
    ),
  );
  return withDistinctKeys(units);
}

/** Undefined when the key does not hold a dashboard. Its text is rewritten only if the merge changes it. */
export function dashboardParts(data: JsonMap, key: string): Parts | undefined {
  const dashboard = parseDashboard(stringAt(data, key) ?? '');
  if (!dashboard) return undefined;
  const before = canonicalJson(dashboard);
  const isSetting = (field: string): boolean => !['panels', 'rows', 'id', 'version', 'iteration'].includes(field);
  return {
    holder: dashboard,
    units: [...fieldsUnit(dashboard, [], 'settings', isSetting, settingTraits(key)), ...panelUnits(dashboard)],
    commit: (): void => {
      if (canonicalJson(dashboard) !== before) data[key] = `${stringifyJson(dashboard, 2)}\n`;
    },
  };
}
