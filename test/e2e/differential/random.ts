import { createHash } from 'node:crypto';

/** Choices that follow from a seed. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** At least 0, and less than 1. */
  #next(): number {
    return (
      createHash('sha256')
        .update(`${this.#seed} ${this.#draws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  chance(probability: number): boolean {
    return this.#next() < probability;
  }

  pick<const T>(choices: readonly T[]): T {
    return choices[Math.floor(this.#next() * choices.length)] as T;
  }

  /** Keeps each choice with the given probability. */
  some<const T>(choices: readonly T[], probability: number): T[] {
    return choices.filter(() => this.chance(probability));
  }

  shuffle<T>(items: readonly T[]): T[] {
    const ranked = items.map((item) => ({ item, rank: this.#next() }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
