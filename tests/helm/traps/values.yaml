settings:
  kept: default
  removed: default
