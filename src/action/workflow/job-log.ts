// Where a target's output goes: straight into the step's log, or into groups when several targets run at once.
import * as core from '@actions/core';
import { oneLine } from '../../base/printable.ts';
import { logText, stopCommands } from './log.ts';

type Write = (text: string) => void;

export interface JobLog {
  /** Runs `work`, which may write text from manifests and pods. That text cannot issue a workflow command. */
  stream<T>(work: (write: Write) => Promise<T>): Promise<T>;
  /** For the same kind of text, all at once. */
  print(text: string): void;
  warn(message: string): void;
}

export const STEP_LOG: JobLog = {
  stream<T>(work: (write: Write) => Promise<T>): Promise<T> {
    const resume = stopCommands();
    // To stdout like the markers, so that every line stays between them.
    return work((text) => process.stdout.write(text)).finally(resume);
  },
  print: logText,
  warn: (message) => core.warning(message),
};

/** A target that has written this much gets a group early, so that hours of pods' logs do not fill the memory. */
const MOST_KEPT = 1_000_000;

/** Keeps a target's output, and prints it in one piece. No other target's line can come between its lines. */
export class GroupedLog implements JobLog {
  /** The last whole line that the engine wrote. */
  lastLine = '';
  onLine: ((line: string) => void) | undefined;
  private readonly name: string;
  private kept = '';

  constructor(name: string) {
    this.name = name;
  }

  async stream<T>(work: (write: Write) => Promise<T>): Promise<T> {
    let partial = '';
    try {
      return await work((text) => {
        const lines = (partial + text).split('\n');
        partial = lines.pop() ?? '';
        for (const line of lines) this.receive(line);
      });
    } finally {
      if (partial) this.receive(partial);
      this.lastLine = '';
    }
  }

  print(text: string): void {
    this.kept += `${text}\n`;
    if (this.kept.length > MOST_KEPT) this.flush('so far');
  }

  warn(message: string): void {
    core.warning(`${oneLine(this.name)}: ${message}`);
  }

  /** Prints what was kept, in a group whose title is the target's name and `title`. */
  flush(title: string): void {
    core.startGroup(oneLine(`${this.name}: ${title}`));
    if (this.kept) logText(this.kept.trimEnd());
    core.endGroup();
    this.kept = '';
  }

  private receive(line: string): void {
    this.print(line);
    if (line.trim()) this.lastLine = line;
    this.onLine?.(line);
  }
}
