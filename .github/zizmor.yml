rules:
  unpinned-uses:
    config:
      policies:
        # The examples name this action by its major tag.
        org/tazuna-action: ref-pin
        "*": hash-pin
