export interface Annotation {
  level: string;
  message: string;
  properties: Record<string, string>;
}

export interface JobLog {
  /** What was printed, but for `add-mask` commands. Nothing is masked, so a leak shows. */
  log: string;
  /** The name of each workflow command that the runner would have obeyed. */
  commands: string[];
  annotations: Annotation[];
  masks: string[];
}

const decode = (text: string) => text.replace(/%(0D|0A|3A|2C|25)/g, decodeURIComponent);

function recordCommand(job: JobLog, name: string, properties: string, data: string): void {
  job.commands.push(name);
  if (name === 'add-mask') job.masks.push(decode(data));
  if (['error', 'warning', 'notice'].includes(name)) {
    const pairs = properties ? properties.split(',').map((pair) => pair.split('=').map(decode)) : [];
    job.annotations.push({ level: name, message: decode(data), properties: Object.fromEntries(pairs) });
  }
}

/** Reads a step's output as the runner does: `::name::` starts a line, while `##[name]` may stand anywhere in it. */
export function readJobLog(output: string): JobLog {
  const job: JobLog = { log: '', commands: [], annotations: [], masks: [] };
  let resumeToken: string | undefined;
  for (const line of output.split(/\r\n|\r|\n/)) {
    const [, name, properties = '', data = ''] =
      /^\s*::([\w-]+)(?: (.*?))?::(.*)$/.exec(line) ?? /##\[([\w-]+)(?: (.*?))?\](.*)$/.exec(line) ?? [];
    const obeyed = name !== undefined && resumeToken === undefined;
    if (!(obeyed && name === 'add-mask')) job.log += `${line}\n`;
    if (name === resumeToken) resumeToken = undefined;
    if (!obeyed) continue;
    if (name === 'stop-commands') resumeToken = data;
    recordCommand(job, name, properties, data);
  }
  return job;
}
