/** Begins the engine's warning. The action looks for it, so that it waits for a silent collector only once. */
export const TRACE_NOT_SENT = 'The trace could not be sent';
