# Every key that is not here has a default that describes this generation.
description: two-socket nodes with one ConnectX-4 each, on an EDR fat tree
fabric:
  topology: fat_tree
  hosts_per_leaf: 18          # datasheet: 36 ports
  uplinks_per_leaf: 18        # datasheet: 36 ports
node:
  sockets: 2
