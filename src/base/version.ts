/** The engine's version. A test checks that it equals package.json's. */
export const VERSION = '1.1.0';
