/** How many cases a property test tries: all in the soak, and otherwise the first `quick`, a quarter by default. */
export function casesToTry(all: number, quick: number = Math.ceil(all / 4)): number {
  return process.env.TAZUNA_SOAK === '1' ? all : quick;
}
