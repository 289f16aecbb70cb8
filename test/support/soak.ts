/** How many cases a property test tries: all in the soak, and the first quarter of them otherwise. */
export function casesToTry(all: number): number {
  return process.env.TAZUNA_SOAK === '1' ? all : Math.ceil(all / 4);
}
